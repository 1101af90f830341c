/* A message is encoded as a short vector r, and its ciphertext is the c for which r - c x^(n-1) is
 * in the lattice. */
#include "core/bytes.h"
#include "core/keccak.h"
#include "core/random.h"
#include "research/ggh.h"

enum { MAX_N = KS_RESEARCH_GGH_MAX_N };

/* Uniform below a bound of at most 2^16. */
static uint32_t uniform(ksi_shake *coins, uint32_t bound) {
    for (;;) {
        uint16_t word;
        ksi_shake_squeeze(coins, &word, sizeof word);
        if (word < 0x10000 - 0x10000 % bound) {
            return word % bound;
        }
    }
}

/* Each position is one of the k with the chance that makes their set uniform. */
static void encode(const ks_research_ggh_params *params, ksi_shake *coins, const uint8_t *message,
                   uint32_t *r) {
    const uint32_t half = params->sigma / 2;
    for (uint32_t i = 0, j = 0, unplaced = params->k; i < params->n; i++) {
        if (uniform(coins, params->n - i) < unplaced) {
            r[i] = params->h;
            unplaced--;
        } else {
            r[i] = 1 + uniform(coins, half) + half * (message[j / 8] >> j % 8 & 1);
            j++;
        }
    }
}

static bool decode(const ks_research_ggh_info *info, const uint32_t *r, uint8_t *message) {
    const ks_research_ggh_params *params = &info->params;
    size_t j = 0;
    memset(message, 0, info->message_bytes);
    for (size_t i = 0; i < params->n; i++) {
        if (r[i] == params->h) {
            continue;
        }
        if (r[i] < 1 || r[i] > params->sigma || j == params->n - params->k) {
            return false;
        }
        message[j / 8] |= (uint8_t)((r[i] > params->sigma / 2) << j % 8);
        j++;
    }
    return j == params->n - params->k;
}

static bool buffers_fit(const ks_research_ggh_info *info, ks_bytes message, ks_bytes ciphertext) {
    return ksi_holds(message.data, message.size, 1, info->message_bytes) &&
           ksi_holds(ciphertext.data, ciphertext.size, 1, info->integer_bytes);
}

ks_status ks_research_ggh_encrypt(const ks_research_ggh_key *key, const uint8_t *seed,
                                  const uint8_t *message, size_t message_size, uint8_t *ciphertext,
                                  size_t ciphertext_size) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    if (!buffers_fit(&key->info, (ks_bytes){message, message_size},
                     (ks_bytes){ciphertext, ciphertext_size})) {
        return KS_ERR_LENGTH;
    }
    const ks_research_ggh_params *params = &key->info.params;
    const size_t bits = params->n - params->k;
    uint8_t call_seed[KS_SEED_BYTES];
    const ks_status status =
        bits % 8 && message[bits / 8] >> bits % 8 ? KS_ERR_ARGUMENT : ksi_seed(call_seed, seed);
    if (status != KS_OK) {
        return status;
    }
    ksi_shake coins;
    uint32_t r[MAX_N];
    ksi_shake256_begin(&coins, KSI_GGH_DOMAIN_ENCODE);
    ksi_shake_absorb(&coins, call_seed, sizeof call_seed);
    encode(params, &coins, message, r);

    mpz_t c;
    mpz_init(c);
    for (size_t i = 0; i < params->n; i++) {
        mpz_addmul_ui(c, key->weights[i], r[i]);
    }
    mpz_mod(c, c, key->d);
    ksi_ggh_store(key, ciphertext, c);
    mpz_clear(c);
    return KS_OK;
}

/* z = round((c x^(n-1) - (h/2, ..., h/2)) adjugate / d), modulo 2^32. */
static void round_to_lattice(const ks_research_ggh_key *key, const mpz_t c, uint32_t *z) {
    const size_t n = key->info.params.n;
    const bool negacyclic = ksi_ggh_is_negacyclic(key);
    mpz_t ones, x; /* coefficient j of (1, ..., 1) adjugate; scratch */
    mpz_inits(ones, x, NULL);
    for (size_t i = 0; i < n; i++) {
        (negacyclic ? mpz_sub : mpz_add)(ones, ones, key->adjugate[i]);
    }
    for (size_t j = 0; j < n; j++) {
        mpz_mul(x, c, key->adjugate[j + 1 < n ? j + 1 : 0]);
        mpz_mul_si(x, x, negacyclic && j + 1 < n ? -2 : 2);
        if (negacyclic) {
            mpz_addmul_ui(ones, key->adjugate[j], 2);
        }
        mpz_submul_ui(x, ones, key->info.params.h);
        mpz_add(x, x, key->d);
        mpz_fdiv_q(x, x, key->d);
        mpz_fdiv_q_2exp(x, x, 1);
        mpz_fdiv_r_2exp(x, x, 32);
        z[j] = (uint32_t)mpz_get_ui(x);
    }
    mpz_clears(ones, x, NULL);
}

/* r = c x^(n-1) - z a. It is short, so its low 32 bits are all of it. */
static void recover(const ks_research_ggh_key *key, const mpz_t c, uint32_t *r) {
    const size_t n = key->info.params.n;
    uint32_t both[2 * MAX_N]; /* x^-n z, then z: each rotation is a window on it */
    round_to_lattice(key, c, both + n);
    for (size_t j = 0; j < n; j++) {
        both[j] = ksi_ggh_is_negacyclic(key) ? 0 - both[n + j] : both[n + j];
        r[j] = j + 1 < n ? 0 : (uint32_t)mpz_get_ui(c);
    }
    for (size_t i = 0; i < n; i++) {
        const uint32_t a_i = (uint32_t)key->row[i];
        for (size_t j = 0; j < n; j++) {
            r[j] -= a_i * both[n - i + j];
        }
    }
}

ks_status ks_research_ggh_decrypt(const ks_research_ggh_key *key, const uint8_t *ciphertext,
                                  size_t ciphertext_size, uint8_t *message, size_t message_size) {
    if (!key || !key->info.row) {
        return key ? KS_ERR_KIND : KS_ERR_ARGUMENT;
    }
    if (!buffers_fit(&key->info, (ks_bytes){message, message_size},
                     (ks_bytes){ciphertext, ciphertext_size})) {
        return KS_ERR_LENGTH;
    }
    mpz_t c;
    mpz_init(c);
    ksi_ggh_load(key, c, ciphertext);
    ks_status status = KS_ERR_MALFORMED;
    if (mpz_cmp(c, key->d) < 0) {
        uint32_t r[MAX_N];
        recover(key, c, r);
        status = decode(&key->info, r, message) ? KS_OK : KS_ERR_DECRYPT;
    }
    mpz_clear(c);
    if (status != KS_OK) {
        memset(message, 0, message_size);
    }
    return status;
}
