#include "core/vector_avx512.h"
#include "ring/ntt_vector.h"

const ksi_ntt_kernels ksi_ntt_avx512 = {forward, inverse, multiply, lift};
