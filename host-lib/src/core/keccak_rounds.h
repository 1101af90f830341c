/* Keccak-f[1600], written once for a uint64_t or a vector of them. The including file defines
 * KECCAK_WAYS, the number of states side by side, and gets permute(). */
#include "core/keccak_kernels.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 25")

#if KECCAK_WAYS == 1
typedef uint64_t lane;
#else
typedef uint64_t lane __attribute__((vector_size(8 * KECCAK_WAYS), aligned(8), may_alias));
#endif

/* A macro, because GCC finds a vector's rotation only if the count is a literal. */
#define ROTATE(value, bits) ((value) << (bits) | (value) >> (-(bits) & 63))

/* Lane `from`, after theta and rho. */
#define MOVED(from, bits) ROTATE(in[from] ^ theta[(from) % 5], bits)

INLINE void chi(lane *out, const lane row[5]) {
    UNROLL for (unsigned x = 0; x < 5; x++) {
        out[x] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
    }
}

/* Lane (x, y) is at x + 5 y. Pi brings it the lane (x + 3 y, x). */
INLINE void one_round(lane *restrict out, const lane *restrict in, uint64_t constant) {
    lane parity[5], theta[5];
    UNROLL for (unsigned x = 0; x < 5; x++) {
        parity[x] = in[x] ^ in[x + 5] ^ in[x + 10] ^ in[x + 15] ^ in[x + 20];
    }
    UNROLL for (unsigned x = 0; x < 5; x++) {
        theta[x] = parity[(x + 4) % 5] ^ ROTATE(parity[(x + 1) % 5], 1);
    }
    chi(out + 0, (lane[]){MOVED(0, 0), MOVED(6, 44), MOVED(12, 43), MOVED(18, 21), MOVED(24, 14)});
    chi(out + 5, (lane[]){MOVED(3, 28), MOVED(9, 20), MOVED(10, 3), MOVED(16, 45), MOVED(22, 61)});
    chi(out + 10, (lane[]){MOVED(1, 1), MOVED(7, 6), MOVED(13, 25), MOVED(19, 8), MOVED(20, 18)});
    chi(out + 15,
        (lane[]){MOVED(4, 27), MOVED(5, 36), MOVED(11, 10), MOVED(17, 15), MOVED(23, 56)});
    chi(out + 20, (lane[]){MOVED(2, 62), MOVED(8, 55), MOVED(14, 39), MOVED(15, 41), MOVED(21, 2)});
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
