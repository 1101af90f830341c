#include "hxt/secrets.h"

#include <sodium.h>

#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/try.h"
#include "hxt/derive.h"

#define WIDE_BYTES crypto_core_ristretto255_NONREDUCEDSCALARBYTES
#define RECORD_MASK_INPUT (UINT64_C(1) << 32) /* beyond the inputs of ksi_hxt_scalar */

ks_status ks_hxt_key_generate(ks_hxt_key **key, const uint8_t *seed) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    *key = NULL;
    ks_hxt_key *made = ksi_secret_allocate(sizeof *made);
    const ks_status status = made ? ksi_seed(made->master, seed) : KS_ERR_MEMORY;
    if (status == KS_OK) {
        ksi_derive(made->id, sizeof made->id, KSI_HXT_DOMAIN_KEY_ID, made->master, "", 0);
        KSI_DECLASSIFY(made->id, sizeof made->id); /* it is in every index */
        *key = made;
    } else {
        ks_hxt_key_free(made);
    }
    return status;
}

ks_status ks_hxt_key_save(const ks_hxt_key *key, ks_buffer *file) {
    if (ksi_buffer_clear(file) != KS_OK || !key) {
        return KS_ERR_ARGUMENT;
    }
    ksi_file_header header = {KSI_FILES_KIND_HXT_KEY, .count = 1};
    memcpy(header.key_id, key->id, sizeof key->id);
    KSI_TRY(ksi_message_new(file, &header, sizeof key->master));
    memcpy(ksi_message_body(file), key->master, sizeof key->master);
    return ksi_message_finish(file, KS_OK);
}

ks_status ks_hxt_key_load(ks_hxt_key **key, const uint8_t *file, size_t size) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    *key = NULL;
    ksi_file_header header;
    ks_bytes master;
    KSI_TRY(ksi_message_open(&header, &master, KSI_FILES_KIND_HXT_KEY, file, size));
    if (header.set || header.count != 1 || master.size != KS_SEED_BYTES) {
        return KS_ERR_MALFORMED;
    }
    KSI_TRY(ks_hxt_key_generate(key, master.data));
    if (memcmp((*key)->id, header.key_id, KS_KEY_ID_BYTES) != 0) {
        ks_hxt_key_free(*key);
        *key = NULL;
        return KS_ERR_BAD_KEY;
    }
    return KS_OK;
}

void ks_hxt_key_free(ks_hxt_key *key) {
    ksi_secret_free(key);
}

void ksi_hxt_secrets_derive(ksi_hxt_secrets *secrets, const ks_hxt_key *key,
                            const uint8_t id[KS_KEY_ID_BYTES]) {
    ksi_derive(&secrets->keys, sizeof secrets->keys, KSI_HXT_DOMAIN_INDEX, key->master, id,
               KS_KEY_ID_BYTES);
    ksi_aes_init(&secrets->xind, secrets->keys.xind);
    ksi_aes_init(&secrets->shve, secrets->keys.shve);
}

void ksi_hxt_descriptor_tag(const ksi_hxt_secrets *secrets, uint8_t *tag, const uint8_t *head) {
    ksi_derive(tag, KSI_HXT_DESCRIPTOR_TAG_BYTES, KSI_HXT_DOMAIN_DESCRIPTOR,
               secrets->keys.descriptor, head,
               KSI_MESSAGE_PREFIX_BYTES + KSI_HXT_DESCRIPTOR_TAG_OFFSET);
}

ksi_hxt_hash ksi_hxt_hash_word(const ksi_hxt_secrets *secrets, ks_bytes word) {
    ksi_hxt_hash hash;
    crypto_generichash((uint8_t *)&hash, sizeof hash, word.data, word.size, secrets->keys.word_hash,
                       sizeof secrets->keys.word_hash);
    /* The owner sorts and looks up by it. That shows which words are equal, and nothing of a key.
     */
    KSI_DECLASSIFY(&hash, sizeof hash);
    return hash;
}

int ksi_hxt_compare_hashes(const void *x, const void *y) {
    const ksi_hxt_hash *a = x, *b = y;
    if (a->high != b->high) {
        return a->high < b->high ? -1 : 1;
    }
    return (a->low > b->low) - (a->low < b->low);
}

void ksi_hxt_stag(const ksi_hxt_secrets *secrets, uint8_t *stag, ksi_hxt_hash hash,
                  uint64_t attempt) {
    const uint64_t input[] = {hash.high, hash.low, attempt};
    ksi_derive(stag, KSI_AES_KEY_BYTES, KSI_HXT_DOMAIN_STAG, secrets->keys.word, input,
               sizeof input);
}

void ksi_hxt_word_derive(const ksi_hxt_secrets *secrets, ksi_hxt_word *word, ksi_hxt_hash hash,
                         uint64_t attempt) {
    struct {
        uint8_t list[KSI_AES_KEY_BYTES], hxt[WIDE_BYTES], oxt[WIDE_BYTES];
    } drawn;
    ksi_hxt_stag(secrets, word->stag, hash, attempt);
    ksi_derive(&drawn, sizeof drawn, KSI_HXT_DOMAIN_WORD, secrets->keys.word, &hash, sizeof hash);
    ksi_aes_init(&word->list, drawn.list);
    crypto_core_ristretto255_scalar_reduce(word->hxt_power, drawn.hxt);
    crypto_core_ristretto255_scalar_reduce(word->oxt_power, drawn.oxt);
    ksi_wipe(&drawn, sizeof drawn);
}

void ksi_hxt_scalar(const ksi_aes *key, ksi_scalar out, uint32_t input) {
    uint8_t wide[WIDE_BYTES];
    ksi_aes_prf(key, wide, input, sizeof wide / KSI_AES_BLOCK_BYTES);
    crypto_core_ristretto255_scalar_reduce(out, wide);
    ksi_wipe(wide, sizeof wide);
}

uint32_t ksi_hxt_mask_record(const ksi_hxt_word *word, uint32_t place, uint32_t record) {
    uint8_t pad[KSI_AES_BLOCK_BYTES];
    ksi_aes_prf(&word->list, pad, RECORD_MASK_INPUT + place, 1);
    return record ^ ksi_load32(pad);
}

ks_status ksi_hxt_raise(uint8_t *point, const ksi_scalar x, const ksi_scalar y) {
    ksi_scalar power;
    crypto_core_ristretto255_scalar_mul(power, x, y);
    int is_zero = crypto_scalarmult_ristretto255_base(point, power);
    ksi_wipe(power, sizeof power);
    KSI_DECLASSIFY(&is_zero, sizeof is_zero); /* once in 2^251 */
    return is_zero ? KS_ERR_BAD_KEY : KS_OK;
}

void ksi_hxt_seal(const uint8_t *key, uint32_t number, uint8_t *out, const uint8_t *in,
                  size_t size) {
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {0};
    ksi_store32(nonce, number);
    crypto_aead_chacha20poly1305_ietf_encrypt(out, NULL, in, size, NULL, 0, NULL, nonce, key);
}

ks_status ksi_hxt_unseal(const uint8_t *key, uint32_t number, uint8_t *out, const uint8_t *in,
                         size_t size) {
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {0};
    ksi_store32(nonce, number);
    int forged =
        crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, in, size, NULL, 0, nonce, key);
    KSI_DECLASSIFY(&forged, sizeof forged); /* the caller is told */
    return forged ? KS_ERR_DECRYPT : KS_OK;
}
