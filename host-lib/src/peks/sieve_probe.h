/* Probes of one trapdoor against a few ciphertexts, over the vector operations that the
 * including file chose.
 *
 * Where loads limit them, PROBES_AT_ONCE is 2: neighbouring probes read the same entries a little
 * apart, so the second needs no loads. */
#ifndef KSI_PEKS_SIEVE_PROBE_H
#define KSI_PEKS_SIEVE_PROBE_H

#include "core/bytes.h"
#include "core/memory.h"
#include "peks/sieve.h"

/* Unrolled, these two builds compile slowly. */
#if defined(KSI_EMULATE_AVX512) || defined(__SANITIZE_ADDRESS__)
#define INLINE static inline
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")
#endif

#define SLICE ((size_t)4 * VEC_LANES) /* coefficients: as many as a vector has bytes */
#define PROBES KSI_PEKS_SETS_MAX_PROBES
#define MAX_SPACING (KSI_PEKS_MAX_N / PROBES / SLICE)
#define RUN 8 /* slices in one turn of a loop: whole prefetch strides, and whole spacings */
#define RUN_BYTES (RUN * sizeof(slice))
#define MAX_TOGETHER 3 /* ciphertexts that share the loads of a trapdoor */

/* A coefficient of A is low + 2^15 + 2^16 high, where low is a signed 16-bit number. High matters
 * only modulo 256, so it meets the low byte of an entry of t, whose `low` is all of it. The order
 * within a slice is the kernel's own: a dot product does not mind, if both sides share it. */
typedef struct {
    vec low[2], high;
} slice;

/* A job, with `n` a constant so that strides become displacements. */
typedef struct {
    const ksi_sieve_job *job;
    size_t n;
    uint32_t bound;
    ksi_prefetch prefetch;
    const slice *entries; /* of the first trapdoor's first probe */
    const ksi_sieve_trapdoor *trapdoors;
} state;

/* Three sums for one dot product, to hide the multiplier's latency. */
typedef struct {
    vec even, odd, high;
} probe_sums;

typedef struct {
    probe_sums sums[MAX_TOGETHER][PROBES_AT_ONCE];
    const slice *t;
    slice earlier[MAX_SPACING];
} products;

/* Slices between the entries of neighbouring probes. */
INLINE size_t spacing_of(const state *s) {
    return s->n / PROBES / SLICE;
}

INLINE const slice *entries_of(const state *s, size_t trapdoor, size_t probe) {
    return s->entries + (ptrdiff_t)((trapdoor * 2 * PROBES - probe) * spacing_of(s));
}

/* B is a byte for each bit of k. */
INLINE size_t ciphertext_bytes(const state *s) {
    return 3 * s->n + (size_t)PROBES * KSI_PEKS_PROBE_STRIDE + KSI_PEKS_TAG_BYTES;
}

INLINE const uint8_t *ciphertext_of(const state *s, size_t c) {
    return s->job->ciphertexts + c * ciphertext_bytes(s);
}

/* From a sum of vec_dot8 to its place in the product. */
INLINE vec weigh_high(vec sum) {
    return VEC(slli_epi32)(vec_dot8_total(sum), 16);
}

INLINE void begin(const state *s, products *p, const slice *t) {
    *p = (products){.t = t};
    UNROLL for (size_t i = 0; PROBES_AT_ONCE == 2 && i < spacing_of(s); i++) {
        p->earlier[i] = (t - spacing_of(s))[i];
    }
}

/* Takes slice `i` of a run from each of `count` ciphertexts. */
INLINE void take(const state *s, products *p, const slice *a, size_t count, size_t i) {
    slice *t = &p->earlier[i % spacing_of(s)];
    UNROLL for (size_t k = 0; k < PROBES_AT_ONCE; k++) {
        const size_t probe = PROBES_AT_ONCE - 1 - k;
        if (probe == 0) {
            *t = p->t[i];
        }
        UNROLL for (size_t c = 0; c < count; c++) {
            probe_sums *sums = &p->sums[c][probe];
            sums->even = vec_dot16(sums->even, t->low[0], a[c].low[0]);
            sums->high = vec_dot8(sums->high, t->high, a[c].high);
            sums->odd = vec_dot16(sums->odd, t->low[1], a[c].low[1]);
        }
    }
}

/* The products, but for the bias, of ciphertext `first` of `count`; from totals[2], of the next. */
INLINE void finish(const products *p, size_t first, size_t count, uint32_t totals[4]) {
    vec lanes[4];
    UNROLL for (size_t k = 0; k < 4; k++) {
        const probe_sums *sums = &p->sums[ksi_min(first + k / 2, count - 1)][k % PROBES_AT_ONCE];
        lanes[k] = VEC(add_epi32)(VEC(add_epi32)(sums->even, sums->odd), weigh_high(sums->high));
    }
    _mm_storeu_si128((__m128i *)totals, vec_sum4(lanes));
}

#endif
