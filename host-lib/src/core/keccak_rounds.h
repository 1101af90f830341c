/* Keccak-f[1600], written once for a uint64_t or a vector of them. The including file defines
 * KECCAK_WAYS, the number of states side by side, and gets permute(). */
#include "core/keccak_kernels.h"

#if KECCAK_WAYS == 1
typedef uint64_t lane;
#else
typedef uint64_t lane __attribute__((vector_size(8 * KECCAK_WAYS), aligned(8), may_alias));
#endif

static inline lane rotate(lane value, unsigned bits) {
    return value << bits | value >> (-bits & 63);
}

/* Lane (x, y) is at x + 5 y. The loops unroll, so every index and rotation is a constant. */
static inline __attribute__((always_inline)) void
one_round(lane *restrict out, const lane *restrict in, uint64_t constant) {
    static const unsigned rho[KSI_KECCAK_LANES] = {0,  1, 62, 28, 27, 36, 44, 6,  55,
                                                   20, 3, 10, 43, 25, 39, 41, 45, 15,
                                                   21, 8, 18, 2,  61, 56, 14};
    lane parity[5], theta[5], row[5];
#pragma GCC unroll 5
    for (unsigned x = 0; x < 5; x++) {
        parity[x] = in[x] ^ in[x + 5] ^ in[x + 10] ^ in[x + 15] ^ in[x + 20];
    }
#pragma GCC unroll 5
    for (unsigned x = 0; x < 5; x++) {
        theta[x] = parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1);
    }
#pragma GCC unroll 5
    for (unsigned y = 0; y < 5; y++) {
#pragma GCC unroll 5
        for (unsigned x = 0; x < 5; x++) {
            const unsigned from = (x + 3 * y) % 5 + 5 * x; /* pi */
            row[x] = rotate(in[from] ^ theta[from % 5], rho[from]);
        }
#pragma GCC unroll 5
        for (unsigned x = 0; x < 5; x++) {
            out[x + 5 * y] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]); /* chi */
        }
    }
    out[0] ^= constant; /* iota */
}

static inline void permute(uint64_t *words) {
    lane *state = (lane *)words;
    lane between[KSI_KECCAK_LANES];
    for (unsigned round = 0; round < KSI_KECCAK_ROUNDS; round += 2) {
        one_round(between, state, ksi_keccak_round_constants[round]);
        one_round(state, between, ksi_keccak_round_constants[round + 1]);
    }
}
