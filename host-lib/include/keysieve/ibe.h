/* NTRU-IBE: CCA-secure key encapsulation to an identity. See docs/ibe.md.
 *
 * It runs on the parameter sets of PEKS, with keys and hash domains of its own: no trapdoor
 * decrypts, and no identity key searches. Whoever holds the master key can decrypt everything.
 * Exported keys are whole files, which name their kind and set. */
#ifndef KEYSIEVE_IBE_H
#define KEYSIEVE_IBE_H

#include <keysieve/base.h>
#include <keysieve/spec/peks.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KS_IBE_SECRET_BYTES 32
#define KS_IBE_MAX_IDENTITY_BYTES 65535

typedef struct ks_ibe_master_key ks_ibe_master_key;
typedef struct ks_ibe_public_key ks_ibe_public_key;
typedef struct ks_ibe_identity_key ks_ibe_identity_key;

/* ---- The authority ---- */

/* Not constant-time: run it on a machine that nobody else is timing. */
KS_CHECKED ks_status ks_ibe_setup(ks_ibe_master_key **master, ks_peks_set set, const uint8_t *seed);

/* Borrowed: it lives as long as `master`. */
const ks_ibe_public_key *ks_ibe_master_key_public(const ks_ibe_master_key *master);

/* The key of an identity: the same one in every release. Identities are public, and are compared
 * byte for byte. One over KS_IBE_MAX_IDENTITY_BYTES is KS_ERR_LIMIT, here and below. */
KS_CHECKED ks_status ks_ibe_extract(ks_ibe_identity_key **key, const ks_ibe_master_key *master,
                                    const uint8_t *identity, size_t identity_size);

/* ---- Sender and recipient ---- */

size_t ks_ibe_ciphertext_size(const ks_ibe_public_key *key);

/* Makes a shared secret of KS_IBE_SECRET_BYTES, and the ciphertext that carries it. */
KS_CHECKED ks_status ks_ibe_encaps(const ks_ibe_public_key *key, const uint8_t *identity,
                                   size_t identity_size, const uint8_t *seed, uint8_t *ciphertext,
                                   size_t ciphertext_size, uint8_t *secret, size_t secret_size);

/* KS_ERR_DECRYPT, and a secret of zeros, if the ciphertext was altered or is for another identity
 * or authority. The time taken shows nothing more. */
KS_CHECKED ks_status ks_ibe_decaps(const ks_ibe_identity_key *key, const uint8_t *ciphertext,
                                   size_t ciphertext_size, uint8_t *secret, size_t secret_size);

/* Both are borrowed: they live as long as `key`. */
const ks_ibe_public_key *ks_ibe_identity_key_public(const ks_ibe_identity_key *key);
ks_bytes ks_ibe_identity_key_identity(const ks_ibe_identity_key *key);

/* ---- Storage: _export writes exactly _size bytes, and _import checks all of them ---- */

size_t ks_ibe_master_key_size(const ks_ibe_master_key *key);
KS_CHECKED ks_status ks_ibe_master_key_export(const ks_ibe_master_key *key, uint8_t *bytes,
                                              size_t size);
KS_CHECKED ks_status ks_ibe_master_key_import(ks_ibe_master_key **key, const uint8_t *bytes,
                                              size_t size);
void ks_ibe_master_key_free(ks_ibe_master_key *key);

size_t ks_ibe_public_key_size(const ks_ibe_public_key *key);
KS_CHECKED ks_status ks_ibe_public_key_export(const ks_ibe_public_key *key, uint8_t *bytes,
                                              size_t size);
KS_CHECKED ks_status ks_ibe_public_key_import(ks_ibe_public_key **key, const uint8_t *bytes,
                                              size_t size);
void ks_ibe_public_key_free(ks_ibe_public_key *key);

size_t ks_ibe_identity_key_size(const ks_ibe_identity_key *key);
KS_CHECKED ks_status ks_ibe_identity_key_export(const ks_ibe_identity_key *key, uint8_t *bytes,
                                                size_t size);
KS_CHECKED ks_status ks_ibe_identity_key_import(ks_ibe_identity_key **key, const uint8_t *bytes,
                                                size_t size);
void ks_ibe_identity_key_free(ks_ibe_identity_key *key);

#ifdef __cplusplus
}
#endif
#endif
