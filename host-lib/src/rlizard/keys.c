/* Making and loading keys.
 *
 * public key = rho || pack(b, q_bits), where rho is the seed of a
 * secret key = the terms of s || k || public key
 */
#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "core/random.h"
#include "rlizard/kernels.h"

/* Each quarter has its own stream, so that four permutations run side by side. */
static void expand_a(const ksi_rlizard_set *set, uint16_t *a, const uint8_t *rho) {
    uint8_t packed[KSI_RLIZARD_MAX_N * KSI_RLIZARD_SETS_MAX_Q_BITS / 8];
    const size_t quarter = (size_t)set->n * set->q_bits / 32;
    ksi_shake shakes[4];
    uint8_t *quarters[4];
    for (uint8_t j = 0; j < 4; j++) {
        ksi_rlizard_hash_begin(&shakes[j], set, KSI_RLIZARD_DOMAIN_A);
        ksi_shake_absorb(&shakes[j], rho, KSI_RLIZARD_HASH_BYTES);
        ksi_shake_absorb(&shakes[j], &j, 1);
        quarters[j] = packed + j * quarter;
    }
    ksi_shake_squeeze_many(shakes, 4, quarters, quarter);
    ksi_rlizard_kernels_here()->unpack(a, packed, set->n, set->q_bits);
}

/* The magnitude is the number of table values below a word's low bits; its top bit is the sign. */
static void add_noise(const ksi_rlizard_set *set, uint16_t *b, const uint16_t *words) {
    uint16_t low_bits = 0;
    for (size_t step = 0; step < KSI_RLIZARD_MAX_NOISE; step++) {
        low_bits |= set->noise[step];
    }
    for (size_t step = 0; set->noise[step] != low_bits; step++) {
        const uint16_t threshold = set->noise[step];
        for (size_t i = 0; i < set->n; i++) {
            const uint16_t beyond = (uint16_t)(threshold - (words[i] & low_bits)) >> 15;
            b[i] = (uint16_t)(b[i] + beyond - 2 * (beyond & words[i] >> 15));
        }
    }
}

ks_status ks_rlizard_keygen(ks_rlizard_set set_id, const uint8_t *seed, uint8_t *public_key,
                            size_t public_key_size, uint8_t *secret_key, size_t secret_key_size) {
    const ksi_rlizard_set *set = ksi_rlizard_set_of(set_id);
    if (!set) {
        return KS_ERR_SET;
    }
    const ks_rlizard_info info = ksi_rlizard_info(set);
    if (!ksi_holds(public_key, public_key_size, 1, info.public_key_bytes) ||
        !ksi_holds(secret_key, secret_key_size, 1, info.secret_key_bytes)) {
        return KS_ERR_LENGTH;
    }
    struct {
        uint8_t seed[KS_SEED_BYTES], s_random[4 * KSI_RLIZARD_MAX_WEIGHT];
        uint16_t s[KSI_RLIZARD_MAX_WEIGHT], e_random[KSI_RLIZARD_MAX_N], b[KSI_RLIZARD_MAX_N];
        ksi_shake shake;
        ksi_rlizard_factor a_factor, s_factor;
    } work;
    const ksi_ntt *ring = ksi_rlizard_ring(set->n);
    const ks_status status = ring ? ksi_seed(work.seed, seed) : KS_ERR_MEMORY;
    if (status != KS_OK) {
        return status;
    }
    const size_t s_bytes = set->s_weight * sizeof *work.s;
    ksi_rlizard_hash_begin(&work.shake, set, KSI_RLIZARD_DOMAIN_KEY);
    ksi_shake_absorb(&work.shake, work.seed, KS_SEED_BYTES);
    ksi_shake_squeeze(&work.shake, public_key, KSI_RLIZARD_HASH_BYTES);
    ksi_shake_squeeze(&work.shake, secret_key + s_bytes, info.message_bytes);
    ksi_shake_squeeze(&work.shake, work.s_random, 4 * (size_t)set->s_weight);
    ksi_shake_squeeze(&work.shake, work.e_random, set->n * sizeof *work.e_random);

    ksi_rlizard_sample(set->n, set->s_weight, work.s_random, work.s);
    ksi_rlizard_ternary_factor(ring, &work.s_factor, work.s, set->s_weight);
    expand_a(set, work.b, public_key);
    ksi_rlizard_dense_factor(ring, &work.a_factor, work.b);
    ksi_rlizard_multiply(ring, work.b, &work.a_factor, &work.s_factor);
    add_noise(set, work.b, work.e_random);

    ksi_rlizard_kernels_here()->pack(public_key + KSI_RLIZARD_HASH_BYTES, work.b, set->n,
                                     set->q_bits);
    KSI_DECLASSIFY(public_key, public_key_size); /* it is the public key */
    memcpy(secret_key, work.s, s_bytes);
    memmove(secret_key + s_bytes + info.message_bytes, public_key, public_key_size);
    ksi_wipe(&work, sizeof work);
    return KS_OK;
}

void ksi_rlizard_load_public(ksi_rlizard_public *key, const ksi_rlizard_set *set,
                             const uint8_t *bytes) {
    key->set = set;
    const ks_bytes whole = {bytes, ksi_rlizard_info(set).public_key_bytes};
    ksi_rlizard_hash(set, KSI_RLIZARD_DOMAIN_PUBLIC_KEY, whole, (ks_bytes){0}, key->hash,
                     sizeof key->hash);
    expand_a(set, key->a, bytes);
    ksi_rlizard_kernels_here()->unpack(key->b, bytes + KSI_RLIZARD_HASH_BYTES, set->n, set->q_bits);
}

/* A repeated or out-of-range term leaves the polynomial short of its weight. */
static bool has_full_weight(const ksi_rlizard_set *set, const uint16_t *terms) {
    int16_t dense[KSI_RLIZARD_MAX_N];
    ksi_rlizard_kernels_here()->scatter(dense, set->n, terms, set->s_weight);
    uint16_t weight = 0;
    for (size_t i = 0; i < set->n; i++) {
        weight += dense[i] & 1;
    }
    ksi_wipe(dense, set->n * sizeof *dense);
    KSI_DECLASSIFY(&weight, sizeof weight); /* the same for every valid key */
    return weight == set->s_weight;
}

ks_status ksi_rlizard_load_secret(ksi_rlizard_secret *key, const ksi_rlizard_set *set,
                                  const uint8_t *bytes) {
    const size_t s_bytes = set->s_weight * sizeof *key->s;
    memcpy(key->s, bytes, s_bytes);
    if (!has_full_weight(set, key->s)) {
        ksi_wipe(key, sizeof *key);
        return KS_ERR_BAD_KEY;
    }
    memcpy(key->rejection, bytes + s_bytes, set->n / 8);
    ksi_rlizard_load_public(&key->public_key, set, bytes + s_bytes + set->n / 8);
    return KS_OK;
}
