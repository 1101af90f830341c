/* RLizard's parts. docs/rlizard.md defines every byte. */
#ifndef KSI_RLIZARD_RLIZARD_H
#define KSI_RLIZARD_RLIZARD_H

#include <keysieve/rlizard.h>

#include "core/keccak.h"
#include "ring/ntt.h"
#include "spec/rlizard.h"

#define KSI_RLIZARD_MAX_N 2048
#define KSI_RLIZARD_MAX_WEIGHT 272 /* the largest, rounded up to whole vectors of terms */
#define KSI_RLIZARD_MAX_NOISE 10
#define KSI_RLIZARD_MAX_CIPHERTEXT                                                                 \
    (KSI_RLIZARD_MAX_N * (KSI_RLIZARD_SETS_MAX_P_BITS + KSI_RLIZARD_SETS_MAX_P2_BITS) / 8 +        \
     KSI_RLIZARD_SETS_MAX_SECRET_BYTES)

/* A row of host-lib/spec/rlizard.toml. */
typedef struct ksi_rlizard_set {
    ks_rlizard_set id;
    const char *name;
    uint32_t n, q_bits, p_bits, p2_bits;
    uint32_t s_weight, r_weight;
    uint32_t secret_bytes;
    uint16_t noise[KSI_RLIZARD_MAX_NOISE]; /* zeros follow the last value */
} ksi_rlizard_set;

/* NULL for an unknown id. */
const ksi_rlizard_set *ksi_rlizard_set_of(ks_rlizard_set id);
ks_rlizard_info ksi_rlizard_info(const ksi_rlizard_set *set);

/* SHAKE256 that has absorbed the tag of one of KSI_RLIZARD_DOMAIN_*. */
void ksi_rlizard_hash_begin(ksi_shake *shake, const ksi_rlizard_set *set, uint8_t domain);
/* The same over two strings, in one call that leaves nothing on the stack. */
void ksi_rlizard_hash(const ksi_rlizard_set *set, uint8_t domain, ks_bytes first, ks_bytes second,
                      uint8_t *out, size_t size);

/* Keys, expanded. */
typedef struct ksi_rlizard_public {
    const ksi_rlizard_set *set;
    uint8_t hash[KSI_RLIZARD_HASH_BYTES];
    uint16_t a[KSI_RLIZARD_MAX_N], b[KSI_RLIZARD_MAX_N]; /* in [0, q) */
} ksi_rlizard_public;

typedef struct ksi_rlizard_secret {
    ksi_rlizard_public public_key;
    uint16_t s[KSI_RLIZARD_MAX_WEIGHT];       /* terms */
    uint8_t rejection[KSI_RLIZARD_MAX_N / 8]; /* the paper's k */
} ksi_rlizard_secret;

/* Every string of the right length is a public key. A secret key's terms must be distinct and in
 * range; if they are not, `key` is wiped. */
void ksi_rlizard_load_public(ksi_rlizard_public *key, const ksi_rlizard_set *set,
                             const uint8_t *bytes);
KS_CHECKED ks_status ksi_rlizard_load_secret(ksi_rlizard_secret *key, const ksi_rlizard_set *set,
                                             const uint8_t *bytes);

/* `weight` distinct terms from 4 `weight` random bytes. */
void ksi_rlizard_sample(size_t n, size_t weight, const uint8_t *random, uint16_t *terms);

/* Products are taken modulo a prime so large that they are exact over the integers. */
typedef struct ksi_rlizard_factor {
    uint32_t values[KSI_RLIZARD_MAX_N]; /* transformed */
} ksi_rlizard_factor;

/* NULL if memory runs out. */
const ksi_ntt *ksi_rlizard_ring(size_t n);
void ksi_rlizard_dense_factor(const ksi_ntt *ring, ksi_rlizard_factor *out, const uint16_t *dense);
void ksi_rlizard_ternary_factor(const ksi_ntt *ring, ksi_rlizard_factor *out, const uint16_t *terms,
                                size_t weight);
/* The product of a dense factor, with coefficients below 2^12, and a ternary one, modulo 2^16. */
void ksi_rlizard_multiply(const ksi_ntt *ring, uint16_t *out, const ksi_rlizard_factor *dense,
                          const ksi_rlizard_factor *ternary);

/* What the CPU keeps of a public key between encryptions. */
typedef struct ksi_rlizard_encryptor {
    ksi_rlizard_factor a, b;
    const ksi_rlizard_set *set;
    const ksi_ntt *ring;
} ksi_rlizard_encryptor;

KS_CHECKED ks_status ksi_rlizard_prepare(ksi_rlizard_encryptor *out, const ksi_rlizard_public *key);

/* pack(c1) || pack(c2) for n/8 bytes of message and the terms of r. The set may have any p2 <= p.
 */
void ksi_rlizard_encrypt(const ksi_rlizard_encryptor *key, const uint8_t *message,
                         const uint16_t *r, uint8_t *out);
void ksi_rlizard_decrypt(const ksi_rlizard_set *set, const ksi_ntt *ring,
                         const ksi_rlizard_factor *s, const uint8_t *encrypted, uint8_t *message);

#endif
