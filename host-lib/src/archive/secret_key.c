/* The secret key. Its file holds a seed and the PEKS key, sealed under the passphrase. */
#include <keysieve/rlizard.h>
#include <sodium.h>
#include <stdlib.h>

#include "archive/keys.h"
#include "archive/seal.h"
#include "core/bytes.h"
#include "core/ct.h"
#include "core/keccak.h"
#include "core/memory.h"
#include "core/random.h"

#define LOCK_OFFSET KSI_ARCHIVE_KEY_PREFIX_BYTES
#define SEALED_OFFSET (LOCK_OFFSET + KSI_ARCHIVE_LOCK_BYTES)

_Static_assert(KSI_ARCHIVE_LOCK_SALT_BYTES == crypto_pwhash_argon2id_SALTBYTES, "Argon2's salt");

static size_t body_bytes(ks_peks_set set) {
    return KSI_ARCHIVE_KEY_BYTES + ks_peks_secret_key_bytes(set);
}

size_t ks_archive_secret_key_bytes(ks_peks_set set) {
    const size_t framing = SEALED_OFFSET + KS_SEGMENT_SEAL_BYTES + KSI_ARCHIVE_CHECKSUM_BYTES;
    return ks_peks_secret_key_bytes(set) ? framing + body_bytes(set) : 0;
}

/* Fills in all that follows from the seed and the PEKS key. */
static ks_status derive(ks_archive_secret_key *key, const ks_archive_key_options *options) {
    uint8_t rlizard_seed[KS_SEED_BYTES], sender_secret[KSI_ARCHIVE_KEY_BYTES];
    ksi_shake shake;
    ksi_shake256_begin(&shake, KSI_ARCHIVE_DOMAIN_SEEDS);
    ksi_shake_absorb(&shake, key->seed, sizeof key->seed);
    ksi_shake_squeeze(&shake, key->x25519, sizeof key->x25519);
    ksi_shake_squeeze(&shake, rlizard_seed, sizeof rlizard_seed);
    ksi_shake_squeeze(&shake, sender_secret, sizeof sender_secret);

    uint8_t sealing[KSI_ARCHIVE_SEALING_KEY_BYTES];
    const size_t peks_size = ks_peks_public_key_bytes(options->set);
    uint8_t *peks = malloc(peks_size);
    ks_status status = KS_ERR_MEMORY;
    if (peks) {
        status = ks_peks_public_key_export(ks_peks_secret_key_public(key->peks), peks, peks_size);
    }
    if (status == KS_OK) {
        status = ks_rlizard_keygen(
            KSI_ARCHIVE_KEM_SET, rlizard_seed, sealing + KSI_ARCHIVE_SEALING_KEY_RLIZARD_OFFSET,
            KSI_ARCHIVE_SEALING_KEY_RLIZARD_BYTES, key->rlizard, key->rlizard_size);
    }
    if (status == KS_OK) {
        crypto_scalarmult_base(sealing + KSI_ARCHIVE_SEALING_KEY_X25519_OFFSET, key->x25519);
        KSI_DECLASSIFY(sealing, sizeof sealing); /* the public key */
        status = ksi_archive_public_key_new(&key->public_key, options, sealing, peks,
                                            options->keyed ? sender_secret : NULL);
    }
    free(peks);
    ksi_wipe(&shake, sizeof shake);
    ksi_wipe(rlizard_seed, sizeof rlizard_seed);
    ksi_wipe(sender_secret, sizeof sender_secret);
    return status;
}

/* From a file's body, or afresh if that is NULL. */
static ks_status create(ks_archive_secret_key **key, const ks_archive_key_options *options,
                        const uint8_t *body) {
    ks_rlizard_info kem;
    ks_status status = ks_rlizard_describe(KSI_ARCHIVE_KEM_SET, &kem);
    if (status != KS_OK) {
        return status;
    }
    ks_archive_secret_key *made = ksi_secret_allocate(sizeof *made + kem.secret_key_bytes);
    if (!made) {
        return KS_ERR_MEMORY;
    }
    made->rlizard_size = kem.secret_key_bytes;
    status = ksi_seed(made->seed, body);
    if (status == KS_OK) {
        status = body ? ks_peks_secret_key_import(&made->peks, options->set,
                                                  body + KSI_ARCHIVE_KEY_BYTES,
                                                  ks_peks_secret_key_bytes(options->set))
                      : ks_peks_keygen(&made->peks, options->set, NULL);
    }
    if (status == KS_OK) {
        status = derive(made, options);
    }
    if (status != KS_OK) {
        ks_archive_secret_key_free(made);
        return status;
    }
    *key = made;
    return KS_OK;
}

ks_status ks_archive_keygen(ks_archive_secret_key **key, const ks_archive_key_options *options) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    *key = NULL;
    return options && ksi_archive_options_valid(options) ? create(key, options, NULL)
                                                         : KS_ERR_ARGUMENT;
}

