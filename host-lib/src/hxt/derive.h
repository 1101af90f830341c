#ifndef KSI_HXT_DERIVE_H
#define KSI_HXT_DERIVE_H

#include <keysieve/base.h>

/* SHAKE256 of a domain, 32 bytes of key and an input. */
void ksi_derive(void *out, size_t size, const char *domain, const uint8_t key[KS_SEED_BYTES],
                const void *input, size_t input_size);

/* The same from the caller's seed, or from a fresh one if that is NULL. */
KS_CHECKED ks_status ksi_derive_fresh(void *out, size_t size, const char *domain,
                                      const uint8_t *seed);

/* A uniform number below `bound`, from a uniform word. */
static inline uint64_t ksi_scale(uint64_t word, uint64_t bound) {
    return (uint64_t)((unsigned __int128)word * bound >> 64);
}

static inline void ksi_xor(uint8_t *restrict sum, const uint8_t *restrict term, size_t size) {
    for (size_t i = 0; i < size; i++) {
        sum[i] ^= term[i];
    }
}

#endif
