/* Linked into the library whose AVX-512 kernels run over SIMDe. */
#include "core/cpu.h"

bool ksi_cpu_has_avx512(void) {
    return true;
}
