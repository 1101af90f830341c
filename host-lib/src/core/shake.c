/* The sponge. An absorbing one is permuted as soon as its block fills; a squeezing one only when
 * more output is wanted. */
#include "core/bytes.h"
#include "core/keccak.h"
#include "core/memory.h"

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

static void next_block(ksi_shake *shakes, size_t count) {
    if (count == 1) {
        ksi_keccak_permute(shakes->state);
        shakes->position = 0;
        return;
    }
    _Alignas(32) uint64_t states[4 * KSI_KECCAK_LANES];
    for (size_t i = 0; i < KSI_KECCAK_LANES; i++) {
        for (size_t s = 0; s < 4; s++) {
            states[4 * i + s] = shakes[ksi_min(s, count - 1)].state[i];
        }
    }
    ksi_keccak_permute4(states);
    for (size_t s = 0; s < count; s++) {
        for (size_t i = 0; i < KSI_KECCAK_LANES; i++) {
            shakes[s].state[i] = states[4 * i + s];
        }
        shakes[s].position = 0;
    }
    ksi_wipe(states, sizeof states);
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

void ksi_shake_absorb4(ksi_shake *shakes, size_t count, const uint8_t *const *in, size_t size) {
    for (size_t done = 0; done < size;) {
        const size_t piece = ksi_min(size - done, shakes->rate - shakes->position);
        for (size_t s = 0; s < count; s++) {
            mix_in(cursor(&shakes[s]), in[s] + done, piece);
            shakes[s].position += piece;
        }
        done += piece;
        if (shakes->position == shakes->rate) {
            next_block(shakes, count);
        }
    }
}

void ksi_shake_squeeze4(ksi_shake *shakes, size_t count, uint8_t *const *out, size_t size) {
    for (size_t s = 0; s < count; s++) {
        if (!shakes[s].squeezing) {
            pad(&shakes[s]);
        }
    }
    for (size_t done = 0; done < size;) {
        if (shakes->position == shakes->rate) {
            next_block(shakes, count);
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
    ksi_shake_absorb4(shake, 1, (const uint8_t *[]){in}, size);
}

void ksi_shake_squeeze(ksi_shake *shake, void *out, size_t size) {
    ksi_shake_squeeze4(shake, 1, (uint8_t *[]){out}, size);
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
