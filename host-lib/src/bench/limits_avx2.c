#include "core/vector_avx2.h"

#define READ_KERNEL ksi_bench_read_avx2
#define MULTIPLY_ADD_KERNEL ksi_bench_multiply_add_avx2
#include "bench/limits_vector.h"
