/* The encryption of Ducas, Lyubashevsky and Prest (2014) under the Fujisaki-Okamoto transform:
 * the message decides the noise, so the recipient can encrypt it again and compare. */
#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "core/random.h"
#include "ibe/ibe.h"
#include "peks/rounding.h"
#include "peks/ternary.h"

typedef struct {
    ksi_shake coins;
    uint8_t message[KS_PEKS_MAX_K_BYTES];
    int32_t small[KSI_PEKS_MAX_N];
    uint32_t r_transform[KSI_PEKS_MAX_N];
    uint32_t product[KSI_PEKS_MAX_N];
} scratch;

size_t ks_ibe_ciphertext_size(const ks_ibe_public_key *key) {
    return ksi_peks_a_bytes(key->ring.params) + ksi_peks_b_bytes(key->ring.params);
}

/* Starts SHAKE256(domain || key id || secret || identity). */
static void begin_hash(ksi_shake *shake, const char *domain, const ks_peks_public_key *ring,
                       const uint8_t *secret, size_t secret_size, ks_bytes identity) {
    ksi_shake256_begin(shake, domain);
    ksi_shake_absorb(shake, ring->id, sizeof ring->id);
    ksi_shake_absorb(shake, secret, secret_size);
    ksi_shake_absorb(shake, identity.data, identity.size);
}

/* Packs one in `spacing` of the coefficients of r*factor, plus s->small, in `bits` each. */
static void pack_sample(const ksi_ntt *ntt, scratch *s, const uint32_t *factor_transform,
                        size_t spacing, unsigned bits, uint8_t *out) {
    const ksi_modulus m = ntt->modulus;
    const size_t count = ntt->n / spacing;
    ksi_ntt_multiply(ntt, s->product, s->r_transform, factor_transform);
    ksi_ntt_inverse(ntt, s->product);
    for (size_t j = 0; j < count; j++) {
        const uint32_t sum = s->product[j * spacing] + ksi_mod_lift(s->small[j], m.q);
        s->product[j] = ksi_compress(ksi_mod_fold(sum, m.q), bits, m);
    }
    ksi_pack(out, s->product, count, bits);
}

/* From s->message to its ciphertext and shared secret. */
static void seal(const ks_peks_public_key *ring, ks_bytes identity,
                 const uint32_t *target_transform, scratch *s, uint8_t *ciphertext,
                 uint8_t secret[KS_IBE_SECRET_BYTES]) {
    const ksi_peks_params *params = ring->params;
    const size_t spacing = params->n / params->b_count;
    begin_hash(&s->coins, KSI_IBE_DOMAIN_COINS, ring, s->message, params->b_count / 8, identity);
    ksi_shake_squeeze(&s->coins, secret, KS_IBE_SECRET_BYTES);
    ksi_sample_ternary(&s->coins, s->small, params->n);
    ksi_ntt_forward_signed(ring->ntt, s->r_transform, s->small);

    ksi_sample_ternary(&s->coins, s->small, params->n);
    pack_sample(ring->ntt, s, ring->h_transform, 1, params->a_bits, ciphertext);

    ksi_sample_ternary(&s->coins, s->small, params->b_count);
    for (size_t j = 0; j < params->b_count; j++) {
        const uint32_t bit_set = ksi_ct_barrier(0U - (s->message[j / 8] >> j % 8 & 1));
        s->small[j] += (int32_t)(bit_set & params->q / 2);
    }
    pack_sample(ring->ntt, s, target_transform, spacing, params->b_bits,
                ciphertext + ksi_peks_a_bytes(params));
}

