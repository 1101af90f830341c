/* The sweep over the vector operations that the including file chose, under the name KERNEL.
 * It reads one stream in order. Software prefetching, or several streams, only slow it down. */
#include "pir/sweep.h"

/* Multiplications read the even lanes. This brings the odd ones there. */
static inline vec odd(vec x) {
    return VEC(srli_epi64)(x, 32);
}

static inline __attribute__((always_inline)) void sweep(uint64_t *out, const uint32_t *tile,
                                                        const uint32_t *selection, size_t terms,
                                                        const size_t width) {
    vec even_sums[KSI_SWEEP_COLUMNS] = {0}, odd_sums[KSI_SWEEP_COLUMNS] = {0};
    for (size_t term = 0; term < terms; term++, selection += VEC_LANES) {
        const vec b = vec_load(selection), odd_b = odd(b);
#pragma GCC unroll 4
        for (size_t column = 0; column < width; column++, tile += VEC_LANES) {
            vec x = vec_load(tile);
            VEC_KEEP(x);
            even_sums[column] = VEC(add_epi64)(even_sums[column], VEC(mul_epu32)(x, b));
            odd_sums[column] = VEC(add_epi64)(odd_sums[column], VEC(mul_epu32)(odd(x), odd_b));
        }
    }
#pragma GCC unroll 4
    for (size_t column = 0; column < width; column++) {
        uint64_t halves[2][VEC_LANES / 2];
        vec_store(halves[0], even_sums[column]);
        vec_store(halves[1], odd_sums[column]);
        for (size_t lane = 0; lane < VEC_LANES; lane++) {
            *out++ = halves[lane % 2][lane / 2];
        }
    }
}

static void run(uint64_t *sums, const uint32_t *tile, const uint32_t *selection, size_t terms,
                size_t width) {
    if (width == KSI_SWEEP_COLUMNS) {
        sweep(sums, tile, selection, terms, KSI_SWEEP_COLUMNS);
    } else {
        sweep(sums, tile, selection, terms, 1);
    }
}

const ksi_sweep_kernel KERNEL = {VEC_LANES, run};
