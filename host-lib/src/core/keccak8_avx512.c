/* Eight states in 512-bit registers. */
#define KECCAK_WAYS 8
#include "core/keccak_rounds.h"

void ksi_keccak_permute8_avx512(uint64_t *states) {
    permute(states);
}
