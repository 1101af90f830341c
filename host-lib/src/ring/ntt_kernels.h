#ifndef KSI_RING_NTT_KERNELS_H
#define KSI_RING_NTT_KERNELS_H

#include "ring/ntt.h"

typedef struct ksi_ntt_kernels {
    void (*forward)(const ksi_ntt *ntt, uint32_t *a);
    void (*inverse)(const ksi_ntt *ntt, uint32_t *a);
    /* out = a b + addend, where `addend` may be NULL. */
    void (*multiply)(const ksi_ntt *ntt, uint32_t *out, const uint32_t *a, const uint32_t *b,
                     const uint32_t *addend);
    /* From [-q, q) to [0, q). */
    void (*lift)(const ksi_ntt *ntt, uint32_t *out, const int32_t *a);
} ksi_ntt_kernels;

extern const ksi_ntt_kernels ksi_ntt_avx2, ksi_ntt_avx512;

#endif
