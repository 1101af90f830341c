/* The limits over the vector operations that the including file chose. */
#include "bench/limits_kernels.h"
#include "core/cpu.h"
#include "core/memory.h"

#define BLOCK 256
#define SPARSE_DISTANCE 4096
#define ACCUMULATORS 12 /* more than the latency times the ports of any core */

/* It may prefetch as far as the sieve does, so that the sieve has no advantage. */
uint32_t READ_KERNEL(const uint8_t *data, size_t size, bool densely) {
    const bool walks_pages = ksi_cpu_prefetch() == KSI_PREFETCH_STAGED;
    vec sums[4] = {0};
    for (size_t block = 0; block + BLOCK <= size; block += BLOCK) {
        if (walks_pages && block % KSI_SMALLEST_PAGE == 0 && size - block > KSI_PREFETCH_PAGE) {
            __builtin_prefetch(data + block + KSI_PREFETCH_PAGE, 0, 2);
        }
        if (densely && size - block > KSI_PREFETCH_FAR + BLOCK) {
            for (size_t at = 0; at < BLOCK; at += KSI_CACHE_LINE) {
                __builtin_prefetch(data + block + KSI_PREFETCH_FAR + at);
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
