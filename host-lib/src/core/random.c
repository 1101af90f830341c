#include "core/random.h"

#include <sodium.h>
#include <string.h>

ks_status ksi_sodium_start(void) {
    return sodium_init() < 0 ? KS_ERR_RANDOM : KS_OK;
}

ks_status ksi_random(uint8_t *out, size_t size) {
    const ks_status status = ksi_sodium_start();
    if (status == KS_OK) {
        randombytes_buf(out, size);
    }
    return status;
}

ks_status ksi_seed(uint8_t out[KS_SEED_BYTES], const uint8_t *seed) {
    if (!seed) {
        return ksi_random(out, KS_SEED_BYTES);
    }
    memcpy(out, seed, KS_SEED_BYTES);
    return KS_OK;
}
