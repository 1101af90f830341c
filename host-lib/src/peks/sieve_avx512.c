#define SIEVE_KERNEL ksi_sieve_avx512
#include "core/vector_avx512.h"

#include "peks/sieve_vector.h"