/* Without a passphrase the salt stands in for its hash, so that one code path serves both. */
static ks_status file_key(uint8_t out[KSI_ARCHIVE_KEY_BYTES], const uint8_t *lock,
                          ks_bytes passphrase) {
    const uint64_t passes = KSI_GET(lock, KSI_ARCHIVE_LOCK_PASSES);
    const uint64_t kib = KSI_GET(lock, KSI_ARCHIVE_LOCK_KIB);
    const uint8_t *salt = lock + KSI_ARCHIVE_LOCK_SALT_OFFSET;
    if (!passes) {
        memset(out, 0, KSI_ARCHIVE_KEY_BYTES);
        memcpy(out, salt, KSI_ARCHIVE_LOCK_SALT_BYTES);
        return KS_OK;
    }
    if (passes > KSI_ARCHIVE_MAX_ARGON2_PASSES || kib > KSI_ARCHIVE_MAX_ARGON2_KIB ||
        kib << 10 < crypto_pwhash_argon2id_MEMLIMIT_MIN) {
        return KS_ERR_LIMIT;
    }
    if (!passphrase.size) {
        return KS_ERR_PASSPHRASE;
    }
    return crypto_pwhash(out, KSI_ARCHIVE_KEY_BYTES, (const char *)passphrase.data, passphrase.size,
                         salt, passes, kib << 10, crypto_pwhash_ALG_ARGON2ID13)
               ? KS_ERR_MEMORY
               : KS_OK;
}

ks_status ks_archive_secret_key_import(ks_archive_secret_key **key, const uint8_t *bytes,
                                       size_t size, const uint8_t *passphrase,
                                       size_t passphrase_size) {
    if (!key || (!passphrase && passphrase_size)) {
        return KS_ERR_ARGUMENT;
    }
    *key = NULL;
    ks_archive_key_options options;
    ks_status status = ksi_archive_key_file_check(&options, KSI_FILES_KIND_ARCHIVE_SECRET_KEY,
                                                  ks_archive_secret_key_bytes, bytes, size);
    if (status != KS_OK) {
        return status;
    }
    const size_t body_size = body_bytes(options.set);
    uint8_t *body = ksi_secret_allocate(body_size);
    uint8_t unlock[KSI_ARCHIVE_KEY_BYTES];
    status = body ? file_key(unlock, bytes + LOCK_OFFSET, (ks_bytes){passphrase, passphrase_size})
                  : KS_ERR_MEMORY;
    if (status == KS_OK && !ksi_aead_open(body, bytes + SEALED_OFFSET, body_size, unlock)) {
        const bool locked = KSI_GET(bytes + LOCK_OFFSET, KSI_ARCHIVE_LOCK_PASSES);
        status = locked ? KS_ERR_PASSPHRASE : KS_ERR_BAD_KEY;
    }
    if (status == KS_OK) {
        status = create(key, &options, body);
    }
    if (status == KS_OK && !ksi_archive_key_file_names(bytes, (*key)->public_key)) {
        ks_archive_secret_key_free(*key);
        *key = NULL;
        status = KS_ERR_BAD_KEY;
    }
    ksi_wipe(unlock, sizeof unlock);
    ksi_secret_free(body);
    return status;
}

ks_status ks_archive_secret_key_export(const ks_archive_secret_key *key, const uint8_t *passphrase,
                                       size_t passphrase_size, uint8_t *bytes, size_t size) {
    if (!key || (!passphrase && passphrase_size)) {
        return KS_ERR_ARGUMENT;
    }
    const ks_peks_set set = key->public_key->options.set;
    if (!ksi_holds(bytes, size, 1, ks_archive_secret_key_bytes(set))) {
        return KS_ERR_LENGTH;
    }
    uint8_t *lock = bytes + LOCK_OFFSET, *body = bytes + SEALED_OFFSET;
    uint8_t unlock[KSI_ARCHIVE_KEY_BYTES];
    KSI_PUT(lock, KSI_ARCHIVE_LOCK_PASSES, passphrase_size ? KSI_ARCHIVE_ARGON2_PASSES : 0);
    KSI_PUT(lock, KSI_ARCHIVE_LOCK_KIB, passphrase_size ? KSI_ARCHIVE_ARGON2_KIB : 0);
    ks_status status = ksi_random(lock + KSI_ARCHIVE_LOCK_SALT_OFFSET, KSI_ARCHIVE_LOCK_SALT_BYTES);
    if (status == KS_OK) {
        status = file_key(unlock, lock, (ks_bytes){passphrase, passphrase_size});
    }
    if (status == KS_OK) {
        status = ks_peks_secret_key_export(key->peks, body + KSI_ARCHIVE_KEY_BYTES,
                                           ks_peks_secret_key_bytes(set));
    }
    if (status == KS_OK) {
        memcpy(body, key->seed, sizeof key->seed);
        ksi_aead_seal(body, body, body_bytes(set), unlock);
        ksi_archive_key_file_begin(bytes, KSI_FILES_KIND_ARCHIVE_SECRET_KEY, key->public_key);
        ksi_archive_key_file_end(bytes, size);
    }
    ksi_wipe(unlock, sizeof unlock);
    return status;
}

const ks_archive_public_key *ks_archive_secret_key_public(const ks_archive_secret_key *key) {
    return key->public_key;
}

void ks_archive_secret_key_free(ks_archive_secret_key *key) {
    if (key) {
        ks_archive_public_key_free(key->public_key);
        ks_peks_secret_key_free(key->peks);
        ksi_secret_free(key);
    }
}
