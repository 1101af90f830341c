/* Encryption, in constant time, four words to a task so that they share Keccak permutations. */
#include "core/bytes.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/random.h"
#include "peks/encrypt_card.h"
#include "peks/hash.h"
#include "peks/rounding.h"
#include "peks/ternary.h"

typedef struct {
    ksi_hashed h1[KSI_HASH_WAYS];
    uint32_t r_transform[KSI_PEKS_MAX_N];
    uint32_t product[KSI_PEKS_MAX_N];
    int32_t small[KSI_PEKS_MAX_N]; /* r, then e1, then e2 */
    uint8_t k[KSI_HASH_WAYS][KS_PEKS_MAX_K_BYTES];
    uint8_t coins[KSI_PEKS_COINS_BYTES];
    ksi_shake noise;
} scratch;

typedef struct {
    const ks_peks_public_key *key;
    const ks_bytes *words;
    size_t count;
    const uint8_t *seed;
    uint8_t *ciphertexts;
    uint8_t *ks;
    scratch *workers;
} encrypt_job;

void ksi_peks_coins(uint8_t coins[KSI_PEKS_COINS_BYTES], const ks_peks_public_key *key,
                    const uint8_t seed[KS_SEED_BYTES], uint64_t index, ks_bytes word) {
    /* With the key and word hashed in, even a repeated seed never shares r between keywords. */
    ksi_shake shake;
    ksi_shake256_begin(&shake, KSI_PEKS_DOMAIN_COINS);
    ksi_shake_absorb(&shake, seed, KS_SEED_BYTES);
    ksi_shake_absorb(&shake, key->id, sizeof key->id);
    ksi_shake_absorb(&shake, &index, sizeof index);
    ksi_shake_absorb(&shake, word.data, word.size);
    ksi_shake_squeeze(&shake, coins, KSI_PEKS_COINS_BYTES);
    ksi_wipe(&shake, sizeof shake);
}

static void draw_k(const ksi_peks_params *params, ksi_shake *noise, uint8_t *k) {
    ksi_shake_squeeze(noise, k, params->b_count / 8);
    for (size_t probe = 0; probe < params->probes; probe++) {
        k[probe * KSI_PEKS_PROBE_STRIDE / 8] &= 0xfe;
    }
}

/* A = compress(r h + e1) */
static void make_a(const ks_peks_public_key *key, scratch *s, uint8_t *out) {
    const size_t n = key->params->n;
    const unsigned bits = key->params->a_bits;
    const ksi_modulus m = key->ntt->modulus;
    ksi_ntt_multiply(key->ntt, s->product, s->r_transform, key->h_transform);
    ksi_ntt_inverse(key->ntt, s->product);
    ksi_sample_ternary(&s->noise, s->small, n);
    for (size_t i = 0; i < n; i++) {
        const uint32_t sum = ksi_mod_fold(s->product[i] + ksi_mod_lift(s->small[i], m.q), m.q);
        s->product[i] = ksi_compress(sum, bits, m);
    }
    ksi_pack(out, s->product, n, bits);
}

/* B = compress(r H1(w) + e2 + floor(q/2) k), at b_count evenly spaced coefficients. */
static void make_b(const ks_peks_public_key *key, scratch *s, uint32_t *h1, const uint8_t *k,
                   uint8_t *out) {
    const size_t count = key->params->b_count, spacing = key->params->n / count;
    const unsigned bits = key->params->b_bits;
    const ksi_modulus m = key->ntt->modulus;
    ksi_ntt_forward(key->ntt, h1);
    ksi_ntt_multiply(key->ntt, h1, h1, s->r_transform);
    ksi_ntt_inverse(key->ntt, h1);
    ksi_sample_ternary(&s->noise, s->small, count);
    for (size_t j = 0; j < count; j++) {
        const int32_t message = (k[j / 8] >> j % 8 & 1) * (int32_t)(m.q / 2);
        const uint32_t sum = h1[j * spacing] + ksi_mod_lift(s->small[j] + message, m.q);
        s->product[j] = ksi_compress(ksi_mod_fold(sum, m.q), bits, m);
    }
    ksi_pack(out, s->product, count, bits);
}

