/* The sieve on AVX2: 6 multiply-adds for 64 coefficients.
 *
 * Bytes cannot be shuffled between the halves of a vector, so eight packed coefficients are loaded
 * with four spare bytes on each side, which puts four in each half. */
#include "core/vector_avx2.h"

#define SIEVE_KERNEL ksi_sieve_avx2
#define PROBES_AT_ONCE 1
#include "peks/sieve_probe.h"

/* Shuffle indices that take bytes of four coefficients, from byte `b` of each. */
#define WORDS(b) (b), (b) + 1, (b) + 3, (b) + 4, (b) + 6, (b) + 7, (b) + 9, (b) + 10
#define BYTES(b) (b), (b) + 3, (b) + 6, (b) + 9
#define WIDENED(b) (b), NONE, (b) + 3, NONE, (b) + 6, NONE, (b) + 9, NONE
#define NONE (-64) /* gives zero */
#define ZEROS NONE, NONE, NONE, NONE

/* Shuffles coefficients 8 k to 8 k + 7 of a slice, in the same way in each half. */
INLINE vec eight(const uint8_t *packed, size_t k, __m128i order) {
    const vec spare = _mm256_setr_m128i(_mm_set1_epi8(4), _mm_setzero_si128());
    const vec in = k ? vec_load(packed + 24 * k - 4)
                     : vec_permute(vec_load(packed), _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6));
    return _mm256_shuffle_epi8(in, _mm256_add_epi8(vec_repeat128(order), spare));
}

/* The first 64 bits of each half from x, and the rest from y. */
INLINE vec splice(vec x, vec y) {
    return _mm256_blend_epi32(x, y, 0xcc);
}

INLINE slice split(const uint8_t *packed) {
    const vec a = eight(packed, 0, _mm_setr_epi8(WORDS(0), BYTES(2), ZEROS));
    const vec b = eight(packed, 1, _mm_setr_epi8(BYTES(2), ZEROS, WORDS(0)));
    const vec c = eight(packed, 2, _mm_setr_epi8(WORDS(0), ZEROS, BYTES(2)));
    const vec d = eight(packed, 3, _mm_setr_epi8(ZEROS, BYTES(2), WORDS(0)));
    const vec top_bit = _mm256_set1_epi16(INT16_MIN);
    return (slice){{splice(a, b) ^ top_bit, splice(c, d) ^ top_bit}, splice(b, a) | splice(d, c)};
}

/* For one use, it is cheaper to take a coefficient as its low byte and a signed word above. */
INLINE void take_packed(const state *s, products *p, const uint8_t *packed, size_t i) {
    (void)s;
    probe_sums *sums = &p->sums[0][0];
    UNROLL for (size_t half = 0; half < 2; half++) {
        const vec x = eight(packed, 2 * half, _mm_setr_epi8(WORDS(1), WIDENED(0)));
        const vec y = eight(packed, 2 * half + 1, _mm_setr_epi8(WIDENED(0), WORDS(1)));
        vec t = p->t[i].low[half];
        VEC_KEEP(t);
        sums->even = vec_dot16(sums->even, _mm256_alignr_epi8(y, x, 8), t);
        sums->high = vec_dot16(sums->high, splice(x, y), t);
    }
}

INLINE void finish_packed(const products *p, const uint32_t *bias, uint32_t totals[4]) {
    (void)bias; /* nothing was offset */
    const probe_sums *sums = &p->sums[0][0];
    const vec lanes = _mm256_add_epi32(sums->even, _mm256_slli_epi32(sums->high, 8));
    totals[0] = (uint32_t)_mm_cvtsi128_si32(vec_sum4((vec[]){lanes, lanes, lanes, lanes}));
}

#include "peks/sieve_vector.h"
