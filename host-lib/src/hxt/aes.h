/* AES-256 encryption (FIPS 197). Both back ends take constant time and give the same output. */
#ifndef KSI_HXT_AES_H
#define KSI_HXT_AES_H

#include <stddef.h>
#include <stdint.h>

enum { KSI_AES_KEY_BYTES = 32, KSI_AES_BLOCK_BYTES = 16, KSI_AES_ROUNDS = 14 };

/* An expanded key. Wipe it after use. */
typedef struct ksi_aes {
    uint8_t round_keys[KSI_AES_ROUNDS + 1][KSI_AES_BLOCK_BYTES];
    /* The same keys bit-sliced. Filled only when the portable back end is in use. */
    uint64_t sliced_keys[KSI_AES_ROUNDS + 1][8];
    void (*encrypt)(const struct ksi_aes *aes, uint8_t *blocks, size_t count);
} ksi_aes;

/* Expands `key` for AES-NI if this CPU has it, and for the portable code otherwise. */
void ksi_aes_init(ksi_aes *aes, const uint8_t key[KSI_AES_KEY_BYTES]);

/* Encrypts `count` independent blocks in place. */
void ksi_aes_encrypt(const ksi_aes *aes, uint8_t *blocks, size_t count);

/* The pseudorandom function: block j of `out` is the encryption of (input, j), as two words. */
void ksi_aes_prf(const ksi_aes *aes, uint8_t *out, uint64_t input, size_t blocks);

/* The back ends. `sub_word` applies the S-box to each byte of a word. */
uint32_t ksi_aes_sub_word_portable(uint32_t word);
void ksi_aes_slice_keys(ksi_aes *aes);
void ksi_aes_encrypt_portable(const ksi_aes *aes, uint8_t *blocks, size_t count);
uint32_t ksi_aes_sub_word_aesni(uint32_t word);
void ksi_aes_encrypt_aesni(const ksi_aes *aes, uint8_t *blocks, size_t count);

#endif
