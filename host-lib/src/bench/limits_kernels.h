#ifndef KSI_BENCH_LIMITS_KERNELS_H
#define KSI_BENCH_LIMITS_KERNELS_H

#include <keysieve/base.h>
#include <stdbool.h>

uint32_t ksi_bench_read_avx2(const uint8_t *data, size_t size, bool densely);
uint32_t ksi_bench_read_avx512(const uint8_t *data, size_t size, bool densely);
uint64_t ksi_bench_multiply_add_avx2(uint64_t rounds);
uint64_t ksi_bench_multiply_add_avx512(uint64_t rounds);

#endif
