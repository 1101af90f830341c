#define SIEVE_KERNEL ksi_sieve_avx2
#include "core/vector_avx2.h"

#include "peks/sieve_vector.h"
