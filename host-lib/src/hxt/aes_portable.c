/* AES-256 without tables, four blocks at a time.
 *
 * The state is bit-sliced: bit i of plane b is bit b of byte i, and byte i is row i % 4, column
 * i / 4 % 4 of block i / 16. The S-box is computed from its definition, an inversion in GF(2^8)
 * and an affine map, so that no address depends on the key or the data. */
#include <string.h>

#include "core/bytes.h"
#include "core/memory.h"
#include "hxt/aes.h"

enum { PLANES = 8, BLOCKS = 4, STATE_BYTES = BLOCKS * KSI_AES_BLOCK_BYTES };

#define EACH_BLOCK(bits) (UINT64_C(0x0001000100010001) * (bits))
#define EACH_COLUMN(bits) (UINT64_C(0x1111111111111111) * (bits))

/* Transposes the 8 by 8 bit matrix whose rows are the bytes of x. */
static uint64_t transpose_bits(uint64_t x) {
    static const uint64_t above_diagonal[] = {0x00aa00aa00aa00aa, 0x0000cccc0000cccc,
                                              0x00000000f0f0f0f0};
    for (unsigned step = 0; step < 3; step++) {
        unsigned distance = 7U << step;
        uint64_t difference = (x ^ (x >> distance)) & above_diagonal[step];
        x ^= difference ^ (difference << distance);
    }
    return x;
}

static void slice(uint64_t planes[PLANES], const uint8_t bytes[STATE_BYTES]) {
    memset(planes, 0, PLANES * sizeof *planes);
    for (size_t i = 0; i < STATE_BYTES; i += 8) {
        uint64_t bits = transpose_bits(ksi_load64(bytes + i));
        for (unsigned b = 0; b < PLANES; b++) {
            planes[b] |= ((bits >> (8 * b)) & 0xff) << i;
        }
    }
}

static void unslice(uint8_t bytes[STATE_BYTES], const uint64_t planes[PLANES]) {
    for (size_t i = 0; i < STATE_BYTES; i += 8) {
        uint64_t bits = 0;
        for (unsigned b = 0; b < PLANES; b++) {
            bits |= ((planes[b] >> i) & 0xff) << (8 * b);
        }
        ksi_store64(bytes + i, transpose_bits(bits));
    }
}

/* Reduces modulo x^8 + x^4 + x^3 + x + 1. */
static inline void reduce(uint64_t out[PLANES], uint64_t wide[2 * PLANES - 1]) {
    for (unsigned b = 2 * PLANES - 2; b >= PLANES; b--) {
        wide[b - 4] ^= wide[b];
        wide[b - 5] ^= wide[b];
        wide[b - 7] ^= wide[b];
        wide[b - 8] ^= wide[b];
    }
    memcpy(out, wide, PLANES * sizeof *out);
}

static inline void multiply(uint64_t out[PLANES], const uint64_t a[PLANES],
                            const uint64_t b[PLANES]) {
    uint64_t wide[2 * PLANES - 1] = {0};
    for (unsigned i = 0; i < PLANES; i++) {
        for (unsigned j = 0; j < PLANES; j++) {
            wide[i + j] ^= a[i] & b[j];
        }
    }
    reduce(out, wide);
}

static inline void square(uint64_t out[PLANES], const uint64_t a[PLANES]) {
    uint64_t wide[2 * PLANES - 1] = {0};
    for (size_t i = 0; i < PLANES; i++) {
        wide[2 * i] = a[i];
    }
    reduce(out, wide);
}

static void sub_bytes(uint64_t x[PLANES]) {
    /* 1 / x = x^254 = ((x^15)^16 * x^12) * x^2 */
    uint64_t x2[PLANES];
    uint64_t x12[PLANES];
    uint64_t y[PLANES];
    square(x2, x);
    multiply(y, x2, x);
    square(x12, y);
    square(x12, x12);
    multiply(y, y, x12);
    for (unsigned i = 0; i < 4; i++) {
        square(y, y);
    }
    multiply(y, y, x12);
    multiply(y, y, x2);
    for (unsigned b = 0; b < PLANES; b++) {
        uint64_t constant = 0 - (uint64_t)((0x63U >> b) & 1);
        x[b] = y[b] ^ y[(b + 4) % 8] ^ y[(b + 5) % 8] ^ y[(b + 6) % 8] ^ y[(b + 7) % 8] ^ constant;
    }
}

