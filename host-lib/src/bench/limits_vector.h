/* The limits over the vector operations that the including file chose. */
#include "bench/limits_kernels.h"
#include "core/memory.h"

#define BLOCK 256
#define SPARSE_DISTANCE 4096
#define DENSE_DISTANCE 10240 /* as the sieve does, so that it has no advantage */
#define ACCUMULATORS 12      /* more than the latency times the ports of any core */

uint32_t READ_KERNEL(const uint8_t *data, size_t size, bool densely) {
    vec sums[4] = {0};
    for (size_t block = 0; block + BLOCK <= size; block += BLOCK) {
        if (densely && size - block > DENSE_DISTANCE + BLOCK) {
            for (size_t at = 0; at < BLOCK; at += KSI_CACHE_LINE) {
                __builtin_prefetch(data + block + DENSE_DISTANCE + at);
            }
        } else if (size - block > SPARSE_DISTANCE) {
            __builtin_prefetch(data + block + SPARSE_DISTANCE, 0, 2);
        }
        for (size_t i = 0; i < BLOCK / sizeof(vec); i++) {
            sums[i % 4] = VEC(add_epi32)(sums[i % 4], vec_load(data + block + i * sizeof(vec)));
        }
    }
    const __m128i lanes = vec_sum4(sums), pairs = _mm_hadd_epi32(lanes, lanes);
    return (uint32_t)_mm_cvtsi128_si32(_mm_hadd_epi32(pairs, pairs));
}

uint64_t MULTIPLY_ADD_KERNEL(uint64_t rounds) {
    vec sums[ACCUMULATORS] = {0}, factor = VEC(set1_epi32)((int)rounds);
    for (uint64_t round = 0; round < rounds; round++) {
#pragma GCC unroll 12
        for (size_t i = 0; i < ACCUMULATORS; i++) {
            VEC_KEEP(factor);
            sums[i] = vec_dot16(sums[i], factor, factor);
            VEC_KEEP(sums[i]);
        }
    }
    return rounds * ACCUMULATORS * 2 * VEC_LANES;
}
