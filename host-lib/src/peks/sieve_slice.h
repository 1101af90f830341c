/* Splits three vectors of packed 24-bit coefficients, a slice, with almost no shuffling.
 *
 * A vector's size is not a multiple of three, so the 24-bit pattern meets each byte lane in every
 * phase, once in each of the three vectors. Blends alone can therefore gather like bytes. That
 * leaves coefficient i at byte lane 3i (its high byte at 3i + 2) modulo the vector's size, an order
 * that a dot product does not mind if the trapdoor shares it. */
#include <stddef.h>

#define INLINE static inline __attribute__((always_inline))
#define SLICE ((size_t)4 * VEC_LANES) /* coefficients: as many as a vector has bytes */

/* A coefficient is low + 2^15 + 2^16 high, where low is a signed 16-bit number. */
typedef struct {
    vec low[2]; /* of the even coefficients, and of the odd */
    vec high;   /* bytes */
} split_slice;

/* In each lane, the byte whose place in the slice, modulo 6, is one of the two set in `places`. */
INLINE vec gather(const vec in[3], uint64_t places) {
    const uint64_t every_sixth = UINT64_C(0x1041041041041041), twice = places | places << 6;
    const uint64_t in_second = (twice >> SLICE % 6 & 63) * every_sixth;
    const uint64_t in_third = (twice >> 2 * SLICE % 6 & 63) * every_sixth;
    return vec_select_bytes(in_third, in[2], vec_select_bytes(in_second, in[1], in[0]));
}

INLINE split_slice split(const uint8_t *packed) {
    vec in[3] = {vec_load(packed), vec_load(packed + SLICE), vec_load(packed + 2 * SLICE)};
    VEC_KEEP(in[0]);
    VEC_KEEP(in[1]);
    VEC_KEEP(in[2]);
    const vec even = gather(in, 1 << 0 | 1 << 1), odd = gather(in, 1 << 3 | 1 << 4);
    const vec top_bit = VEC(set1_epi16)(INT16_MIN);
    return (split_slice){{even ^ top_bit, VEC_ROTATE_BYTES(odd, 1) ^ top_bit},
                         gather(in, 1 << 2 | 1 << 5)};
}
