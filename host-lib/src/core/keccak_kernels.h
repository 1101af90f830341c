/* The builds of keccak_rounds.h that keccak.c chooses between. */
#ifndef KSI_CORE_KECCAK_KERNELS_H
#define KSI_CORE_KECCAK_KERNELS_H

#include "core/keccak.h"

#define KSI_KECCAK_ROUNDS 24

extern const uint64_t ksi_keccak_round_constants[KSI_KECCAK_ROUNDS];

void ksi_keccak_permute_avx2(uint64_t *state);
void ksi_keccak_permute4_avx2(uint64_t *states);
void ksi_keccak_permute4_avx512(uint64_t *states);
void ksi_keccak_permute8_avx512(uint64_t *states);

#endif