static ks_status encrypt_group(void *context, size_t group, unsigned worker) {
    const encrypt_job *job = context;
    const ks_peks_public_key *key = job->key;
    const ksi_peks_params *params = key->params;
    const size_t first = group * KSI_HASH_WAYS, count = ksi_min(KSI_HASH_WAYS, job->count - first);
    const size_t k_bytes = ks_peks_k_bytes(params->id);
    scratch *s = &job->workers[worker];
    const uint8_t *ks[KSI_HASH_WAYS] = {0}, *bs[KSI_HASH_WAYS] = {0};
    uint8_t *tags[KSI_HASH_WAYS] = {0};

    ksi_peks_h1(params, key->id, job->words + first, count, s->h1);
    for (size_t i = 0, index = first; i < count; i++, index++) {
        uint8_t *a = job->ciphertexts + index * ks_peks_ciphertext_bytes(params->id);
        uint8_t *b = a + ksi_peks_a_bytes(params);
        ksi_peks_coins(s->coins, key, job->seed, index, job->words[index]);
        ksi_shake256_begin(&s->noise, KSI_PEKS_DOMAIN_NOISE);
        ksi_shake_absorb(&s->noise, s->coins, sizeof s->coins);

        draw_k(params, &s->noise, s->k[i]);
        ksi_sample_ternary(&s->noise, s->small, params->n);
        ksi_ntt_forward_signed(key->ntt, s->r_transform, s->small);
        make_a(key, s, a);
        make_b(key, s, s->h1[i].values, s->k[i], b);

        ks[i] = s->k[i];
        bs[i] = b;
        tags[i] = b + ksi_peks_b_bytes(params);
        if (job->ks) {
            memcpy(job->ks + index * k_bytes, s->k[i], k_bytes);
        }
    }
    ksi_peks_h2(params, ks, bs, count, tags);
    return KS_OK;
}

static ks_status encrypt_on_cpu(encrypt_job job, unsigned threads) {
    const size_t groups = (job.count + KSI_HASH_WAYS - 1) / KSI_HASH_WAYS;
    const size_t workers = ksi_min(threads, groups);
    job.workers = ksi_allocate(workers, sizeof(scratch));
    if (!job.workers) {
        return KS_ERR_MEMORY;
    }
    const ks_status status = ksi_parallel_for(threads, groups, encrypt_group, &job);
    ksi_wipe_and_free(job.workers, workers * sizeof(scratch));
    return status;
}

ks_status ks_peks_encrypt(ks_device *device, const ks_peks_public_key *key, const ks_bytes *words,
                          size_t count, const uint8_t *seed, uint8_t *ciphertexts,
                          size_t ciphertexts_size, uint8_t *ks, size_t ks_size) {
    if (!key || !ksi_strings_valid(words, count)) {
        return KS_ERR_ARGUMENT;
    }
    const ks_peks_set set = key->params->id;
    if (!ksi_holds(ciphertexts, ciphertexts_size, count, ks_peks_ciphertext_bytes(set)) ||
        !ksi_holds(ks, ks_size, ks ? count : 0, ks_peks_k_bytes(set))) {
        return KS_ERR_LENGTH;
    }
    uint8_t call_seed[KS_SEED_BYTES];
    struct ksi_card *card;
    ks_status status = ksi_device_card_for(device, set, &card);
    if (status == KS_OK) {
        status = ksi_seed(call_seed, seed);
    }
    if (status == KS_OK && count) {
        const encrypt_job job = {key, words, count, call_seed, ciphertexts, ks, NULL};
        status = card ? ksi_peks_card_encrypt(card, key, words, count, call_seed, ciphertexts, ks)
                      : encrypt_on_cpu(job, ks_device_threads(device));
    }
    ksi_wipe(call_seed, sizeof call_seed);
    return status;
}
