/* The including file names the table of these loops as LOOPS. */
#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "peks/hash.h"
#include "peks/loops.h"
#include "peks/rounding.h"

#define INLINE static inline __attribute__((always_inline))
#define EACH_BYTE UINT64_C(0x0101010101010101)

/* While samples are compacted, the bits above each say how far down it must move. */
#define DISTANCE_SHIFT 27
_Static_assert(KSI_PEKS_SETS_MAX_Q_BITS <= DISTANCE_SHIFT, "no room for the distance");
_Static_assert(KSI_HASH_SLACK == 1 << (32 - DISTANCE_SHIFT), "the distance must span the slack");

INLINE uint32_t sign_mask(uint32_t value) {
    return (uint32_t)((int32_t)value >> 31);
}

static uint32_t count_rejected(const ksi_peks_params *params, const uint32_t *words, size_t count) {
    const uint32_t q = params->q, low_bits = (UINT32_C(1) << params->q_bits) - 1;
    uint32_t rejected = 0;
    for (size_t i = 0; i < count; i++) {
        rejected += (q - 1 - (words[i] & low_bits)) >> 31;
    }
    return rejected;
}

/* Moves the samples whose distance has this bit set, leaving zeros. Taken from the lowest bit up,
 * no move lands on another sample. */
INLINE void move_down(uint32_t *words, size_t count, unsigned bit, uint32_t kept_bits) {
    const unsigned to_sign = 31 - DISTANCE_SHIFT - bit;
    const uint32_t zero = ksi_ct_barrier(0); /* keeps the masks from turning into branches */
    for (size_t i = 0; i < count; i++) {
        const uint32_t here = words[i], above = words[i + (1U << bit)];
        const uint32_t leaves = sign_mask(here << to_sign) ^ zero;
        const uint32_t arrives = sign_mask(above << to_sign) ^ zero;
        words[i] = ((here & ~leaves) | (above & arrives)) & kept_bits;
    }
}

static void compact(const ksi_peks_params *params, uint32_t *words, size_t count) {
    const uint32_t q = params->q, low_bits = (UINT32_C(1) << params->q_bits) - 1;
    const uint32_t zero = ksi_ct_barrier(0);
    uint8_t distances[KSI_PEKS_MAX_N + KSI_HASH_SLACK] = {0};
    for (size_t i = 0; i < count; i++) {
        distances[i] = (uint8_t)((q - 1 - (words[i] & low_bits)) >> 31);
    }
    for (uint64_t i = 0, before = 0; i < count; i += 8) { /* a product is 8 running sums */
        const uint64_t sums = ksi_load64(distances + i) * EACH_BYTE;
        ksi_store64(distances + i, sums + before * EACH_BYTE);
        before += sums >> 56;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t value = words[i] & low_bits, accepted = sign_mask(value - q) ^ zero;
        words[i] = (value | (uint32_t)distances[i] << DISTANCE_SHIFT) & accepted;
    }
    memset(words + count, 0, KSI_HASH_SLACK * sizeof *words);
#pragma GCC unroll 5
    for (unsigned bit = 0; bit < 32 - DISTANCE_SHIFT; bit++) {
        move_down(words, count, bit, bit == 31 - DISTANCE_SHIFT ? low_bits : UINT32_MAX);
    }
    ksi_wipe(distances, count);
}

/* The fraction of byte / 3^(d + 1), as 16 bits, has digit d in front. */
#define THIRDS 21846, 7282, 2428, 810, 270 /* 2^16 / 3^(d + 1), rounded up */
#define TIMES_4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__

static void digits(int32_t *restrict out, const uint8_t *restrict bytes, size_t count) {
    static const uint16_t thirds[KSI_TERNARY_RUN] = {TIMES_4(TIMES_4(TIMES_4(THIRDS)))};
    for (size_t i = 0; i < count; i++) {
        const uint16_t fraction = (uint16_t)(bytes[i] * thirds[i]);
        out[i] = (fraction * 3 >> 16) - 1;
    }
}

static void add_message(int32_t *restrict values, const uint8_t *restrict k, size_t count,
                        uint32_t q) {
    const uint32_t zero = ksi_ct_barrier(0);
    for (size_t i = 0; i < count; i += 32) {
        const uint32_t bits = ksi_load32(k + i / 8);
        for (uint32_t bit = 0; bit < 32; bit++) {
            values[i + bit] += (int32_t)((zero - (bits >> bit & 1)) & q / 2);
        }
    }
}

/* ksi_compress with a smaller product: the estimate of x 2^bits / q is at most 1.07 too low. */
static void add_and_compress(uint32_t *restrict values, const int32_t *restrict addends,
                             size_t count, unsigned bits, uint32_t q) {
    /* Without the barrier, GCC multiplies all 64 bits of the quotient. */
    const uint32_t ratio = ksi_ct_barrier((uint32_t)((UINT64_C(1) << (bits + 31)) / q));
    for (size_t i = 0; i < count; i++) {
        const uint32_t x = ksi_mod_fold(values[i] + ksi_mod_lift(addends[i], q), q);
        const uint32_t estimate = (uint32_t)((uint64_t)(2 * x) * ratio >> 32);
        const uint32_t remainder = (x << bits) + q / 2 - estimate * q;
        values[i] = estimate + ((q - 1 - remainder) >> 31);
    }
}

static void expand(uint32_t *values, size_t count, unsigned bits, uint32_t q) {
    for (size_t i = 0; i < count; i++) {
        values[i] = ksi_expand(values[i], bits, q);
    }
}

static void decide(uint8_t *k, const uint32_t *b, const uint32_t *product, size_t count,
                   uint32_t q) {
    for (size_t i = 0; i < count; i += 32) {
        uint32_t bits = 0;
        for (uint32_t bit = 0; bit < 32; bit++) {
            const uint32_t d = ksi_mod_lift((int32_t)(b[i + bit] - product[i + bit]), q);
            bits |= ((q - 4 * d) & (4 * d - 3 * q)) >> 31 << bit; /* q < 4d < 3q */
        }
        ksi_store32(k + i / 8, bits);
    }
}

/* Neighbours in a transform are the values at all the roots of one power of psi, so their mean
 * keeps only the coefficients at multiples of `spacing`. q is 1 modulo that. */
INLINE void means(uint32_t *restrict out, const uint32_t *restrict in, size_t count,
                  uint32_t spacing, uint32_t q) {
    for (size_t i = 0; i < count; i++) {
        uint32_t sum = 0;
        for (size_t j = 0; j < spacing; j++) {
            sum += in[i * spacing + j];
        }
        out[i] = ksi_mod_fold((sum + (-sum & (spacing - 1)) * q) >> __builtin_ctz(spacing), q);
    }
}

static void decimate(const ksi_peks_params *params, uint32_t *out, const uint32_t *transform) {
    const uint32_t spacing = params->n / params->b_count;
    if (spacing == 1) {
        memcpy(out, transform, params->n * sizeof *out);
    } else if (spacing == 4) {
        means(out, transform, params->b_count, 4, params->q);
    } else {
        means(out, transform, params->b_count, 8, params->q);
    }
}

const ksi_peks_loops LOOPS = {count_rejected,   compact, digits, add_message,
                              add_and_compress, expand,  decide, decimate};
