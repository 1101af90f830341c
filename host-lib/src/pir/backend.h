/* What the protocol asks of a homomorphic scheme. A selection encrypts one bit for each row of a
 * block, and a reply encrypts the sum of the rows times those bits. */
#ifndef KSI_PIR_BACKEND_H
#define KSI_PIR_BACKEND_H

#include <keysieve/pir.h>

#include "pir/factors.h"
#include "pir/rows.h"

/* A row of host-lib/spec/pir.toml. */
typedef struct ksi_pir_params {
    ks_pir_scheme id;
    const char *name, *family;
    size_t modulus_bits;
} ksi_pir_params;

struct ks_pir_key {
    const ksi_pir_params *params;
    uint8_t id[KS_KEY_ID_BYTES];
    /* As stored: the secret of tickets and of ring-LWE, then any primes. */
    uint8_t secret[KS_SEED_BYTES + KSI_MAX_LIMBS * KSI_LIMB_BYTES];
    ksi_factors factors;
};

/* What both sides know of one retrieval. */
typedef struct ksi_pir_session {
    ks_device *device;
    const ksi_pir_params *params;
    size_t k;
    const uint8_t *nonce;
} ksi_pir_session;

/* `wanted` is the row's place in its block, and is secret. */
typedef struct ksi_pir_backend {
    ks_status (*load)(ks_pir_key *key);
    size_t (*selection_bytes)(const ksi_pir_session *session);
    size_t (*reply_bytes)(const ksi_pir_session *session, ksi_pir_shape shape);
    ks_status (*select)(const ksi_pir_session *session, const ks_pir_key *key, uint32_t wanted,
                        const uint8_t *seed, uint8_t *selection);
    ks_status (*reply)(const ksi_pir_session *session, const uint8_t *selection,
                       const ksi_pir_rows *rows, const uint8_t *seed, uint8_t *reply);
    /* `row` is shape.width zeroed bytes. */
    ks_status (*decode)(const ksi_pir_session *session, const ks_pir_key *key, uint32_t wanted,
                        ksi_pir_shape shape, const uint8_t *reply, uint8_t *row);
} ksi_pir_backend;

extern const ksi_pir_backend ksi_pir_gm, ksi_pir_paillier, ksi_pir_rlwe;

/* NULL for an unknown scheme. */
const ksi_pir_params *ksi_pir_params_of(unsigned scheme);
const ksi_pir_backend *ksi_pir_backend_of(const ksi_pir_params *params);

/* One of a seed's independent streams of bytes: ChaCha20, with its number as the nonce. */
void ksi_pir_stream(uint8_t *out, size_t size, const uint8_t seed[KS_SEED_BYTES], uint64_t stream);

static inline size_t ksi_pir_modulus_bytes(const ksi_pir_params *params) {
    return params->modulus_bits / 8;
}

static inline size_t ksi_pir_divide_up(size_t size, size_t piece) {
    return (size + piece - 1) / piece;
}

#endif
