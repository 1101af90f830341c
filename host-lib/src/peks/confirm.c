#include "peks/confirm.h"

#include <sodium.h>

#include "core/bytes.h"

void ksi_confirm_start(ksi_confirmer *confirmer, const ksi_peks_rings *rings,
                       ksi_matches *matches) {
    confirmer->params = rings->params;
    confirmer->rings = rings;
    confirmer->matches = matches;
    confirmer->waiting = 0;
}

static void unpack_and_expand(uint32_t *out, const uint8_t *in, size_t count, unsigned bits,
                              uint32_t q) {
    ksi_unpack(out, in, count, bits);
    ksi_peks_best_loops()->expand(out, count, bits, q);
}

void ksi_confirm_load(ksi_confirmer *confirmer, const uint8_t *ciphertext, uint64_t number) {
    const ksi_peks_params *params = confirmer->params;
    confirmer->ciphertext = ciphertext;
    confirmer->number = number;
    unpack_and_expand(confirmer->a_transform, ciphertext, params->n, params->a_bits, params->q);
    unpack_and_expand(confirmer->b, ciphertext + ksi_peks_a_bytes(params), params->b_count,
                      params->b_bits, params->q);
    ksi_ntt_forward(confirmer->rings->whole, confirmer->a_transform);
}

static void decrypt(const ksi_confirmer *confirmer, const uint32_t *t_transform, uint8_t *k) {
    const ksi_peks_params *params = confirmer->params;
    _Alignas(64) uint32_t work[KSI_PEKS_MAX_N], product[KSI_PEKS_SETS_MAX_B_COUNT];
    ksi_peks_product_at_b(confirmer->rings, product, work, confirmer->a_transform, t_transform);
    ksi_peks_best_loops()->decide(k, confirmer->b, product, params->b_count, params->q);
}

ks_status ksi_confirm(ksi_confirmer *confirmer, const uint32_t *t_transform, uint32_t trapdoor) {
    const size_t slot = confirmer->waiting++;
    confirmer->decrypted[slot] =
        (ks_peks_match){.ciphertext = confirmer->number, .trapdoor = trapdoor};
    confirmer->packed_b[slot] = confirmer->ciphertext + ksi_peks_a_bytes(confirmer->params);
    decrypt(confirmer, t_transform, confirmer->decrypted[slot].k);
    return confirmer->waiting == KSI_HASH_WAYS ? ksi_confirm_flush(confirmer) : KS_OK;
}

ks_status ksi_confirm_flush(ksi_confirmer *confirmer) {
    const size_t count = confirmer->waiting;
    if (!count) {
        return KS_OK;
    }
    confirmer->waiting = 0;
    uint8_t computed[KSI_HASH_WAYS][KSI_PEKS_TAG_BYTES], *tags[KSI_HASH_WAYS];
    const uint8_t *ks[KSI_HASH_WAYS];
    for (size_t i = 0; i < KSI_HASH_WAYS; i++) {
        ks[i] = confirmer->decrypted[i].k;
        tags[i] = computed[i];
    }
    ksi_peks_h2(confirmer->params, ks, confirmer->packed_b, count, tags);

    ks_status status = KS_OK;
    for (size_t i = 0; i < count && status == KS_OK; i++) {
        const uint8_t *stored = confirmer->packed_b[i] + ksi_peks_b_bytes(confirmer->params);
        if (crypto_verify_32(computed[i], stored) == 0) {
            status = ksi_matches_add(confirmer->matches, &confirmer->decrypted[i]);
        }
    }
    return status;
}
