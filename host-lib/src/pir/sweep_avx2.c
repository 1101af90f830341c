#include "core/vector_avx2.h"

#define KERNEL ksi_sweep_avx2
#include "pir/sweep_vector.h"
