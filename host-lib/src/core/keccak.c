#define KECCAK_WAYS 1
#include "core/cpu.h"
#include "core/keccak_rounds.h"
#include "core/memory.h"

/* FIPS 202, algorithm 6. */
const uint64_t ksi_keccak_round_constants[KSI_KECCAK_ROUNDS] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};

static void permute4(uint64_t *states) {
    uint64_t state[KSI_KECCAK_LANES];
    for (size_t s = 0; s < 4; s++) {
        for (size_t i = 0; i < KSI_KECCAK_LANES; i++) {
            state[i] = states[4 * i + s];
        }
        permute(state);
        for (size_t i = 0; i < KSI_KECCAK_LANES; i++) {
            states[4 * i + s] = state[i];
        }
    }
    ksi_wipe(state, sizeof state);
}

void ksi_keccak_permute(uint64_t state[KSI_KECCAK_LANES]) {
    KSI_CPU_PICK2(permute, ksi_keccak_permute_avx2)(state);
}

size_t ksi_keccak_ways(size_t count) {
    return count > 4 && ksi_cpu_level() == KSI_CPU_AVX512 ? 8 : 4;
}

void ksi_keccak_permute_many(uint64_t *states, size_t ways) {
    (void)ways;
    KSI_CPU_PICK(permute4, ksi_keccak_permute4_avx2,
                 ways == 8 ? ksi_keccak_permute8_avx512 : ksi_keccak_permute4_avx512)(states);
}
