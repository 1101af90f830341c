/* Efficiently searchable encryption: deterministic NTRU encryption with tags. See docs/ese.md.
 *
 * SAFE ONLY FOR UNGUESSABLE VALUES, such as random tokens. Anyone with the public key can confirm
 * a guess, and equal values have equal ciphertexts. For words, names and addresses, use PEKS.
 *
 * It runs on the parameter sets of PEKS, with keys and hash domains of its own. Exported keys are
 * whole files, which name their kind and set. An output may not overlap an input. */
#ifndef KEYSIEVE_ESE_H
#define KEYSIEVE_ESE_H

#include <keysieve/base.h>
#include <keysieve/spec/peks.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KS_ESE_TAG_BYTES 32
#define KS_ESE_TAG_BITS 256

typedef struct ks_ese_secret_key ks_ese_secret_key;
typedef struct ks_ese_public_key ks_ese_public_key;
typedef struct ks_ese_index ks_ese_index;

KS_CHECKED ks_status ks_ese_keygen(ks_ese_secret_key **key, ks_peks_set set, const uint8_t *seed);

/* Borrowed: it lives as long as `key`. */
const ks_ese_public_key *ks_ese_secret_key_public(const ks_ese_secret_key *key);

/* ---- Values: time depends on their lengths alone ---- */

/* A ciphertext is this many bytes longer than its value. */
size_t ks_ese_overhead(const ks_ese_public_key *key);

KS_CHECKED ks_status ks_ese_encrypt(const ks_ese_public_key *key, const uint8_t *value,
                                    size_t value_size, uint8_t *ciphertext, size_t ciphertext_size);

/* KS_ERR_DECRYPT, and a value of zeros, for anything that ks_ese_encrypt did not make under this
 * key. */
KS_CHECKED ks_status ks_ese_decrypt(const ks_ese_secret_key *key, const uint8_t *ciphertext,
                                    size_t ciphertext_size, uint8_t *value, size_t value_size);

/* ---- Search: no key is needed ---- */

/* The first `bits` (1 to KS_ESE_TAG_BITS) of a ciphertext's tag, most significant first, in
 * (bits + 7) / 8 bytes that end in zeros. To search for a value, tag its encryption. */
KS_CHECKED ks_status ks_ese_tag(const uint8_t *ciphertext, size_t ciphertext_size, unsigned bits,
                                uint8_t *tag, size_t tag_size);

/* Copies and sorts whole tags, laid end to end. */
KS_CHECKED ks_status ks_ese_index_new(ks_ese_index **index, const uint8_t *tags, size_t tags_size);
void ks_ese_index_free(ks_ese_index *index);

/* The positions of the tags that begin with these `bits`, found in logarithmic time. They are in
 * order of tag, then of position, and live as long as `index`. */
KS_CHECKED ks_status ks_ese_index_lookup(const ks_ese_index *index, const uint8_t *tag,
                                         size_t tag_size, unsigned bits, const size_t **positions,
                                         size_t *count);

/* ---- Storage: _export writes exactly _size bytes, and _import checks all of them ---- */

size_t ks_ese_secret_key_size(const ks_ese_secret_key *key);
KS_CHECKED ks_status ks_ese_secret_key_export(const ks_ese_secret_key *key, uint8_t *bytes,
                                              size_t size);
KS_CHECKED ks_status ks_ese_secret_key_import(ks_ese_secret_key **key, const uint8_t *bytes,
                                              size_t size);
void ks_ese_secret_key_free(ks_ese_secret_key *key);

size_t ks_ese_public_key_size(const ks_ese_public_key *key);
KS_CHECKED ks_status ks_ese_public_key_export(const ks_ese_public_key *key, uint8_t *bytes,
                                              size_t size);
KS_CHECKED ks_status ks_ese_public_key_import(ks_ese_public_key **key, const uint8_t *bytes,
                                              size_t size);
void ks_ese_public_key_free(ks_ese_public_key *key);

#ifdef __cplusplus
}
#endif
#endif