/* Bit j of s->message is whether B_j - (A*t)_(j N / b_count) is nearer to q/2 than to 0. */
static void decrypt(const ks_ibe_identity_key *key, const uint8_t *ciphertext, scratch *s) {
    const ksi_peks_params *params = key->public_key.ring.params;
    const ksi_ntt *ntt = key->public_key.ring.ntt;
    const uint32_t q = params->q;
    const unsigned a_bits = params->a_bits;
    ksi_unpack(s->product, ciphertext, params->n, a_bits);
    for (size_t i = 0; i < ntt->n; i++) {
        s->product[i] = ksi_expand(s->product[i], a_bits, q);
    }
    ksi_ntt_forward(ntt, s->product);
    ksi_ntt_multiply(ntt, s->product, s->product, key->t_transform);
    ksi_ntt_inverse(ntt, s->product);

    uint32_t b[KSI_PEKS_SETS_MAX_B_COUNT];
    const size_t spacing = params->n / params->b_count;
    ksi_unpack(b, ciphertext + ksi_peks_a_bytes(params), params->b_count, params->b_bits);
    memset(s->message, 0, sizeof s->message);
    for (size_t j = 0; j < params->b_count; j++) {
        const uint32_t noisy = ksi_expand(b[j], params->b_bits, q) - s->product[j * spacing];
        const uint32_t d = ksi_mod_lift((int32_t)noisy, q);
        s->message[j / 8] |= (uint8_t)(((q - 4 * d) & (4 * d - 3 * q)) >> 31 << j % 8);
    }
}

static bool buffers_fit(const ks_ibe_public_key *key, const uint8_t *ciphertext,
                        size_t ciphertext_size, const uint8_t *secret, size_t secret_size) {
    return ksi_holds(ciphertext, ciphertext_size, 1, ks_ibe_ciphertext_size(key)) &&
           ksi_holds(secret, secret_size, 1, KS_IBE_SECRET_BYTES);
}

ks_status ks_ibe_encaps(const ks_ibe_public_key *key, const uint8_t *identity, size_t identity_size,
                        const uint8_t *seed, uint8_t *ciphertext, size_t ciphertext_size,
                        uint8_t *secret, size_t secret_size) {
    const ks_bytes name = {identity, identity_size};
    ks_status status = key ? ksi_ibe_check_identity(name) : KS_ERR_ARGUMENT;
    if (status != KS_OK) {
        return status;
    }
    if (!buffers_fit(key, ciphertext, ciphertext_size, secret, secret_size)) {
        return KS_ERR_LENGTH;
    }
    const ks_peks_public_key *ring = &key->ring;
    uint8_t call_seed[KS_SEED_BYTES];
    status = ksi_seed(call_seed, seed);
    if (status == KS_OK) {
        scratch s;
        ksi_hashed target;
        begin_hash(&s.coins, KSI_IBE_DOMAIN_MESSAGE, ring, call_seed, sizeof call_seed, name);
        ksi_shake_squeeze(&s.coins, s.message, ring->params->b_count / 8);
        ksi_ibe_hash_identity(&target, ring, name);
        ksi_ntt_forward(ring->ntt, target.values);
        seal(ring, name, target.values, &s, ciphertext, secret);
        ksi_wipe(&s, sizeof s);
    }
    ksi_wipe(call_seed, sizeof call_seed);
    return status;
}

ks_status ks_ibe_decaps(const ks_ibe_identity_key *key, const uint8_t *ciphertext,
                        size_t ciphertext_size, uint8_t *secret, size_t secret_size) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    if (!buffers_fit(&key->public_key, ciphertext, ciphertext_size, secret, secret_size)) {
        return KS_ERR_LENGTH;
    }
    scratch s;
    uint8_t again[sizeof(uint32_t) * (KSI_PEKS_MAX_N + KSI_PEKS_SETS_MAX_B_COUNT)];
    decrypt(key, ciphertext, &s);
    seal(&key->public_key.ring, ks_ibe_identity_key_identity(key), key->target.values, &s, again,
         secret);
    uint32_t differs = ksi_ct_differ(again, ciphertext, ciphertext_size);
    KSI_DECLASSIFY(&differs, sizeof differs); /* the result of the call */
    ksi_wipe(&s, sizeof s);
    ksi_wipe(again, ciphertext_size);
    if (differs) {
        ksi_wipe(secret, secret_size);
        return KS_ERR_DECRYPT;
    }
    return KS_OK;
}
