#include "core/vector_avx2.h"
#include "ring/ntt_vector.h"

const ksi_ntt_kernels ksi_ntt_avx2 = {forward, inverse, multiply, lift};
