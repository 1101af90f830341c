/* Symmetric hidden vector encryption (Lai et al., CCS 2018).
 *
 * A vector of bytes is encrypted. A token holds a pattern: a value for some positions, and a
 * wildcard for the rest. Whoever has both learns which positions the pattern fixes and whether all
 * of them agree with the vector, but not the values, nor where they differ.
 */
#ifndef KEYSIEVE_SHVE_H
#define KEYSIEVE_SHVE_H

#include <keysieve/buffer.h>
#include <keysieve/device.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KS_SHVE_KEY_BYTES 32

/* A header, and 16 bytes for each position. 0 if that overflows. */
size_t ks_shve_ciphertext_bytes(size_t width);

/* Makes a new key as well, as two vectors under one key would show where they agree. */
KS_CHECKED ks_status ks_shve_encrypt(ks_device *device, const uint8_t *vector, size_t width,
                                     const uint8_t *seed, uint8_t *key, size_t key_size,
                                     uint8_t *ciphertext, size_t ciphertext_size);

/* The paper's KeyGen. Position i is a wildcard unless bit i % 8 of fixed[i / 8] is set. `fixed` has
 * (width + 7) / 8 bytes, or is NULL for no wildcards. */
KS_CHECKED ks_status ks_shve_token(const uint8_t *key, size_t key_size, const uint8_t *values,
                                   size_t width, const uint8_t *fixed, size_t fixed_size,
                                   const uint8_t *seed, ks_buffer *token);

/* Sets `matches` to 1 or 0. A pattern that differs matches with a chance of 2^-128. */
KS_CHECKED ks_status ks_shve_query(const uint8_t *token, size_t token_size,
                                   const uint8_t *ciphertext, size_t ciphertext_size, int *matches);

#ifdef __cplusplus
}
#endif
#endif
