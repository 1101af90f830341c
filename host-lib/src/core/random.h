#ifndef KSI_CORE_RANDOM_H
#define KSI_CORE_RANDOM_H

#include <keysieve/base.h>

/* Starts libsodium. Call it before any other function of that library; repeats are cheap. */
KS_CHECKED ks_status ksi_sodium_start(void);

/* The system's randomness. */
KS_CHECKED ks_status ksi_random(uint8_t *out, size_t size);

/* A copy of the caller's seed, or a fresh one if that is NULL. */
KS_CHECKED ks_status ksi_seed(uint8_t out[KS_SEED_BYTES], const uint8_t *seed);

#endif
