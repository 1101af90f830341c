/* Making, storing and loading keys. */
#include "ntru/key.h"

#include <sodium.h>

#include "core/bytes.h"
#include "core/memory.h"
#include "core/random.h"

enum { CHECKSUM_BYTES = 16, POLYNOMIALS = 4 };

ks_status ksi_ntru_allocate(ksi_ntru_key **key, const ksi_peks_params *params) {
    *key = NULL;
    const ks_status status = ksi_sodium_start();
    if (status != KS_OK) {
        return status;
    }
    const ksi_ntt *ntt = ksi_ntt_shared(params->n, params->q);
    ksi_ntru_key *made = ntt ? ksi_secret_allocate(sizeof *made) : NULL;
    if (!made) {
        return KS_ERR_MEMORY;
    }
    made->params = params;
    made->basis.n = params->n;
    made->basis.q = params->q;
    made->ntt = ntt;
    *key = made;
    return KS_OK;
}

void ksi_ntru_free(ksi_ntru_key *key) {
    ksi_secret_free(key);
}

ks_status ksi_ntru_expand(ksi_ntru_key *key) {
    if (!ksi_sampler_init(&key->sampler, &key->basis, key->params->sigma) ||
        !ksi_ntru_quotient(key->ntt, key->h, &key->basis)) {
        return KS_ERR_BAD_KEY;
    }
    memcpy(key->h_ntt, key->h, sizeof key->h);
    ksi_ntt_forward(key->ntt, key->h_ntt);
    ksi_ntru_transform(key->ntt, key->f_ntt, key->basis.f);
    ksi_ntru_transform(key->ntt, key->F_ntt, key->basis.F);
    return KS_OK;
}

const uint32_t *ksi_ntru_public(const ksi_ntru_key *key) {
    return key->h;
}

/* A sampler that drifts must not even build a tree, so both ways to a key begin here. */
static ks_status begin(ksi_ntru_key **key, const ksi_peks_params *params) {
    *key = NULL;
    const ks_status status = ksi_ntru_self_test();
    return status == KS_OK ? ksi_ntru_allocate(key, params) : status;
}

static ks_status finish(ksi_ntru_key **key, ks_status status) {
    if (status != KS_OK) {
        ksi_ntru_free(*key);
        *key = NULL;
    }
    return status;
}

static void begin_hash(ksi_shake *shake, const char *domain, const ksi_peks_params *params) {
    const uint8_t id = (uint8_t)params->id;
    ksi_shake256_begin(shake, domain);
    ksi_shake_absorb(shake, &id, sizeof id);
}

/* KS_ERR_BAD_KEY if (f, g) does not lead to a key, as most do not. */
static ks_status complete(ksi_ntru_key *key) {
    if (!ksi_sampler_is_short(&key->basis)) {
        return KS_ERR_BAD_KEY;
    }
    const ks_status status = ksi_ntru_solve(&key->basis);
    return status == KS_OK ? ksi_ntru_expand(key) : status;
}

ks_status ksi_ntru_generate(ksi_ntru_key **key, const ksi_peks_params *params,
                            const uint8_t seed[32]) {
    ks_status status = begin(key, params);
    if (status != KS_OK) {
        return status;
    }
    ksi_shake shake;
    uint8_t attempt[32];
    begin_hash(&shake, "KSV1NTKG", params);
    ksi_shake_absorb(&shake, seed, KS_SEED_BYTES);
    ksi_shake_squeeze(&shake, (*key)->seed, KS_SEED_BYTES);
    do {
        ksi_shake_squeeze(&shake, attempt, sizeof attempt);
        ksi_ntru_draw(&(*key)->basis, attempt);
        status = complete(*key);
    } while (status == KS_ERR_BAD_KEY);
    ksi_wipe(&shake, sizeof shake);
    ksi_wipe(attempt, sizeof attempt);
    return finish(key, status);
}

size_t ksi_ntru_encoded_size(const ksi_peks_params *params) {
    return sizeof(int16_t) * POLYNOMIALS * params->n + KS_SEED_BYTES + CHECKSUM_BYTES;
}

/* Damage to the seed passes every other check, and would give each keyword a second trapdoor. */
static void checksum(uint8_t out[CHECKSUM_BYTES], const ksi_peks_params *params,
                     const uint8_t *encoded) {
    ksi_shake shake;
    begin_hash(&shake, "KSV1NTCK", params);
    ksi_shake_absorb(&shake, encoded, ksi_ntru_encoded_size(params) - CHECKSUM_BYTES);
    ksi_shake_squeeze(&shake, out, CHECKSUM_BYTES);
    ksi_wipe(&shake, sizeof shake);
}

void ksi_ntru_encode(const ksi_ntru_key *key, uint8_t *out) {
    const ksi_ntru_basis *basis = &key->basis;
    const int16_t *polynomials[POLYNOMIALS] = {basis->f, basis->g, basis->F, basis->G};
    const size_t size = basis->n * sizeof(int16_t);
    for (size_t i = 0; i < POLYNOMIALS; i++) {
        memcpy(out + i * size, polynomials[i], size);
    }
    memcpy(out + POLYNOMIALS * size, key->seed, KS_SEED_BYTES);
    checksum(out + POLYNOMIALS * size + KS_SEED_BYTES, key->params, out);
}

ks_status ksi_ntru_decode(ksi_ntru_key **key, const ksi_peks_params *params, const uint8_t *bytes,
                          size_t len) {
    *key = NULL;
    if (!ksi_holds(bytes, len, 1, ksi_ntru_encoded_size(params))) {
        return KS_ERR_LENGTH;
    }
    uint8_t expected[CHECKSUM_BYTES];
    checksum(expected, params, bytes);
    if (ksi_ntru_rejected((uint64_t)crypto_verify_16(expected, bytes + len - CHECKSUM_BYTES))) {
        return KS_ERR_CHECKSUM;
    }
    const ks_status status = begin(key, params);
    if (status != KS_OK) {
        return status;
    }
    ksi_ntru_basis *basis = &(*key)->basis;
    int16_t *polynomials[POLYNOMIALS] = {basis->f, basis->g, basis->F, basis->G};
    const size_t size = basis->n * sizeof(int16_t);
    for (size_t i = 0; i < POLYNOMIALS; i++) {
        memcpy(polynomials[i], bytes + i * size, size);
    }
    memcpy((*key)->seed, bytes + POLYNOMIALS * size, KS_SEED_BYTES);
    return finish(key, ksi_ntru_expand(*key));
}
