/* Memos: texts that an owner seals for itself. The construction is SIV: a keyed hash of the text
 * chooses a key for that text alone, so equal texts give equal memos and no nonce can repeat. */
#include "archive/keys.h"
#include "archive/seal.h"
#include "core/ct.h"
#include "core/keccak.h"
#include "core/memory.h"
#include "core/try.h"

#define SALT_BYTES (KS_ARCHIVE_MEMO_BYTES - KS_SEGMENT_SEAL_BYTES)

static void keyed_hash(uint8_t *out, size_t out_size, const char *domain,
                       const ks_archive_secret_key *key, const uint8_t *in, size_t in_size) {
    ksi_shake shake;
    ksi_shake256_begin(&shake, domain);
    ksi_shake_absorb(&shake, key->seed, sizeof key->seed);
    ksi_shake_absorb(&shake, in, in_size);
    ksi_shake_squeeze(&shake, out, out_size);
    ksi_wipe(&shake, sizeof shake);
}

static ks_status check(const ks_archive_secret_key *key, const uint8_t *text, size_t text_size,
                       const uint8_t *memo, size_t memo_size) {
    if (!key || !text || !memo) {
        return KS_ERR_ARGUMENT;
    }
    const bool fits =
        memo_size >= KS_ARCHIVE_MEMO_BYTES && memo_size - KS_ARCHIVE_MEMO_BYTES == text_size;
    return fits ? KS_OK : KS_ERR_LENGTH;
}

ks_status ks_archive_memo_seal(const ks_archive_secret_key *key, const uint8_t *text,
                               size_t text_size, uint8_t *memo, size_t memo_size) {
    KSI_TRY(check(key, text, text_size, memo, memo_size));
    uint8_t memo_key[KSI_ARCHIVE_KEY_BYTES];
    keyed_hash(memo, SALT_BYTES, KSI_ARCHIVE_DOMAIN_MEMO_SALT, key, text, text_size);
    keyed_hash(memo_key, sizeof memo_key, KSI_ARCHIVE_DOMAIN_MEMO_KEY, key, memo, SALT_BYTES);
    ksi_aead_seal(memo + SALT_BYTES, text, text_size, memo_key);
    ksi_wipe(memo_key, sizeof memo_key);
    return KS_OK;
}

ks_status ks_archive_memo_open(const ks_archive_secret_key *key, const uint8_t *memo,
                               size_t memo_size, uint8_t *text, size_t text_size) {
    KSI_TRY(check(key, text, text_size, memo, memo_size));
    uint8_t memo_key[KSI_ARCHIVE_KEY_BYTES];
    keyed_hash(memo_key, sizeof memo_key, KSI_ARCHIVE_DOMAIN_MEMO_KEY, key, memo, SALT_BYTES);
    const bool opened = ksi_aead_open(text, memo + SALT_BYTES, text_size, memo_key);
    ksi_wipe(memo_key, sizeof memo_key);
    return opened ? KS_OK : KS_ERR_DECRYPT;
}
