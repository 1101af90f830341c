/* Key generation, by section 4 of Barguil, Lino and Barreto (2014). */
#include <stdlib.h>

#include "core/bytes.h"
#include "core/keccak.h"
#include "core/random.h"
#include "research/ggh.h"
#include "spec/files.h"

/* The paper's rows take a few attempts, of which half end at counting bits. */
enum { MAX_ATTEMPTS = 100000 };

static bool allowed(const ks_research_ggh_params *p) {
    return (p->ring == KS_RESEARCH_GGH_CIRCULANT || p->ring == KS_RESEARCH_GGH_NEGACYCLIC) &&
           p->n >= KS_RESEARCH_GGH_MIN_N && p->n <= KS_RESEARCH_GGH_MAX_N && p->sigma % 2 == 0 &&
           p->sigma >= 2 && p->sigma < p->h && p->k > 0 && p->k < p->n && p->h > p->n &&
           p->h < 2 * p->n - p->k;
}

/* By Hadamard's bound, the determinant and its minors are below (gamma + 1)^n. */
static size_t integer_bits(uint32_t n) {
    mpz_t bound;
    mpz_init(bound);
    mpz_ui_pow_ui(bound, 2 * n + 1, n);
    const size_t bits = mpz_sizeinbase(bound, 2);
    mpz_clear(bound);
    return bits;
}

ks_status ksi_ggh_allocate(ks_research_ggh_key **key, const ks_research_ggh_params *params) {
    if (!allowed(params)) {
        return KS_ERR_SET;
    }
    ks_research_ggh_key *made = calloc(1, sizeof *made);
    if (!made) {
        return KS_ERR_MEMORY;
    }
    const size_t integer_bytes = ksi_packed_bytes(integer_bits(params->n), 1);
    const size_t preamble = KSI_FILES_HEADER_BYTES + KSI_GGH_PARAMS_BYTES;
    made->info = (ks_research_ggh_info){
        .params = *params,
        .message_bytes = ksi_packed_bytes(params->n - params->k, 1),
        .integer_bytes = integer_bytes,
        .public_key_bytes = preamble + 2 * integer_bytes,
        .secret_key_bytes = preamble + ksi_packed_bytes(params->n, 1),
        .u = made->integers,
        .d = made->integers + integer_bytes,
    };
    mpz_inits(made->u, made->d, NULL);
    for (size_t i = 0; i < params->n; i++) {
        mpz_inits(made->weights[i], made->adjugate[i], NULL);
    }
    *key = made;
    return KS_OK;
}

void ks_research_ggh_key_free(ks_research_ggh_key *key) {
    if (key) {
        mpz_clears(key->u, key->d, NULL);
        for (size_t i = 0; i < key->info.params.n; i++) {
            mpz_clears(key->weights[i], key->adjugate[i], NULL);
        }
        free(key);
    }
}

ks_status ksi_ggh_finish(ks_research_ggh_key **key, ks_status status) {
    if (status != KS_OK) {
        ks_research_ggh_key_free(*key);
        *key = NULL;
    }
    return status;
}

const ks_research_ggh_info *ks_research_ggh_key_info(const ks_research_ggh_key *key) {
    return &key->info;
}

void ksi_ggh_store(const ks_research_ggh_key *key, uint8_t *out, const mpz_t x) {
    memset(out, 0, key->info.integer_bytes);
    mpz_export(out, NULL, -1, 1, 0, 0, x);
}

void ksi_ggh_load(const ks_research_ggh_key *key, mpz_t x, const uint8_t *in) {
    mpz_import(x, key->info.integer_bytes, -1, 1, 0, 0, in);
}

/* weight (-u) mod d */
static void next_weight(const ks_research_ggh_key *key, mpz_t next, const mpz_t weight) {
    mpz_mul(next, weight, key->u);
    mpz_neg(next, next);
    mpz_mod(next, next, key->d);
}

ks_status ksi_ggh_expand_public(ks_research_ggh_key *key) {
    const size_t n = key->info.params.n;
    mpz_t x;
    mpz_init(x);
    mpz_ui_pow_ui(x, n, n); /* every eigenvalue is at least gamma - n in size */
    bool valid = mpz_cmp(key->d, x) > 0 && mpz_cmp(key->u, key->d) < 0;
    if (valid) {
        mpz_set_ui(key->weights[n - 1], 1);
        for (size_t i = n - 1; i > 0; i--) {
            next_weight(key, key->weights[i - 1], key->weights[i]);
        }
        next_weight(key, x, key->weights[0]); /* (-u)^n, which stands for x^-n */
        if (ksi_ggh_is_negacyclic(key)) {
            mpz_sub(x, key->d, x);
        }
        valid = mpz_cmp_ui(x, 1) == 0;
    }
    mpz_clear(x);
    if (!valid) {
        return KS_ERR_BAD_KEY;
    }
    ksi_ggh_store(key, key->integers, key->u);
    ksi_ggh_store(key, key->integers + key->info.integer_bytes, key->d);
    return KS_OK;
}

