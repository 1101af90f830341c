/* One state in general registers, with BMI's ANDN and RORX. */
#define KECCAK_WAYS 1
#include "core/keccak_rounds.h"

void ksi_keccak_permute_avx2(uint64_t *state) {
    permute(state);
}
