/* Each step ends with the call that it is about, so that nothing covers what that call leaves. */
#include <keysieve/ese.h>
#include <keysieve/ibe.h>
#include <keysieve/rlizard.h>
#include <sodium.h>

#include "archive/keys.h"
#include "secrets.h"

#define WORDS 9 /* a whole group of sponges, and one alone */
#define IDENTITY (const uint8_t *)"alice", 5

static uint8_t file[1 << 15], ciphertexts[WORDS << 13], result[1 << 13];
static const uint8_t public_seed[KS_SEED_BYTES];

const uint8_t *fresh(void) {
    static uint8_t pool[128][KS_SEED_BYTES];
    static size_t used;
    if (!used) {
        randombytes_buf_deterministic(pool, sizeof pool, public_seed);
    }
    EXPECT(used < COUNT(pool));
    secret(pool[used], KS_SEED_BYTES);
    return pool[used++];
}

static ks_peks_secret_key *peks_key;

static void peks_load(ks_peks_set set) {
    const size_t size = ks_peks_secret_key_bytes(set);
    OK(ks_peks_keygen(&peks_key, set, public_seed));
    OK(ks_peks_secret_key_export(peks_key, file, size));
    ks_peks_secret_key_free(peks_key);
    secret(file, size);
    secret(file + size - 48, KS_SEED_BYTES); /* the sampler's seed */
    OK(ks_peks_secret_key_import(&peks_key, set, file, size));
}

static void peks_trapdoor(ks_peks_set set) {
    const ks_bytes word = {fresh(), KS_SEED_BYTES};
    OK(ks_peks_trapdoors(NULL, peks_key, &word, 1, result, ks_peks_trapdoor_bytes(set)));
    secret_result(result, ks_peks_trapdoor_bytes(set));
}

static void peks_trapdoors_in_lanes(ks_peks_set set) {
    const ks_bytes words[] = {{fresh(), KS_SEED_BYTES}, {fresh(), 17}, {fresh(), 18}};
    const size_t each = ks_peks_trapdoor_bytes(set);
    OK(ks_peks_trapdoors(NULL, peks_key, words, COUNT(words), file, COUNT(words) * each));
    secret_result(file, each);
    secret_result(file + (COUNT(words) - 1) * each, each);
    publish(file, sizeof file);
}

static void peks_encrypt(ks_peks_set set) {
    ks_bytes words[WORDS];
    for (size_t i = 0; i < WORDS; i++) {
        words[i] = (ks_bytes){fresh(), KS_SEED_BYTES};
    }
    const size_t k_bytes = ks_peks_k_bytes(set);
    OK(ks_peks_encrypt(NULL, ks_peks_secret_key_public(peks_key), words, WORDS, fresh(),
                       ciphertexts, WORDS * ks_peks_ciphertext_bytes(set), result,
                       WORDS * k_bytes));
    secret_result(result, k_bytes);
    secret_result(result + (WORDS - 1) * k_bytes, k_bytes);
}

static uint8_t rlizard_public[1 << 14];
static ks_rlizard_info rlizard;
static ks_rlizard_set rlizard_set;

/* Moves on to the next set. */
static void rlizard_keygen(ks_peks_set set) {
    (void)set;
    OK(ks_rlizard_describe(++rlizard_set, &rlizard));
    OK(ks_rlizard_keygen(rlizard_set, fresh(), rlizard_public, rlizard.public_key_bytes, file,
                         rlizard.secret_key_bytes));
    secret(file, rlizard.secret_key_bytes - rlizard.public_key_bytes);
}

static void rlizard_encaps(ks_peks_set set) {
    (void)set;
    OK(ks_rlizard_encaps(NULL, rlizard_set, rlizard_public, rlizard.public_key_bytes, fresh(), 2,
                         ciphertexts, 2 * rlizard.ciphertext_bytes, result,
                         2 * rlizard.shared_secret_bytes));
    secret_result(result, rlizard.shared_secret_bytes);
}

static void rlizard_decaps(ks_peks_set set) {
    (void)set;
    publish(ciphertexts, sizeof ciphertexts);
    publish(result, sizeof result);
    ciphertexts[rlizard.ciphertext_bytes] ^= 1; /* the second is rejected */
    OK(ks_rlizard_decaps(NULL, rlizard_set, file, rlizard.secret_key_bytes, 0, 2, ciphertexts,
                         2 * rlizard.ciphertext_bytes, result, 2 * rlizard.shared_secret_bytes));
    secret_result(result + rlizard.shared_secret_bytes, rlizard.shared_secret_bytes);
}

