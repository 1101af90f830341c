/* The insides of IBE keys. */
#ifndef KSI_IBE_IBE_H
#define KSI_IBE_IBE_H

#include <keysieve/ibe.h>

#include "ntru/ntru.h"
#include "peks/hash.h"
#include "peks/keys.h"
#include "spec/ibe.h"

struct ks_ibe_public_key {
    ks_peks_public_key ring;
};

struct ks_ibe_master_key {
    ks_ibe_public_key public_key;
    ksi_ntru_key *basis;
};

struct ks_ibe_identity_key {
    ks_ibe_public_key public_key;
    ksi_hashed target; /* H1(identity); its transform once the key is complete */
    int32_t t[KSI_PEKS_MAX_N];
    uint32_t t_transform[KSI_PEKS_MAX_N];
    size_t identity_size;
    uint8_t identity[];
};

KS_CHECKED ks_status ksi_ibe_check_identity(ks_bytes identity);

/* H1(identity) */
void ksi_ibe_hash_identity(ksi_hashed *out, const ks_peks_public_key *ring, ks_bytes identity);

#endif
