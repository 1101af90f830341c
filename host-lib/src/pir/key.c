#include <sodium.h>

#include "core/bytes.h"
#include "core/ct.h"
#include "core/keccak.h"
#include "core/memory.h"
#include "core/message.h"
#include "core/random.h"
#include "pir/backend.h"

static const ksi_pir_params schemes[] = {KSI_PIR_SCHEMES_ROWS};

const ksi_pir_params *ksi_pir_params_of(unsigned scheme) {
    return scheme >= 1 && scheme <= KSI_PIR_SCHEMES_COUNT ? &schemes[scheme - 1] : NULL;
}

const ksi_pir_backend *ksi_pir_backend_of(const ksi_pir_params *params) {
    if (strcmp(params->family, "rlwe") == 0) {
        return &ksi_pir_rlwe;
    }
    return strcmp(params->family, "gm") == 0 ? &ksi_pir_gm : &ksi_pir_paillier;
}

void ksi_pir_stream(uint8_t *out, size_t size, const uint8_t seed[KS_SEED_BYTES], uint64_t stream) {
    uint8_t nonce[crypto_stream_chacha20_NONCEBYTES];
    ksi_store64(nonce, stream);
    crypto_stream_chacha20(out, size, nonce, seed);
}

static size_t stored_bytes(const ksi_pir_params *params) {
    return KS_SEED_BYTES + ksi_pir_modulus_bytes(params);
}

static ks_status key_from_secret(ks_pir_key **out, const ksi_pir_params *params,
                                 const uint8_t *secret) {
    ks_pir_key *key = ksi_secret_allocate(sizeof *key);
    if (!key) {
        return KS_ERR_MEMORY;
    }
    key->params = params;
    memcpy(key->secret, secret, stored_bytes(params));
    ksi_shake hash;
    ksi_shake256_begin(&hash, KSI_PIR_DOMAIN_KEY_ID);
    ksi_shake_absorb(&hash, secret, stored_bytes(params));
    ksi_shake_squeeze(&hash, key->id, sizeof key->id);
    ksi_wipe(&hash, sizeof hash);
    KSI_DECLASSIFY(key->id, sizeof key->id); /* it is in every message */
    const ks_status status = ksi_pir_backend_of(params)->load(key);
    if (status == KS_OK) {
        *out = key;
    } else {
        ks_pir_key_free(key);
    }
    return status;
}

ks_status ks_pir_key_generate(ks_pir_key **key, ks_pir_scheme scheme, const uint8_t *seed) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    *key = NULL;
    const ksi_pir_params *params = ksi_pir_params_of(scheme);
    struct {
        uint8_t coins[KS_SEED_BYTES], secret[sizeof(*key)->secret];
        ksi_shake hash;
    } s;
    ks_status status = params ? ksi_sodium_start() : KS_ERR_SET;
    if (status == KS_OK) {
        status = ksi_seed(s.coins, seed);
    }
    if (status == KS_OK) {
        const uint8_t id = (uint8_t)scheme;
        ksi_shake256_begin(&s.hash, KSI_PIR_DOMAIN_KEY);
        ksi_shake_absorb(&s.hash, &id, 1);
        ksi_shake_absorb(&s.hash, s.coins, KS_SEED_BYTES);
        ksi_shake_squeeze(&s.hash, s.secret, KS_SEED_BYTES);
        ksi_shake_squeeze(&s.hash, s.coins, KS_SEED_BYTES);
        if (params->modulus_bits) {
            ksi_factors_generate(s.secret + KS_SEED_BYTES, ksi_pir_modulus_bytes(params), s.coins);
        }
        status = key_from_secret(key, params, s.secret);
    }
    ksi_wipe(&s, sizeof s);
    return status;
}

ks_status ks_pir_key_save(const ks_pir_key *key, ks_buffer *file) {
    if (ksi_buffer_clear(file) != KS_OK || !key) {
        return KS_ERR_ARGUMENT;
    }
    ksi_file_header header = {KSI_FILES_KIND_PIR_SECRET_KEY, key->params->id, .count = 1};
    memcpy(header.key_id, key->id, sizeof key->id);
    const ks_status status = ksi_message_new(file, &header, stored_bytes(key->params));
    if (status == KS_OK) {
        memcpy(ksi_message_body(file), key->secret, stored_bytes(key->params));
    }
    return ksi_message_finish(file, status);
}

ks_status ks_pir_key_load(ks_pir_key **key, const uint8_t *file, size_t size) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    *key = NULL;
    ksi_file_header header;
    ks_bytes body;
    ks_status status = ksi_message_open(&header, &body, KSI_FILES_KIND_PIR_SECRET_KEY, file, size);
    if (status != KS_OK) {
        return status;
    }
    const ksi_pir_params *params = ksi_pir_params_of(header.set);
    if (!params || header.count != 1 || body.size != stored_bytes(params)) {
        return params ? KS_ERR_MALFORMED : KS_ERR_SET;
    }
    status = key_from_secret(key, params, body.data);
    if (status == KS_OK && memcmp(header.key_id, (*key)->id, KS_KEY_ID_BYTES) != 0) {
        ks_pir_key_free(*key);
        *key = NULL;
        status = KS_ERR_BAD_KEY;
    }
    return status;
}

void ks_pir_key_free(ks_pir_key *key) {
    ksi_secret_free(key);
}

ks_pir_scheme ks_pir_key_scheme(const ks_pir_key *key) {
    return key->params->id;
}

static ks_status export_integers(const ks_pir_key *key, bool secret, ks_buffer *out) {
    if (ksi_buffer_clear(out) != KS_OK || !key) {
        return KS_ERR_ARGUMENT;
    }
    const size_t size = ksi_pir_modulus_bytes(key->params);
    const ks_status status = size ? ksi_buffer_new(out, size) : KS_ERR_SET;
    if (status == KS_OK) {
        const void *modulus = key->factors.ring.modulus;
        memcpy(out->data, secret ? key->secret + KS_SEED_BYTES : modulus, size);
    }
    return status;
}

ks_status ks_pir_key_primes(const ks_pir_key *key, ks_buffer *primes) {
    return export_integers(key, true, primes);
}

ks_status ks_pir_key_modulus(const ks_pir_key *key, ks_buffer *modulus) {
    return export_integers(key, false, modulus);
}
