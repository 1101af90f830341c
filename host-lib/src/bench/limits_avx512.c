#include "core/vector_avx512.h"

#define READ_KERNEL ksi_bench_read_avx512
#define MULTIPLY_ADD_KERNEL ksi_bench_multiply_add_avx512
#include "bench/limits_vector.h"
