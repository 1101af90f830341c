/* SHAKE128 and SHAKE256 (FIPS 202), one at a time or up to eight side by side. */
#ifndef KSI_CORE_KECCAK_H
#define KSI_CORE_KECCAK_H

#include <keysieve/base.h>
#include <stdbool.h>

#define KSI_KECCAK_LANES 25
#define KSI_KECCAK_MAX_WAYS 8
#define KSI_SHAKE128_RATE 168
#define KSI_SHAKE256_RATE 136
#define KSI_DOMAIN_BYTES 8

/* Keccak-f[1600]. */
void ksi_keccak_permute(uint64_t state[KSI_KECCAK_LANES]);

/* How many states to permute side by side when there are `count`: 4, or 8 on AVX-512. Lane i of
 * state s is then at [ways * i + s]. */
size_t ksi_keccak_ways(size_t count);
void ksi_keccak_permute_many(uint64_t *states, size_t ways);

/* Absorb, then squeeze, each in pieces of any size. May be copied; wipe it if it saw a secret. */
typedef struct ksi_shake {
    uint64_t state[KSI_KECCAK_LANES];
    size_t rate;
    size_t position;
    bool squeezing;
} ksi_shake;

void ksi_shake128_init(ksi_shake *shake);
void ksi_shake256_init(ksi_shake *shake);
/* SHAKE256 that has absorbed KSI_DOMAIN_BYTES of `domain`. */
void ksi_shake256_begin(ksi_shake *shake, const char *domain);
void ksi_shake_absorb(ksi_shake *shake, const void *in, size_t size);
void ksi_shake_squeeze(ksi_shake *shake, void *out, size_t size);

/* In one call, leaving nothing on the stack. */
void ksi_shake128(uint8_t *out, size_t out_size, const uint8_t *in, size_t in_size);
void ksi_shake256(uint8_t *out, size_t out_size, const uint8_t *in, size_t in_size);

/* These do to `count` sponges (1 to KSI_KECCAK_MAX_WAYS) what the single calls do, with the
 * permutations side by side. The sponges share a rate. To absorb they must stand at one position;
 * to squeeze they may also all be still absorbing, at any positions. Afterwards each can go on
 * alone. */
void ksi_shake_absorb_many(ksi_shake *shakes, size_t count, const uint8_t *const *in, size_t size);
void ksi_shake_squeeze_many(ksi_shake *shakes, size_t count, uint8_t *const *out, size_t size);

#endif
