/* Encryption, in constant time, with several words to a task so that they share Keccak
 * permutations. */
#include "core/bytes.h"
#include "core/cpu.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/random.h"
#include "peks/encrypt_card.h"
#include "peks/hash.h"
#include "peks/product.h"
#include "peks/ternary.h"

/* The first blocks of each noise stream, which nearly always hold all that is drawn from it. */
#define MAX_NOISE_BYTES (8 * KSI_SHAKE256_RATE)

typedef struct {
    ksi_hashed h1[KSI_HASH_WAYS];
    uint32_t r_transform[KSI_PEKS_MAX_N];
    uint32_t product[KSI_PEKS_MAX_N];
    int32_t small[KSI_PEKS_MAX_N]; /* r, then e1, then e2 */
    uint8_t coins[KSI_HASH_WAYS][KSI_PEKS_COINS_BYTES];
    uint8_t noise[KSI_HASH_WAYS][MAX_NOISE_BYTES]; /* each begins with k */
    ksi_shake streams[KSI_HASH_WAYS];
    ksi_peks_rings rings;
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

/* With the key and word hashed in, even a repeated seed never shares r between keywords. */
static void absorb_for_coins(ksi_shake *shake, const ks_peks_public_key *key, const uint8_t *seed,
                             uint64_t index, ks_bytes word) {
    ksi_shake256_begin(shake, KSI_PEKS_DOMAIN_COINS);
    ksi_shake_absorb(shake, seed, KS_SEED_BYTES);
    ksi_shake_absorb(shake, key->id, sizeof key->id);
    ksi_shake_absorb(shake, &index, sizeof index);
    ksi_shake_absorb(shake, word.data, word.size);
}

void ksi_peks_coins(uint8_t coins[KSI_PEKS_COINS_BYTES], const ks_peks_public_key *key,
                    const uint8_t seed[KS_SEED_BYTES], uint64_t index, ks_bytes word) {
    ksi_shake shake;
    absorb_for_coins(&shake, key, seed, index, word);
    ksi_shake_squeeze(&shake, coins, KSI_PEKS_COINS_BYTES);
    ksi_wipe(&shake, sizeof shake);
}

/* Starts the noise streams of `count` words, and returns the bytes squeezed from each. */
static size_t squeeze_noise(const encrypt_job *job, scratch *s, size_t first, size_t count) {
    const ksi_peks_params *params = job->key->params;
    uint8_t *coins[KSI_HASH_WAYS] = {0}, *noise[KSI_HASH_WAYS] = {0};
    for (size_t i = 0; i < count; i++) {
        absorb_for_coins(&s->streams[i], job->key, job->seed, first + i, job->words[first + i]);
        coins[i] = s->coins[i];
        noise[i] = s->noise[i];
    }
    ksi_shake_squeeze_many(s->streams, count, coins, KSI_PEKS_COINS_BYTES);
    for (size_t i = 0; i < count; i++) {
        ksi_shake256_begin(&s->streams[i], KSI_PEKS_DOMAIN_NOISE);
        ksi_shake_absorb(&s->streams[i], coins[i], KSI_PEKS_COINS_BYTES);
    }
    const size_t digits = 2 * params->n + params->b_count; /* 4.75 to a byte, on average */
    const size_t blocks = (params->b_count / 8 + digits * 4 / 19) / KSI_SHAKE256_RATE + 1;
    const size_t size = ksi_min(blocks * KSI_SHAKE256_RATE, sizeof s->noise[0]);
    ksi_shake_squeeze_many(s->streams, count, noise, size);
    return size;
}

/* Writes A and B for word `i` of a group, and leaves k at the start of its noise. */
static void encrypt_one(const encrypt_job *job, scratch *s, size_t i, size_t noise_bytes,
                        uint8_t *out) {
    const ksi_peks_params *params = job->key->params;
    const ksi_peks_loops *loops = ksi_peks_best_loops();
    const ksi_ntt *ntt = s->rings.whole;
    const size_t n = params->n, b_count = params->b_count;
    uint8_t *k = s->noise[i];
    ks_bytes rest = {k + b_count / 8, noise_bytes - b_count / 8};
    for (size_t probe = 0; probe < params->probes; probe++) {
        k[probe * KSI_PEKS_PROBE_STRIDE / 8] &= 0xfe;
    }
    const size_t stride =
        (size_t)KSI_CACHE_LINE * (ksi_cpu_prefetch() == KSI_PREFETCH_SPARSE ? 4 : 1);
    for (size_t at = 0; at < ksi_peks_a_bytes(params); at += stride) {
        __builtin_prefetch(out + at, 1); /* the output is far larger than the caches */
    }
    ksi_sample_ternary_after(&rest, &s->streams[i], s->small, n);
    ksi_ntt_forward_signed(ntt, s->r_transform, s->small);

    /* A = compress(r h + e1) */
    ksi_ntt_multiply(ntt, s->product, s->r_transform, job->key->h_transform);
    ksi_ntt_inverse(ntt, s->product);
    ksi_sample_ternary_after(&rest, &s->streams[i], s->small, n);
    loops->add_and_compress(s->product, s->small, n, params->a_bits, params->q);
    ksi_pack(out, s->product, n, params->a_bits);

    /* B = compress(r H1(w) + e2 + floor(q/2) k) */
    uint32_t *h1 = s->h1[i].values;
    ksi_ntt_forward(ntt, h1);
    ksi_peks_product_at_b(&s->rings, s->product, h1, h1, s->r_transform);
    ksi_sample_ternary_after(&rest, &s->streams[i], s->small, b_count);
    loops->add_message(s->small, k, b_count, params->q);
    loops->add_and_compress(s->product, s->small, b_count, params->b_bits, params->q);
    ksi_pack(out + ksi_peks_a_bytes(params), s->product, b_count, params->b_bits);
}

static ks_status encrypt_group(void *context, size_t group, unsigned worker) {
    const encrypt_job *job = context;
    const ksi_peks_params *params = job->key->params;
    const size_t first = group * KSI_HASH_WAYS, count = ksi_min(KSI_HASH_WAYS, job->count - first);
    const size_t k_bytes = ks_peks_k_bytes(params->id);
    scratch *s = &job->workers[worker];
    const uint8_t *ks[KSI_HASH_WAYS] = {0}, *bs[KSI_HASH_WAYS] = {0};
    uint8_t *tags[KSI_HASH_WAYS] = {0};
    if (ksi_peks_rings_of(&s->rings, params) != KS_OK) {
        return KS_ERR_MEMORY;
    }

    ksi_peks_h1(params, job->key->id, job->words + first, count, s->h1);
    const size_t noise_bytes = squeeze_noise(job, s, first, count);
    for (size_t i = 0, index = first; i < count; i++, index++) {
        uint8_t *ciphertext = job->ciphertexts + index * ks_peks_ciphertext_bytes(params->id);
        encrypt_one(job, s, i, noise_bytes, ciphertext);
        ks[i] = s->noise[i];
        bs[i] = ciphertext + ksi_peks_a_bytes(params);
        tags[i] = ciphertext + ksi_peks_a_bytes(params) + ksi_peks_b_bytes(params);
        if (job->ks) {
            memcpy(job->ks + index * k_bytes, ks[i], k_bytes);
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
