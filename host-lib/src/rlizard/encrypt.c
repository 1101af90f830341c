/* The public-key scheme. Coefficients wrap at 16 bits, and packing drops what is above a modulus.
 */
#include "core/bytes.h"
#include "core/memory.h"
#include "core/random.h"
#include "rlizard/kernels.h"

ks_status ksi_rlizard_prepare(ksi_rlizard_encryptor *out, const ksi_rlizard_public *key) {
    out->set = key->set;
    out->ring = ksi_rlizard_ring(key->set->n);
    if (!out->ring) {
        return KS_ERR_MEMORY;
    }
    ksi_rlizard_dense_factor(out->ring, &out->a, key->a);
    ksi_rlizard_dense_factor(out->ring, &out->b, key->b);
    return KS_OK;
}

/* From modulo q to modulo 2^bits, with ties going up. */
static void round_and_pack(const ksi_rlizard_set *set, uint8_t *out, uint16_t *values,
                           unsigned bits) {
    const unsigned dropped = (set->q_bits - bits) & 15;
    const uint16_t half = (uint16_t)(1U << dropped >> 1);
    for (size_t i = 0, n = set->n; i < n; i++) {
        values[i] = (uint16_t)(values[i] + half) >> dropped;
    }
    ksi_rlizard_kernels_here()->pack(out, values, set->n, bits);
}

void ksi_rlizard_encrypt(const ksi_rlizard_encryptor *key, const uint8_t *message,
                         const uint16_t *r, uint8_t *out) {
    const ksi_rlizard_set *set = key->set;
    const size_t n = set->n;
    _Alignas(KSI_CACHE_LINE) ksi_rlizard_factor r_factor;
    uint16_t product[KSI_RLIZARD_MAX_N], bits[KSI_RLIZARD_MAX_N];
    ksi_rlizard_ternary_factor(key->ring, &r_factor, r, set->r_weight);

    ksi_rlizard_multiply(key->ring, product, &key->a, &r_factor);
    round_and_pack(set, out, product, set->p_bits);

    ksi_rlizard_multiply(key->ring, product, &key->b, &r_factor);
    ksi_rlizard_kernels_here()->unpack(bits, message, n, 1);
    const uint16_t half_q = (uint16_t)(1U << set->q_bits >> 1);
    for (size_t i = 0; i < n; i++) {
        product[i] = (uint16_t)(product[i] + bits[i] * half_q);
    }
    round_and_pack(set, out + n / 8 * set->p_bits, product, set->p2_bits);

    ksi_wipe(r_factor.values, n * sizeof *r_factor.values);
    ksi_wipe(product, n * sizeof *product);
    ksi_wipe(bits, n * sizeof *bits);
}

void ksi_rlizard_decrypt(const ksi_rlizard_set *set, const ksi_ntt *ring,
                         const ksi_rlizard_factor *s, const uint8_t *encrypted, uint8_t *message) {
    const ksi_rlizard_kernels *kernels = ksi_rlizard_kernels_here();
    const size_t n = set->n;
    _Alignas(KSI_CACHE_LINE) ksi_rlizard_factor c1;
    uint16_t values[KSI_RLIZARD_MAX_N], c2[KSI_RLIZARD_MAX_N];
    kernels->unpack(values, encrypted, n, set->p_bits);
    kernels->unpack(c2, encrypted + n / 8 * set->p_bits, n, set->p2_bits);
    ksi_rlizard_dense_factor(ring, &c1, values);
    ksi_rlizard_multiply(ring, values, &c1, s);

    const uint16_t scale = (uint16_t)(1U << (set->p_bits - set->p2_bits));
    const uint16_t quarter_p = (uint16_t)(1U << set->p_bits >> 2);
    const unsigned top_bit = (set->p_bits - 1) & 15;
    for (size_t i = 0; i < n; i++) {
        values[i] = (uint16_t)(c2[i] * scale - values[i] + quarter_p) >> top_bit;
    }
    kernels->pack(message, values, n, 1);
    ksi_wipe(values, n * sizeof *values);
}

ks_status ks_rlizard_encrypt(ks_rlizard_set set_id, const uint8_t *public_key,
                             size_t public_key_size, const uint8_t *seed, const uint8_t *message,
                             size_t message_size, uint8_t *encrypted, size_t encrypted_size) {
    const ksi_rlizard_set *set = ksi_rlizard_set_of(set_id);
    if (!set) {
        return KS_ERR_SET;
    }
    const ks_rlizard_info info = ksi_rlizard_info(set);
    if (!ksi_holds(public_key, public_key_size, 1, info.public_key_bytes) ||
        !ksi_holds(message, message_size, 1, info.message_bytes) ||
        !ksi_holds(encrypted, encrypted_size, 1, info.encrypted_bytes)) {
        return KS_ERR_LENGTH;
    }
    ksi_rlizard_public key;
    ksi_rlizard_encryptor encryptor;
    struct {
        uint8_t seed[KS_SEED_BYTES], random[4 * KSI_RLIZARD_MAX_WEIGHT];
        uint16_t r[KSI_RLIZARD_MAX_WEIGHT];
    } coins;
    ksi_rlizard_load_public(&key, set, public_key);
    ks_status status = ksi_rlizard_prepare(&encryptor, &key);
    status = status == KS_OK ? ksi_seed(coins.seed, seed) : status;
    if (status == KS_OK) {
        ksi_rlizard_hash(set, KSI_RLIZARD_DOMAIN_ENCRYPT, (ks_bytes){key.hash, sizeof key.hash},
                         (ks_bytes){coins.seed, sizeof coins.seed}, coins.random,
                         4 * (size_t)set->r_weight);
        ksi_rlizard_sample(set->n, set->r_weight, coins.random, coins.r);
        ksi_rlizard_encrypt(&encryptor, message, coins.r, encrypted);
    }
    ksi_wipe(&coins, sizeof coins);
    return status;
}

ks_status ks_rlizard_decrypt(ks_rlizard_set set_id, const uint8_t *secret_key,
                             size_t secret_key_size, const uint8_t *encrypted,
                             size_t encrypted_size, uint8_t *message, size_t message_size) {
    const ksi_rlizard_set *set = ksi_rlizard_set_of(set_id);
    if (!set) {
        return KS_ERR_SET;
    }
    const ks_rlizard_info info = ksi_rlizard_info(set);
    if (!ksi_holds(secret_key, secret_key_size, 1, info.secret_key_bytes) ||
        !ksi_holds(encrypted, encrypted_size, 1, info.encrypted_bytes) ||
        !ksi_holds(message, message_size, 1, info.message_bytes)) {
        return KS_ERR_LENGTH;
    }
    struct {
        ksi_rlizard_secret key;
        ksi_rlizard_factor s;
    } work;
    const ksi_ntt *ring = ksi_rlizard_ring(set->n);
    const ks_status status =
        ring ? ksi_rlizard_load_secret(&work.key, set, secret_key) : KS_ERR_MEMORY;
    if (status == KS_OK) {
        ksi_rlizard_ternary_factor(ring, &work.s, work.key.s, set->s_weight);
        ksi_rlizard_decrypt(set, ring, &work.s, encrypted, message);
    }
    ksi_wipe(&work, sizeof work);
    return status;
}