static void shift_rows(uint64_t x[PLANES]) {
    for (unsigned b = 0; b < PLANES; b++) {
        uint64_t shifted = x[b] & EACH_COLUMN(1);
        for (unsigned row = 1; row < 4; row++) {
            uint64_t bits = x[b] & EACH_COLUMN(1U << row);
            uint64_t wrapping = EACH_BLOCK((1U << (4 * row)) - 1);
            shifted |= ((bits & ~wrapping) >> (4 * row)) | ((bits & wrapping) << (16 - 4 * row));
        }
        x[b] = shifted;
    }
}

/* Gives each row the contents of the row below it. */
static uint64_t next_row(uint64_t plane) {
    return ((plane >> 1) & EACH_COLUMN(7)) | ((plane << 3) & EACH_COLUMN(8));
}

/* Row r becomes 2 (a[r] + a[r+1]) + a[r+1] + (a[r+2] + a[r+3]). */
static void mix_columns(uint64_t x[PLANES]) {
    uint64_t doubled[2 * PLANES - 1] = {0};
    for (unsigned b = 0; b < PLANES; b++) {
        uint64_t pair = x[b] ^ next_row(x[b]);
        doubled[b + 1] ^= pair;
        doubled[b] ^= next_row(x[b]) ^ next_row(next_row(pair));
    }
    reduce(x, doubled);
}

static void add_key(uint64_t x[PLANES], const uint64_t key[PLANES]) {
    for (unsigned b = 0; b < PLANES; b++) {
        x[b] ^= key[b];
    }
}

uint32_t ksi_aes_sub_word_portable(uint32_t word) {
    uint8_t bytes[STATE_BYTES] = {0};
    uint64_t state[PLANES];
    ksi_store32(bytes, word);
    slice(state, bytes);
    sub_bytes(state);
    unslice(bytes, state);
    word = ksi_load32(bytes);
    ksi_wipe(bytes, sizeof bytes);
    ksi_wipe(state, sizeof state);
    return word;
}

void ksi_aes_slice_keys(ksi_aes *aes) {
    uint8_t copies[STATE_BYTES];
    for (size_t round = 0; round <= KSI_AES_ROUNDS; round++) {
        for (size_t i = 0; i < BLOCKS; i++) {
            memcpy(copies + i * KSI_AES_BLOCK_BYTES, aes->round_keys[round], KSI_AES_BLOCK_BYTES);
        }
        slice(aes->sliced_keys[round], copies);
    }
    ksi_wipe(copies, sizeof copies);
}

void ksi_aes_encrypt_portable(const ksi_aes *aes, uint8_t *blocks, size_t count) {
    uint8_t bytes[STATE_BYTES] = {0};
    uint64_t state[PLANES];
    for (size_t done = 0; done < count; done += BLOCKS) {
        size_t length = (count - done < BLOCKS ? count - done : BLOCKS) * KSI_AES_BLOCK_BYTES;
        memcpy(bytes, blocks + done * KSI_AES_BLOCK_BYTES, length);
        slice(state, bytes);
        add_key(state, aes->sliced_keys[0]);
        for (size_t round = 1; round <= KSI_AES_ROUNDS; round++) {
            sub_bytes(state);
            shift_rows(state);
            if (round < KSI_AES_ROUNDS) {
                mix_columns(state);
            }
            add_key(state, aes->sliced_keys[round]);
        }
        unslice(bytes, state);
        memcpy(blocks + done * KSI_AES_BLOCK_BYTES, bytes, length);
    }
    ksi_wipe(bytes, sizeof bytes);
    ksi_wipe(state, sizeof state);
}
