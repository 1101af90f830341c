#include "peks/confirm.h"

#include <sodium.h>

#include "core/bytes.h"
#include "peks/rounding.h"

void ksi_confirm_start(ksi_confirmer *confirmer, const ksi_peks_params *params, const ksi_ntt *ntt,
                       ksi_matches *matches) {
    confirmer->params = params;
    confirmer->ntt = ntt;
    confirmer->matches = matches;
    confirmer->waiting = 0;
}

static void unpack_and_expand(uint32_t *out, const uint8_t *in, size_t count, unsigned bits,
                              uint32_t q) {
    ksi_unpack(out, in, count, bits);
    for (size_t i = 0; i < count; i++) {
        out[i] = ksi_expand(out[i], bits, q);
    }
}

void ksi_confirm_load(ksi_confirmer *confirmer, const uint8_t *ciphertext, uint64_t number) {
    const ksi_peks_params *params = confirmer->params;
    confirmer->ciphertext = ciphertext;
    confirmer->number = number;
    unpack_and_expand(confirmer->a_transform, ciphertext, params->n, params->a_bits, params->q);
    unpack_and_expand(confirmer->b, ciphertext + ksi_peks_a_bytes(params), params->b_count,
                      params->b_bits, params->q);
    ksi_ntt_forward(confirmer->ntt, confirmer->a_transform);
}

/* Bit j of k is whether B_j - (A*t)_(j m) is nearer to q/2 than to 0. */
static void decrypt(const ksi_confirmer *confirmer, const uint32_t *t_transform, uint8_t *k) {
    const size_t count = confirmer->params->b_count, spacing = confirmer->params->n / count;
    const uint32_t q = confirmer->params->q;
    _Alignas(64) uint32_t product[KSI_PEKS_MAX_N];
    ksi_ntt_multiply(confirmer->ntt, product, confirmer->a_transform, t_transform);
    ksi_ntt_inverse(confirmer->ntt, product);

    uint8_t bits[KSI_PEKS_SETS_MAX_B_COUNT] = {0};
    for (size_t j = 0; j < count; j++) {
        const uint32_t d = ksi_mod_lift((int32_t)(confirmer->b[j] - product[j * spacing]), q);
        bits[j] = (uint8_t)(((q - 4 * d) & (4 * d - 3 * q)) >> 31); /* q < 4d < 3q */
    }
    for (size_t j = 0; j < count; j += 8) { /* the product gathers bit 0 of each byte at the top */
        k[j / 8] = (uint8_t)(ksi_load64(bits + j) * UINT64_C(0x0102040810204080) >> 56);
    }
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
