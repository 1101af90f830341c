/* Four states in 256-bit registers. */
#define KECCAK_WAYS 4
#include "core/keccak_rounds.h"

void ksi_keccak_permute4_avx2(uint64_t *states) {
    permute(states);
}
