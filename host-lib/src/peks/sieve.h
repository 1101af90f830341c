/* The sieve: up to 16 dot products that wrap at 24 bits, of which the first failure ends a test.
 * For the sets that have probes. */
#ifndef KSI_PEKS_SIEVE_H
#define KSI_PEKS_SIEVE_H

#include <stdbool.h>

#include "peks/params.h"

typedef struct ksi_sieve {
    const ksi_peks_params *params;
    const int16_t *reversed; /* n coefficients for each trapdoor, the highest first */
} ksi_sieve;

/* Sieves one ciphertext against the trapdoors numbered in `candidates`. Leaves there the
 * survivors, in order, and returns how many; adds the dot products done to `probes`. `upcoming` is
 * a ciphertext to start fetching from memory. */
typedef size_t ksi_sieve_kernel(const ksi_sieve *sieve, const uint8_t *ciphertext,
                                const uint8_t *upcoming, uint32_t *candidates, size_t count,
                                uint64_t *probes);
ksi_sieve_kernel *ksi_sieve_best_kernel(void);

size_t ksi_sieve_avx2(const ksi_sieve *sieve, const uint8_t *ciphertext, const uint8_t *upcoming,
                      uint32_t *candidates, size_t count, uint64_t *probes);
size_t ksi_sieve_avx512(const ksi_sieve *sieve, const uint8_t *ciphertext, const uint8_t *upcoming,
                        uint32_t *candidates, size_t count, uint64_t *probes);

/* The B of a probe, scaled to 24 bits. */
static inline uint32_t ksi_sieve_target(const ksi_peks_params *params, const uint8_t *ciphertext,
                                        size_t probe) {
    return (uint32_t)ciphertext[ksi_peks_a_bytes(params) + KSI_PEKS_PROBE_STRIDE * probe] << 16;
}

/* Whether a difference, taken modulo 2^24 in [-2^23, 2^23), is within the bound. */
static inline bool ksi_sieve_passes(uint32_t difference, uint32_t bound) {
    return (difference + bound) % (UINT32_C(1) << KSI_PEKS_SIEVE_BITS) <= 2 * bound;
}

#endif
