#include "core/vector_avx512.h"

#define KERNEL ksi_sweep_avx512
#include "pir/sweep_vector.h"
