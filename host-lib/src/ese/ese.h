/* The insides of ESE keys. The public h is g/f mod q, where f = 1 and g = 0 modulo 2. */
#ifndef KSI_ESE_ESE_H
#define KSI_ESE_ESE_H

#include <keysieve/ese.h>

#include "peks/keys.h"
#include "spec/ese.h"

struct ks_ese_public_key {
    ks_peks_public_key ring;
};

struct ks_ese_secret_key {
    ks_ese_public_key public_key;
    int16_t f[KSI_PEKS_MAX_N];
    uint32_t f_transform[KSI_PEKS_MAX_N];
};

#endif
