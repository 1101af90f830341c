/* The sieve on AVX-512: 3 multiply-adds for 64 coefficients.
 *
 * A slice is split with almost no shuffling. A vector's size is not a multiple of three, so the
 * 24-bit pattern meets each byte lane in every phase, once in each of the three vectors. Blends
 * alone can therefore gather like bytes. */
#include "core/vector_avx512.h"

#define SIEVE_KERNEL ksi_sieve_avx512
#define PROBES_AT_ONCE 2
#include "peks/sieve_probe.h"

/* In each lane, the byte whose place in the slice, modulo 6, is one of the two set in `places`. */
INLINE vec gather(const vec in[3], uint64_t places) {
    const uint64_t every_sixth = UINT64_C(0x1041041041041041), twice = places | places << 6;
    const uint64_t in_second = (twice >> SLICE % 6 & 63) * every_sixth;
    const uint64_t in_third = (twice >> 2 * SLICE % 6 & 63) * every_sixth;
    return vec_select_bytes(in_third, in[2], vec_select_bytes(in_second, in[1], in[0]));
}

INLINE slice split(const uint8_t *packed) {
    vec in[3] = {vec_load(packed), vec_load(packed + SLICE), vec_load(packed + 2 * SLICE)};
    VEC_KEEP(in[0]);
    VEC_KEEP(in[1]);
    VEC_KEEP(in[2]);
    const vec even = gather(in, 1 << 0 | 1 << 1), odd = gather(in, 1 << 3 | 1 << 4);
    const vec top_bit = VEC(set1_epi16)(INT16_MIN);
    return (slice){{even ^ top_bit, VEC_ROTATE_BYTES(odd, 1) ^ top_bit},
                   gather(in, 1 << 2 | 1 << 5)};
}

INLINE void take_packed(const state *s, products *p, const uint8_t *packed, size_t i) {
    const slice a = split(packed);
    take(s, p, &a, 1, i);
}

INLINE void finish_packed(const products *p, const uint32_t *bias, uint32_t totals[4]) {
    finish(p, 0, 1, totals);
    totals[0] += bias[0];
    totals[1] += bias[1];
}

#include "peks/sieve_vector.h"
