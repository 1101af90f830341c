/* Four states in 256-bit registers, with AVX-512's rotations and three-input logic. */
#define KECCAK_WAYS 4
#include "core/keccak_rounds.h"

void ksi_keccak_permute4_avx512(uint64_t *states) {
    permute(states);
}
