/* RLizard: a CCA-secure key encapsulation mechanism, and the public-key scheme beneath it.
 *
 * Keys and ciphertexts are byte strings of the exact lengths in ks_rlizard_info.
 * No branch or address depends on a secret. A failed call leaves no secret in its outputs.
 */
#ifndef KEYSIEVE_RLIZARD_H
#define KEYSIEVE_RLIZARD_H

#include <keysieve/device.h>
#include <keysieve/spec/rlizard.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ks_rlizard_info {
    const char *name;
    size_t public_key_bytes;
    size_t secret_key_bytes;
    size_t ciphertext_bytes;    /* of the KEM */
    size_t shared_secret_bytes; /* of the KEM */
    size_t message_bytes;       /* of the public-key scheme */
    size_t encrypted_bytes;     /* of the public-key scheme */
} ks_rlizard_info;

KS_CHECKED ks_status ks_rlizard_describe(ks_rlizard_set set, ks_rlizard_info *info);

/* Makes a key pair. The secret key ends with a copy of the public key.
 * A seed gives the same pair in every release, so it may be stored in the key's place. */
KS_CHECKED ks_status ks_rlizard_keygen(ks_rlizard_set set, const uint8_t *seed, uint8_t *public_key,
                                       size_t public_key_size, uint8_t *secret_key,
                                       size_t secret_key_size);

/* Makes `count` independent shared secrets and their ciphertexts, each kind end to end.
 * The same seed gives the same bytes on every device. */
KS_CHECKED ks_status ks_rlizard_encaps(ks_device *device, ks_rlizard_set set,
                                       const uint8_t *public_key, size_t public_key_size,
                                       const uint8_t *seed, size_t count, uint8_t *ciphertexts,
                                       size_t ciphertexts_size, uint8_t *secrets,
                                       size_t secrets_size);

/* Flags of ks_rlizard_decaps. */
typedef enum ks_rlizard_flag {
    /* The secret key may be sent to a card. Without this, the CPU does the work. */
    KS_RLIZARD_SECRET_KEY_ON_DEVICE = 1
} ks_rlizard_flag;

/* Recovers the shared secrets of `count` ciphertexts. Rejection is implicit: an altered
 * ciphertext gives an unrelated secret, and neither the status nor the time shows it. */
KS_CHECKED ks_status ks_rlizard_decaps(ks_device *device, ks_rlizard_set set,
                                       const uint8_t *secret_key, size_t secret_key_size,
                                       unsigned flags, size_t count, const uint8_t *ciphertexts,
                                       size_t ciphertexts_size, uint8_t *secrets,
                                       size_t secrets_size);

/* The bare public-key scheme. It resists passive attacks only: someone who can tell how chosen
 * ciphertexts decrypt learns the secret key. Prefer the KEM, and never use one key for both. */
KS_CHECKED ks_status ks_rlizard_encrypt(ks_rlizard_set set, const uint8_t *public_key,
                                        size_t public_key_size, const uint8_t *seed,
                                        const uint8_t *message, size_t message_size,
                                        uint8_t *encrypted, size_t encrypted_size);
KS_CHECKED ks_status ks_rlizard_decrypt(ks_rlizard_set set, const uint8_t *secret_key,
                                        size_t secret_key_size, const uint8_t *encrypted,
                                        size_t encrypted_size, uint8_t *message,
                                        size_t message_size);

#ifdef __cplusplus
}
#endif

#endif
