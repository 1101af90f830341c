/* The sieve: up to 16 dot products that wrap at 24 bits, of which the first failure ends a test.
 * For the sets that have probes. */
#ifndef KSI_PEKS_SIEVE_H
#define KSI_PEKS_SIEVE_H

#include <stdbool.h>

#include "peks/params.h"

#define KSI_SIEVE_MAX_CIPHERTEXTS 8

/* Trapdoors, laid out so that each probe is one unbroken dot product. Each has 2n entries: entry m
 * is t_(n - m) up to m = n, and -t_(2n - m) beyond. Coefficient k of A*t is then A times the n
 * entries from n - k on. */
typedef struct ksi_sieve {
    const ksi_peks_params *params;
    size_t count;
    int16_t *words;
    int8_t *bytes;   /* the low byte of each word */
    bool *overflows; /* a trapdoor holds -32768, whose negation the words cannot */
} ksi_sieve;

/* On failure, as after success, call ksi_sieve_clear. */
KS_CHECKED ks_status ksi_sieve_init(ksi_sieve *sieve, const ksi_peks_params *params, size_t count);
void ksi_sieve_set(ksi_sieve *sieve, size_t trapdoor, const int32_t *t);
void ksi_sieve_clear(ksi_sieve *sieve);

/* Some ciphertexts against some trapdoors. */
typedef struct ksi_sieve_job {
    const uint8_t *ciphertexts;
    size_t ciphertext_count; /* up to KSI_SIEVE_MAX_CIPHERTEXTS */
    const uint8_t *end;      /* of the ciphertexts that will follow, which may be prefetched */
    size_t first_trapdoor, trapdoor_count;
    uint8_t *survivors; /* zeroed; bit c of [i] is set if c passes with first_trapdoor + i */
} ksi_sieve_job;

/* Returns the number of probes made. */
typedef size_t ksi_sieve_kernel(const ksi_sieve *sieve, const ksi_sieve_job *job);
ksi_sieve_kernel *ksi_sieve_best_kernel(void);

size_t ksi_sieve_avx2(const ksi_sieve *sieve, const ksi_sieve_job *job);
size_t ksi_sieve_avx512(const ksi_sieve *sieve, const ksi_sieve_job *job);

/* The dot product of one probe, modulo 2^32, by the portable code. */
uint32_t ksi_sieve_product(const ksi_sieve *sieve, const uint8_t *ciphertext, size_t trapdoor,
                           size_t probe);

/* Whether a probe's B, scaled to 24 bits, less its dot product is within the bound, taken modulo
 * 2^24 in [-2^23, 2^23). */
static inline bool ksi_sieve_passes(const uint8_t *b, size_t probe, uint32_t product,
                                    uint32_t bound) {
    const uint32_t difference = ((uint32_t)b[KSI_PEKS_PROBE_STRIDE * probe] << 16) - product;
    return (difference + bound) % (UINT32_C(1) << KSI_PEKS_SIEVE_BITS) <= 2 * bound;
}

#endif
