/* Sparse ternary polynomials: sampling them, and multiplying by them without revealing a term. */
#include "core/bytes.h"
#include "core/memory.h"
#include "rlizard/kernels.h"

/* Any NTT prime above twice the largest product will do. */
#define PRODUCT_PRIME 16760833
_Static_assert((KSI_RLIZARD_MAX_WEIGHT << KSI_RLIZARD_SETS_MAX_Q_BITS) < PRODUCT_PRIME / 2,
               "products would wrap");

/* Floyd's sampling: draw i lies in [0, n - weight + i], and takes that top value if it collides. */
void ksi_rlizard_sample(size_t n, size_t weight, const uint8_t *random, uint16_t *terms) {
    uint16_t positions[KSI_RLIZARD_MAX_WEIGHT] = {0};
    for (size_t i = 0; i < weight; i++) {
        const uint64_t fraction = ksi_load32(random + 4 * i) >> 1;
        positions[i] = (uint16_t)(fraction * (uint32_t)(n - weight + i + 1) >> 31);
    }
    ksi_rlizard_kernels_here()->separate(positions, weight, n);
    for (size_t i = 0; i < weight; i++) {
        terms[i] = (uint16_t)(positions[i] | (random[4 * i] & 1) * KSI_RLIZARD_TERM_NEGATIVE);
    }
    ksi_wipe(positions, sizeof positions);
}

const ksi_ntt *ksi_rlizard_ring(size_t n) {
    return ksi_ntt_shared(n, PRODUCT_PRIME);
}

void ksi_rlizard_dense_factor(const ksi_ntt *ring, ksi_rlizard_factor *out, const uint16_t *dense) {
    for (size_t i = 0; i < ring->n; i++) {
        out->values[i] = dense[i];
    }
    ksi_ntt_forward(ring, out->values);
}

void ksi_rlizard_ternary_factor(const ksi_ntt *ring, ksi_rlizard_factor *out, const uint16_t *terms,
                                size_t weight) {
    int16_t dense[KSI_RLIZARD_MAX_N];
    ksi_rlizard_kernels_here()->scatter(dense, ring->n, terms, weight);
    for (size_t i = 0; i < ring->n; i++) {
        out->values[i] = ksi_mod_lift(dense[i], PRODUCT_PRIME);
    }
    ksi_ntt_forward(ring, out->values);
    ksi_wipe(dense, ring->n * sizeof *dense);
}

void ksi_rlizard_multiply(const ksi_ntt *ring, uint16_t *out, const ksi_rlizard_factor *dense,
                          const ksi_rlizard_factor *ternary) {
    _Alignas(KSI_CACHE_LINE) ksi_rlizard_factor product;
    ksi_ntt_multiply(ring, product.values, dense->values, ternary->values);
    ksi_ntt_inverse(ring, product.values);
    for (size_t i = 0; i < ring->n; i++) {
        out[i] = (uint16_t)ksi_mod_centre(product.values[i], PRODUCT_PRIME);
    }
    ksi_wipe(product.values, ring->n * sizeof *product.values);
}
