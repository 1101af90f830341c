/* The loops, other than the NTT and SHAKE, that have a vector form. All are constant-time. */
#ifndef KSI_RLIZARD_KERNELS_H
#define KSI_RLIZARD_KERNELS_H

#include "rlizard/rlizard.h"

typedef struct ksi_rlizard_kernels {
    /* For i in rising order: if position i equals an earlier one, it becomes n - weight + i.
     * The array has KSI_RLIZARD_MAX_WEIGHT entries, and those beyond `weight` may change. */
    void (*separate)(uint16_t *positions, size_t weight, size_t n);
    /* The n coefficients, each -1, 0 or 1, that the terms describe. */
    void (*scatter)(int16_t *dense, size_t n, const uint16_t *terms, size_t weight);
    /* ksi_pack and ksi_unpack, for at most 12 bits and a count that is a multiple of 128. */
    void (*pack)(uint8_t *out, const uint16_t *values, size_t count, unsigned bits);
    void (*unpack)(uint16_t *values, const uint8_t *in, size_t count, unsigned bits);
} ksi_rlizard_kernels;

/* Those for this processor. */
const ksi_rlizard_kernels *ksi_rlizard_kernels_here(void);
const ksi_rlizard_kernels *ksi_rlizard_kernels_avx2(void);

#endif