static void rlizard_encrypt_and_decrypt(ks_peks_set set) {
    (void)set;
    const size_t size = rlizard.message_bytes;
    randombytes_buf(result, size);
    secret(result, size);
    OK(ks_rlizard_encrypt(rlizard_set, rlizard_public, rlizard.public_key_bytes, fresh(), result,
                          size, ciphertexts, rlizard.encrypted_bytes));
    publish(ciphertexts, sizeof ciphertexts);
    OK(ks_rlizard_decrypt(rlizard_set, file, rlizard.secret_key_bytes, ciphertexts,
                          rlizard.encrypted_bytes, result, size));
    secret_result(result, size);
}

static ks_ibe_identity_key *ibe_key;

static void ibe_extract(ks_peks_set set) {
    ks_ibe_master_key *master;
    OK(ks_ibe_setup(&master, set, public_seed));
    const size_t size = ks_ibe_master_key_size(master);
    const size_t public_size = ks_ibe_public_key_size(ks_ibe_master_key_public(master));
    OK(ks_ibe_master_key_export(master, file, size));
    ks_ibe_master_key_free(master);
    secret(file + public_size, size - public_size);
    OK(ks_ibe_master_key_import(&master, file, size));
    OK(ks_ibe_extract(&ibe_key, master, IDENTITY));
    ks_ibe_master_key_free(master);
}

static void ibe_store_and_load(ks_peks_set set) {
    const size_t size = ks_ibe_identity_key_size(ibe_key), t_size = ks_peks_trapdoor_bytes(set);
    OK(ks_ibe_identity_key_export(ibe_key, file, size));
    ks_ibe_identity_key_free(ibe_key);
    secret_result(file + size - t_size, t_size);
    OK(ks_ibe_identity_key_import(&ibe_key, file, size));
}

static void ibe_encaps(ks_peks_set set) {
    (void)set;
    const ks_ibe_public_key *key = ks_ibe_identity_key_public(ibe_key);
    OK(ks_ibe_encaps(key, IDENTITY, fresh(), ciphertexts, ks_ibe_ciphertext_size(key), result,
                     KS_IBE_SECRET_BYTES));
    secret_result(result, KS_IBE_SECRET_BYTES);
}

static void ibe_decaps(ks_peks_set set) {
    (void)set;
    const size_t size = ks_ibe_ciphertext_size(ks_ibe_identity_key_public(ibe_key));
    publish(ciphertexts, size);
    ciphertexts[0] ^= 1;
    EXPECT(ks_ibe_decaps(ibe_key, ciphertexts, size, result, KS_IBE_SECRET_BYTES) ==
           KS_ERR_DECRYPT);
    ciphertexts[0] ^= 1;
    OK(ks_ibe_decaps(ibe_key, ciphertexts, size, result, KS_IBE_SECRET_BYTES));
    secret_result(result, KS_IBE_SECRET_BYTES);
}

static ks_ese_secret_key *ese_key;
static size_t ese_size;

static void ese_encrypt(ks_peks_set set) {
    OK(ks_ese_keygen(&ese_key, set, fresh()));
    const ks_ese_public_key *key = ks_ese_secret_key_public(ese_key);
    ese_size = ks_ese_overhead(key) + KS_SEED_BYTES;
    OK(ks_ese_encrypt(key, fresh(), KS_SEED_BYTES, ciphertexts, ese_size));
}

static void ese_decrypt(ks_peks_set set) {
    (void)set;
    publish(ciphertexts, ese_size);
    OK(ks_ese_decrypt(ese_key, ciphertexts, ese_size, result, KS_SEED_BYTES));
    secret_result(result, KS_SEED_BYTES);
}

/* Opening is left out: it derives the same key, and then libsodium branches on the tag. */
static void memo_seal(ks_peks_set set) {
    (void)set;
    ks_archive_secret_key *key;
    OK(ks_archive_keygen(&key, &(ks_archive_key_options){.set = KS_PEKS_1024}));
    secret(key->seed, sizeof key->seed);
    OK(ks_archive_memo_seal(key, fresh(), KS_SEED_BYTES, ciphertexts,
                            KS_SEED_BYTES + KS_ARCHIVE_MEMO_BYTES));
    ks_archive_secret_key_free(key);
}

#define RLIZARD_SET rlizard_keygen, rlizard_encaps, rlizard_decaps, rlizard_encrypt_and_decrypt

operation *const operations[] = {
    peks_load,
    peks_trapdoor,
    peks_trapdoors_in_lanes,
    peks_encrypt,
    bundle_find_secrets,
    bundle_encrypt_full,
    bundle_encrypt_padded,
    RLIZARD_SET,
    RLIZARD_SET,
    RLIZARD_SET,
    RLIZARD_SET,
    RLIZARD_SET,
    ibe_extract,
    ibe_store_and_load,
    ibe_encaps,
    ibe_decaps,
    ese_encrypt,
    ese_decrypt,
    memo_seal,
    pir_retrieve,
    shve_encrypt_and_token,
    hxt_build_and_search,
    NULL,
};