/* The paper's bounds on the inverse, adjugate / d: above 1/gamma and at most 2/gamma on the
 * diagonal, and below 2/gamma^2 elsewhere. */
static bool inverse_is_bounded(const ks_research_ggh_key *key) {
    const unsigned long gamma = 2UL * key->info.params.n;
    mpz_t x;
    mpz_init(x);
    mpz_mul_ui(x, key->adjugate[0], gamma);
    bool bounded = mpz_cmpabs(x, key->d) > 0;
    mpz_mul_ui(x, key->adjugate[0], gamma / 2);
    bounded = bounded && mpz_cmpabs(x, key->d) <= 0;
    for (size_t i = 1; bounded && i < key->info.params.n; i++) {
        mpz_mul_ui(x, key->adjugate[i], gamma * gamma / 2);
        bounded = mpz_cmpabs(x, key->d) < 0;
    }
    mpz_clear(x);
    return bounded;
}

ks_status ksi_ggh_primes(ksi_split_primes *primes, const ks_research_ggh_key *key) {
    const uint32_t n = key->info.params.n;
    return ksi_split_primes_init(primes, n, ksi_ggh_is_negacyclic(key), integer_bits(n));
}

ks_status ksi_ggh_derive(ks_research_ggh_key *key, const ksi_split_primes *primes,
                         const uint8_t *bits) {
    const uint32_t n = key->info.params.n;
    uint32_t weight = 0;
    for (size_t i = 0; i < n; i++) {
        const int bit = bits[i / 8] >> i % 8 & 1;
        key->row[i] = (int16_t)((i == 0 ? 2 * (int)n : 0) - bit);
        weight += (uint32_t)bit;
    }
    /* A row of the inverse sums to at most 1 / (gamma - weight) in size. Below 1/h, rounding
     * removes every error of up to h/2, so decryption cannot fail. */
    if (weight + key->info.params.h >= 2 * n) {
        return KS_ERR_BAD_KEY;
    }
    ksi_adjugate(primes, key->row, key->d, key->adjugate);
    /* The Hermite normal form is minimal exactly when the adjugate is invertible modulo d. */
    if (!inverse_is_bounded(key) || !mpz_invert(key->u, key->adjugate[0], key->d)) {
        return KS_ERR_BAD_KEY;
    }
    next_weight(key, key->u, key->adjugate[1]); /* u = -adjugate_1 / adjugate_0 */
    key->info.row = key->row;
    return ksi_ggh_expand_public(key);
}

static ks_status search(ks_research_ggh_key *key, const ksi_split_primes *primes,
                        const uint8_t seed[KS_SEED_BYTES]) {
    ksi_shake shake;
    ksi_shake256_begin(&shake, KSI_GGH_DOMAIN_KEYGEN);
    ksi_shake_absorb(&shake, seed, KS_SEED_BYTES);
    for (size_t attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        uint8_t bits[KS_RESEARCH_GGH_MAX_N / 8];
        ksi_shake_squeeze(&shake, bits, ksi_packed_bytes(key->info.params.n, 1));
        /* With p_0 = 0, a negacyclic inverse's diagonal is all but always under 1/gamma. */
        bits[0] |= ksi_ggh_is_negacyclic(key);
        if (ksi_ggh_derive(key, primes, bits) == KS_OK) {
            return KS_OK;
        }
    }
    return KS_ERR_LIMIT;
}

ks_status ks_research_ggh_keygen(ks_research_ggh_key **key, const ks_research_ggh_params *params,
                                 const uint8_t *seed) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    *key = NULL;
    uint8_t key_seed[KS_SEED_BYTES];
    ks_status status = params ? ksi_seed(key_seed, seed) : KS_ERR_ARGUMENT;
    if (status == KS_OK) {
        status = ksi_ggh_allocate(key, params);
    }
    if (status != KS_OK) {
        return status;
    }
    ksi_split_primes primes;
    status = ksi_ggh_primes(&primes, *key);
    if (status == KS_OK) {
        status = search(*key, &primes, key_seed);
    }
    ksi_split_primes_free(&primes);
    return ksi_ggh_finish(key, status);
}
