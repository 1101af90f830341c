/* The sponge. An absorbing one is permuted as soon as its block fills; a squeezing one only when
 * more output is wanted. */
#include "core/bytes.h"
#include "core/keccak.h"
#include "core/memory.h"

/* Of stack, for each state. A permutation leaves a late round there, and rounds can be undone. */
#define SPILL_BYTES 640

void ksi_shake128_init(ksi_shake *shake) {
    *shake = (ksi_shake){.rate = KSI_SHAKE128_RATE};
}

void ksi_shake256_init(ksi_shake *shake) {
    *shake = (ksi_shake){.rate = KSI_SHAKE256_RATE};
}

void ksi_shake256_begin(ksi_shake *shake, const char *domain) {
    ksi_shake256_init(shake);
    ksi_shake_absorb(shake, domain, KSI_DOMAIN_BYTES);
}

/* Whole blocks for several sponges to take from `in` or give to `out`, from `offset` to `end`. */
typedef struct {
    const uint8_t *const *in;
    uint8_t *const *out;
    size_t offset, end;
} transfer;

/* Sponges `first` to `end`, whose states stay interleaved from one block to the next. */
static size_t advance_together(ksi_shake *shakes, size_t first, size_t end, size_t ways,
                               transfer t) {
    const size_t rate = shakes->rate;
    _Alignas(64) uint64_t states[KSI_KECCAK_MAX_WAYS * KSI_KECCAK_LANES];
    for (size_t s = 0; s < ways; s++) {
        for (size_t i = 0; i < KSI_KECCAK_LANES; i++) {
            states[ways * i + s] = shakes[ksi_min(first + s, end - 1)].state[i];
        }
    }
    ksi_keccak_permute_many(states, ways);
    for (; t.offset + rate <= t.end; t.offset += rate) {
        for (size_t s = first; s < end; s++) {
            uint64_t *lane = states + s - first;
            if (t.in) {
                const uint8_t *in = t.in[s] + t.offset;
                for (size_t i = 0; i < rate / 8; i++) {
                    lane[ways * i] ^= ksi_load64(in + 8 * i);
                }
            } else {
                uint8_t *out = t.out[s] + t.offset;
                for (size_t i = 0; i < rate / 8; i++) {
                    ksi_store64(out + 8 * i, lane[ways * i]);
                }
            }
        }
        ksi_keccak_permute_many(states, ways);
    }
    for (size_t s = first; s < end; s++) {
        for (size_t i = 0; i < KSI_KECCAK_LANES; i++) {
            shakes[s].state[i] = states[ways * i + s - first];
        }
        shakes[s].position = 0;
    }
    ksi_wipe(states, ways * sizeof shakes->state);
    ksi_wipe_stack(ways * SPILL_BYTES);
    return t.offset;
}

/* Begins the next block. Several sponges also pass the transfer's; returns the offset reached. */
static size_t advance(ksi_shake *shakes, size_t count, transfer t) {
    if (count == 1) {
        ksi_keccak_permute(shakes->state);
        ksi_wipe_stack(SPILL_BYTES);
        shakes->position = 0;
        return t.offset;
    }
    const size_t ways = ksi_keccak_ways(count);
    size_t reached = t.offset;
    for (size_t first = 0; first < count; first += ways) {
        reached = advance_together(shakes, first, ksi_min(first + ways, count), ways, t);
    }
    return reached;
}

static uint8_t *cursor(ksi_shake *shake) {
    return (uint8_t *)shake->state + shake->position;
}

static void mix_in(uint8_t *restrict block, const uint8_t *restrict in, size_t size) {
    for (size_t i = 0; i < size; i++) {
        block[i] ^= in[i];
    }
}

static void pad(ksi_shake *shake) {
    *cursor(shake) ^= 0x1f;
    ((uint8_t *)shake->state)[shake->rate - 1] ^= 0x80;
    shake->position = shake->rate;
    shake->squeezing = true;
}

void ksi_shake_absorb_many(ksi_shake *shakes, size_t count, const uint8_t *const *in, size_t size) {
    for (size_t done = 0; done < size;) {
        const size_t piece = ksi_min(size - done, shakes->rate - shakes->position);
        for (size_t s = 0; s < count; s++) {
            mix_in(cursor(&shakes[s]), in[s] + done, piece);
            shakes[s].position += piece;
        }
        done += piece;
        if (shakes->position == shakes->rate) {
            done = advance(shakes, count, (transfer){in, NULL, done, size});
        }
    }
}

void ksi_shake_squeeze_many(ksi_shake *shakes, size_t count, uint8_t *const *out, size_t size) {
    for (size_t s = 0; s < count; s++) {
        if (!shakes[s].squeezing) {
            pad(&shakes[s]);
        }
    }
    for (size_t done = 0; done < size;) {
        if (shakes->position == shakes->rate) {
            done = advance(shakes, count, (transfer){NULL, out, done, size - 1});
        }
        const size_t piece = ksi_min(size - done, shakes->rate - shakes->position);
        for (size_t s = 0; s < count; s++) {
            memcpy(out[s] + done, cursor(&shakes[s]), piece);
            shakes[s].position += piece;
        }
        done += piece;
    }
}

void ksi_shake_absorb(ksi_shake *shake, const void *in, size_t size) {
    ksi_shake_absorb_many(shake, 1, (const uint8_t *[]){in}, size);
}

void ksi_shake_squeeze(ksi_shake *shake, void *out, size_t size) {
    ksi_shake_squeeze_many(shake, 1, (uint8_t *[]){out}, size);
}

static void hash(size_t rate, uint8_t *out, size_t out_size, const uint8_t *in, size_t in_size) {
    ksi_shake shake = {.rate = rate};
    ksi_shake_absorb(&shake, in, in_size);
    ksi_shake_squeeze(&shake, out, out_size);
    ksi_wipe(&shake, sizeof shake);
}

void ksi_shake128(uint8_t *out, size_t out_size, const uint8_t *in, size_t in_size) {
    hash(KSI_SHAKE128_RATE, out, out_size, in, in_size);
}

void ksi_shake256(uint8_t *out, size_t out_size, const uint8_t *in, size_t in_size) {
    hash(KSI_SHAKE256_RATE, out, out_size, in, in_size);
}
