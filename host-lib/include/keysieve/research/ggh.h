/* GGH-YK-M with short keys. FOR STUDY ONLY: IT IS BROKEN, AND PROTECTS NOTHING.
 *
 * The private row lies within sqrt(n)/2 of a public point, in a lattice whose shortest vectors are
 * about 2n long. Plain LLL recovers private keys from circulant public keys at n = 61, 101 and 151
 * in seconds, and the usual estimate puts the paper's sizes at BKZ block size 10 to 20. Nothing
 * here is constant-time or wiped, and the archive never uses it. See docs/ggh.md. */
#ifndef KEYSIEVE_RESEARCH_GGH_H
#define KEYSIEVE_RESEARCH_GGH_H

#include <keysieve/base.h>
#include <keysieve/spec/ggh.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KS_RESEARCH_GGH_MIN_N 8
#define KS_RESEARCH_GGH_MAX_N 1024

/* The paper's names, with gamma = 2n. They must have n within the limits above, an even sigma
 * with 2 <= sigma < h, 0 < k < n, and h + k < gamma < 2h. */
typedef struct ks_research_ggh_params {
    ks_research_ggh_ring ring;
    uint32_t n, sigma, h, k;
} ks_research_ggh_params;

/* A public key, or a key pair. */
typedef struct ks_research_ggh_key ks_research_ggh_key;

typedef struct ks_research_ggh_info {
    ks_research_ggh_params params;
    size_t message_bytes; /* n - k bits, least significant first, then zeros */
    size_t integer_bytes; /* of a ciphertext, u or d, each a little-endian integer */
    size_t public_key_bytes;
    size_t secret_key_bytes;
    const uint8_t *u, *d;
    const int16_t *row; /* the n coefficients of the private row; NULL in a public key */
} ks_research_ggh_info;

/* KS_ERR_SET if the parameters break a rule above, and KS_ERR_LIMIT if h is so near gamma that no
 * key turns up. */
KS_CHECKED ks_status ks_research_ggh_keygen(ks_research_ggh_key **key,
                                            const ks_research_ggh_params *params,
                                            const uint8_t *seed);
void ks_research_ggh_key_free(ks_research_ggh_key *key);

/* Borrowed, with all that it points to: it lives as long as `key`. */
const ks_research_ggh_info *ks_research_ggh_key_info(const ks_research_ggh_key *key);

/* KS_ERR_ARGUMENT if a bit beyond the first n - k of the message is set. */
KS_CHECKED ks_status ks_research_ggh_encrypt(const ks_research_ggh_key *key, const uint8_t *seed,
                                             const uint8_t *message, size_t message_size,
                                             uint8_t *ciphertext, size_t ciphertext_size);

/* KS_ERR_KIND for a public key, KS_ERR_MALFORMED for a ciphertext of d or more, and KS_ERR_DECRYPT
 * for one that encodes no message. Ciphertexts are malleable: not every change is seen. */
KS_CHECKED ks_status ks_research_ggh_decrypt(const ks_research_ggh_key *key,
                                             const uint8_t *ciphertext, size_t ciphertext_size,
                                             uint8_t *message, size_t message_size);

/* Keys as whole files. Exporting the secret key of a public key is KS_ERR_KIND. */
KS_CHECKED ks_status ks_research_ggh_public_key_export(const ks_research_ggh_key *key,
                                                       uint8_t *bytes, size_t size);
KS_CHECKED ks_status ks_research_ggh_public_key_import(ks_research_ggh_key **key,
                                                       const uint8_t *bytes, size_t size);
KS_CHECKED ks_status ks_research_ggh_secret_key_export(const ks_research_ggh_key *key,
                                                       uint8_t *bytes, size_t size);
KS_CHECKED ks_status ks_research_ggh_secret_key_import(ks_research_ggh_key **key,
                                                       const uint8_t *bytes, size_t size);

#ifdef __cplusplus
}
#endif
#endif
