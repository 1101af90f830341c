/* The owner's keys. Those of an index derive from the master key and the index's random id. Words
 * enter only through a keyed hash of fixed length, so no two inputs of a PRF can run together. */
#ifndef KSI_HXT_SECRETS_H
#define KSI_HXT_SECRETS_H

#include "hxt/layout.h"

struct ks_hxt_key {
    uint8_t master[KS_SEED_BYTES];
    uint8_t id[KS_KEY_ID_BYTES];
};

typedef uint8_t ksi_scalar[32]; /* modulo the order of ristretto255 */

typedef struct ksi_hxt_secrets {
    struct {
        uint8_t word_hash[KS_SEED_BYTES], word[KS_SEED_BYTES], descriptor[KS_SEED_BYTES];
        uint8_t records[KS_SEED_BYTES], counts[KS_SEED_BYTES];
        uint8_t xind[KSI_AES_KEY_BYTES], shve[KSI_AES_KEY_BYTES];
        uint64_t counts_length_mask;
    } keys;
    ksi_aes xind, shve;
} ksi_hxt_secrets;

typedef struct ksi_hxt_hash {
    uint64_t high, low;
} ksi_hxt_hash;

/* The two protocols raise a word to different powers. Were they the same, the server could look up
 * the xtags of an HXT search in the open filter of OXT, and HXT would hide nothing. */
typedef struct ksi_hxt_word {
    uint8_t stag[KSI_AES_KEY_BYTES];
    ksi_aes list;
    ksi_scalar hxt_power, oxt_power;
} ksi_hxt_word;

void ksi_hxt_secrets_derive(ksi_hxt_secrets *secrets, const ks_hxt_key *key,
                            const uint8_t id[KS_KEY_ID_BYTES]);

/* The tag over a descriptor's message. */
void ksi_hxt_descriptor_tag(const ksi_hxt_secrets *secrets, uint8_t *tag, const uint8_t *head);

ksi_hxt_hash ksi_hxt_hash_word(const ksi_hxt_secrets *secrets, ks_bytes word);
/* For qsort, on anything that begins with a hash. */
int ksi_hxt_compare_hashes(const void *x, const void *y);

void ksi_hxt_stag(const ksi_hxt_secrets *secrets, uint8_t *stag, ksi_hxt_hash hash,
                  uint64_t attempt);
void ksi_hxt_word_derive(const ksi_hxt_secrets *secrets, ksi_hxt_word *word, ksi_hxt_hash hash,
                         uint64_t attempt);

/* Fp: xind from the xind key and a record's number, and z from a word's list key and a place. */
void ksi_hxt_scalar(const ksi_aes *key, ksi_scalar out, uint32_t input);

/* Encrypts or decrypts the record's number at a place in a word's list. */
uint32_t ksi_hxt_mask_record(const ksi_hxt_word *word, uint32_t place, uint32_t record);

/* The generator to the power x y. */
KS_CHECKED ks_status ksi_hxt_raise(uint8_t *point, const ksi_scalar x, const ksi_scalar y);

/* ChaCha20-Poly1305 with a number as the nonce. `size` is that of the input. */
void ksi_hxt_seal(const uint8_t *key, uint32_t number, uint8_t *out, const uint8_t *in,
                  size_t size);
KS_CHECKED ks_status ksi_hxt_unseal(const uint8_t *key, uint32_t number, uint8_t *out,
                                    const uint8_t *in, size_t size);

#endif
