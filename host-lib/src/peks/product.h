/* Products in the ring, at only the b_count evenly spaced coefficients that B uses. */
#ifndef KSI_PEKS_PRODUCT_H
#define KSI_PEKS_PRODUCT_H

#include "peks/loops.h"
#include "ring/ntt.h"

typedef struct ksi_peks_rings {
    const ksi_peks_params *params;
    const ksi_ntt *whole, *of_b; /* of n and of b_count coefficients */
} ksi_peks_rings;

static inline ks_status ksi_peks_rings_of(ksi_peks_rings *rings, const ksi_peks_params *params) {
    *rings = (ksi_peks_rings){params, ksi_ntt_shared(params->n, params->q),
                              ksi_ntt_shared(params->b_count, params->q)};
    return rings->whole && rings->of_b ? KS_OK : KS_ERR_MEMORY;
}

/* Of two transforms. `work` has n values, and may be one of them. */
static inline void ksi_peks_product_at_b(const ksi_peks_rings *rings, uint32_t *out, uint32_t *work,
                                         const uint32_t *x, const uint32_t *y) {
    ksi_ntt_multiply(rings->whole, work, x, y);
    ksi_peks_best_loops()->decimate(rings->params, out, work);
    ksi_ntt_inverse(rings->of_b, out);
}

#endif
