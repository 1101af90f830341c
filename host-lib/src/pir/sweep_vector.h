/* The sweep over the vector operations that the including file chose. It also defines COLUMNS, as
 * many as leave four sums each in registers, and KERNEL. */
#include "pir/sweep.h"

#define PREFETCH_BYTES 2048

/* Multiplications read the even lanes. This brings the odd ones there. */
static inline vec odd(vec x) {
    return VEC(shuffle_epi32)(x, 0xf5);
}

static inline __attribute__((always_inline)) void sweep(uint64_t *out, const uint32_t *tile,
                                                        const uint32_t *selection, size_t terms,
                                                        const size_t width) {
    vec sums[COLUMNS][2][2] = {0}; /* column, half, parity of the lane */
    for (size_t term = 0; term < terms; term++, selection += 2 * VEC_LANES) {
        const vec a = vec_load(selection), b = vec_load(selection + VEC_LANES);
        const vec factors[2][2] = {{a, odd(a)}, {b, odd(b)}};
#pragma GCC unroll 4
        for (size_t column = 0; column < width; column++, tile += VEC_LANES) {
            __builtin_prefetch((const char *)tile + PREFETCH_BYTES);
            vec x = vec_load(tile);
            VEC_KEEP(x);
            const vec lanes[2] = {x, odd(x)};
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++) {
                vec *sum = &sums[column][i / 2][i % 2];
                *sum = VEC(add_epi64)(*sum, VEC(mul_epu32)(lanes[i % 2], factors[i / 2][i % 2]));
            }
        }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < 4 * width; i++) {
        uint64_t lanes[VEC_LANES / 2];
        vec_store(lanes, sums[i / 4][i / 2 % 2][i % 2]);
        for (size_t lane = 0; lane < VEC_LANES / 2; lane++) {
            out[i / 2 * VEC_LANES + 2 * lane + i % 2] = lanes[lane];
        }
    }
}

static void run(uint64_t *sums, const uint32_t *tile, const uint32_t *selection, size_t terms,
                size_t width) {
    if (width == COLUMNS) {
        sweep(sums, tile, selection, terms, COLUMNS);
    } else {
        sweep(sums, tile, selection, terms, 1);
    }
}

const ksi_sweep_kernel KERNEL = {VEC_LANES, COLUMNS, run};
