#include "hxt/derive.h"

#include "core/keccak.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/try.h"

void ksi_derive(void *out, size_t size, const char *domain, const uint8_t key[KS_SEED_BYTES],
                const void *input, size_t input_size) {
    ksi_shake hash;
    ksi_shake256_begin(&hash, domain);
    ksi_shake_absorb(&hash, key, KS_SEED_BYTES);
    ksi_shake_absorb(&hash, input, input_size);
    ksi_shake_squeeze(&hash, out, size);
    ksi_wipe(&hash, sizeof hash);
}

ks_status ksi_derive_fresh(void *out, size_t size, const char *domain, const uint8_t *seed) {
    uint8_t coins[KS_SEED_BYTES];
    KSI_TRY(ksi_seed(coins, seed));
    ksi_derive(out, size, domain, coins, "", 0);
    ksi_wipe(coins, sizeof coins);
    return KS_OK;
}
