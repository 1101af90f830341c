#include "peks/hash.h"

#include "core/ct.h"
#include "core/memory.h"

/* While samples are compacted, the bits above each say how far down it must move. */
#define DISTANCE_SHIFT 27
_Static_assert(KSI_PEKS_SETS_MAX_Q_BITS <= DISTANCE_SHIFT, "no room for the distance");
_Static_assert(KSI_HASH_SLACK == 1 << (32 - DISTANCE_SHIFT), "the distance must span the slack");

static uint32_t low_bits(const ksi_peks_params *params, uint32_t word) {
    return word & ((UINT32_C(1) << params->q_bits) - 1);
}

static uint32_t count_rejected(const ksi_peks_params *params, const uint32_t *words, size_t size) {
    uint32_t rejected = 0;
    for (size_t i = 0; i < size; i++) {
        rejected += (params->q - 1 - low_bits(params, words[i])) >> 31;
    }
    return rejected;
}

/* Moves the samples whose distance has this bit set, leaving zeros. Taken from the lowest bit up,
 * no move lands on another sample. */
static inline void move_down(uint32_t *words, size_t size, unsigned bit) {
    const unsigned to_sign = 31 - DISTANCE_SHIFT - bit;
    for (size_t i = 0; i < size; i++) {
        const uint32_t here = words[i], above = words[i + (1U << bit)];
        const uint32_t leaves = (uint32_t)((int32_t)(here << to_sign) >> 31);
        const uint32_t arrives = (uint32_t)((int32_t)(above << to_sign) >> 31);
        words[i] = (here & ~leaves) | (above & arrives);
    }
}

static void compact_in_constant_time(const ksi_peks_params *params, uint32_t *words, size_t size) {
    const ksi_peks_params set = *params; /* a copy that the stores cannot alias */
    uint32_t distance = 0;
    for (size_t i = 0; i < size; i++) {
        const uint32_t value = low_bits(&set, words[i]);
        const uint32_t rejected = ksi_ct_barrier((uint32_t)((int32_t)(set.q - 1 - value) >> 31));
        words[i] = (value | distance << DISTANCE_SHIFT) & ~rejected;
        distance -= rejected;
    }
    for (size_t i = 0; i < KSI_HASH_SLACK; i++) {
        words[size + i] = 0;
    }
#pragma GCC unroll 5
    for (unsigned bit = 0; bit < 32 - DISTANCE_SHIFT; bit++) {
        move_down(words, size, bit);
    }
    for (size_t i = 0; i < set.n; i++) {
        words[i] = low_bits(&set, words[i]);
    }
}

static void compact_and_top_up(const ksi_peks_params *params, ksi_shake *shake, uint32_t *words,
                               size_t size) {
    for (size_t kept = 0, read = 0; kept < params->n; read++) {
        uint32_t word;
        if (read < size) {
            word = words[read];
        } else {
            ksi_shake_squeeze(shake, &word, sizeof word);
        }
        if (low_bits(params, word) < params->q) {
            words[kept++] = low_bits(params, word);
        }
    }
}

void ksi_hash_to_ring(const ksi_peks_params *params, ksi_shake *shakes, size_t count,
                      ksi_hashed *out) {
    const size_t size = params->n + KSI_HASH_SLACK;
    uint8_t *streams[KSI_HASH_WAYS] = {0};
    for (size_t s = 0; s < count; s++) {
        streams[s] = (uint8_t *)out[s].values;
    }
    ksi_shake_squeeze4(shakes, count, streams, size * sizeof(uint32_t));
    for (size_t s = 0; s < count; s++) {
        bool enough = count_rejected(params, out[s].values, size) < KSI_HASH_SLACK;
        KSI_DECLASSIFY(&enough, sizeof enough); /* all but always true */
        if (enough) {
            compact_in_constant_time(params, out[s].values, size);
        } else {
            compact_and_top_up(params, &shakes[s], out[s].values, size);
        }
    }
}

void ksi_peks_h1(const ksi_peks_params *params, const uint8_t *key_id, const ks_bytes *words,
                 size_t count, ksi_hashed *out) {
    ksi_shake shakes[KSI_HASH_WAYS];
    for (size_t s = 0; s < count; s++) {
        ksi_shake256_begin(&shakes[s], KSI_PEKS_DOMAIN_H1);
        ksi_shake_absorb(&shakes[s], key_id, KS_KEY_ID_BYTES);
        ksi_shake_absorb(&shakes[s], words[s].data, words[s].size);
    }
    ksi_hash_to_ring(params, shakes, count, out);
    ksi_wipe(shakes, sizeof shakes);
}

void ksi_peks_h2(const ksi_peks_params *params, const uint8_t *const *ks, const uint8_t *const *bs,
                 size_t count, uint8_t *const *tags) {
    ksi_shake shakes[KSI_HASH_WAYS];
    for (size_t s = 0; s < count; s++) {
        ksi_shake256_begin(&shakes[s], KSI_PEKS_DOMAIN_H2);
    }
    ksi_shake_absorb4(shakes, count, ks, params->b_count / 8);
    ksi_shake_absorb4(shakes, count, bs, ksi_peks_b_bytes(params));
    ksi_shake_squeeze4(shakes, count, tags, KSI_PEKS_TAG_BYTES);
    ksi_wipe(shakes, sizeof shakes);
}
