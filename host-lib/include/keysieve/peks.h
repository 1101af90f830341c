/* NTRU-PEKS: public-key encryption with keyword search. See docs/peks.md.
 *
 * Trapdoors and ciphertexts are fixed-size byte strings, laid end to end in batches. */
#ifndef KEYSIEVE_PEKS_H
#define KEYSIEVE_PEKS_H

#include <keysieve/device.h>
#include <keysieve/spec/peks.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KS_PEKS_MAX_K_BYTES 128
#define KS_PEKS_MAX_TRAPDOORS 65536

/* Sizes in bytes, or 0 for an unknown set. k is the secret that a match reveals. */
size_t ks_peks_public_key_bytes(ks_peks_set set);
size_t ks_peks_secret_key_bytes(ks_peks_set set);
size_t ks_peks_trapdoor_bytes(ks_peks_set set);
size_t ks_peks_ciphertext_bytes(ks_peks_set set);
size_t ks_peks_k_bytes(ks_peks_set set);

/* ---- Keys ---- */

typedef struct ks_peks_public_key ks_peks_public_key;
typedef struct ks_peks_secret_key ks_peks_secret_key;

/* Not constant-time: make keys on a machine that nobody else is timing. */
KS_CHECKED ks_status ks_peks_keygen(ks_peks_secret_key **key, ks_peks_set set, const uint8_t *seed);

KS_CHECKED ks_status ks_peks_secret_key_import(ks_peks_secret_key **key, ks_peks_set set,
                                               const uint8_t *bytes, size_t size);
KS_CHECKED ks_status ks_peks_secret_key_export(const ks_peks_secret_key *key, uint8_t *bytes,
                                               size_t size);
/* Borrowed: it lives as long as `key`. */
const ks_peks_public_key *ks_peks_secret_key_public(const ks_peks_secret_key *key);
void ks_peks_secret_key_free(ks_peks_secret_key *key);

KS_CHECKED ks_status ks_peks_public_key_import(ks_peks_public_key **key, ks_peks_set set,
                                               const uint8_t *bytes, size_t size);
KS_CHECKED ks_status ks_peks_public_key_export(const ks_peks_public_key *key, uint8_t *bytes,
                                               size_t size);
/* KS_KEY_ID_BYTES bytes that live as long as `key`. */
const uint8_t *ks_peks_public_key_id(const ks_peks_public_key *key);
ks_peks_set ks_peks_public_key_set(const ks_peks_public_key *key);
void ks_peks_public_key_free(ks_peks_public_key *key);

/* ---- Sender and owner ---- */

/* One ciphertext for each word. `ks` receives each ciphertext's k, or is NULL with size 0. */
KS_CHECKED ks_status ks_peks_encrypt(ks_device *device, const ks_peks_public_key *key,
                                     const ks_bytes *words, size_t count, const uint8_t *seed,
                                     uint8_t *ciphertexts, size_t ciphertexts_size, uint8_t *ks,
                                     size_t ks_size);

/* One trapdoor for each word: the same one in every release. The work stays on the CPU, and
 * `device` gives only its thread count. */
KS_CHECKED ks_status ks_peks_trapdoors(ks_device *device, const ks_peks_secret_key *key,
                                       const ks_bytes *words, size_t count, uint8_t *trapdoors,
                                       size_t trapdoors_size);

/* ---- Server ---- */

/* Skip the sieve and run Confirm on every pair. */
#define KS_PEKS_EXACT 1

/* `count` ciphertexts, in memory at `data` or, if that is NULL, in the file `fd` at `offset`. */
typedef struct ks_peks_range {
    const uint8_t *data;
    int fd;
    uint64_t offset;
    uint64_t count;
} ks_peks_range;

typedef struct ks_peks_match {
    uint64_t ciphertext; /* counted from 0 through all the ranges */
    uint32_t trapdoor;
    uint8_t k[KS_PEKS_MAX_K_BYTES]; /* ks_peks_k_bytes of it, then zeros */
} ks_peks_match;

typedef struct ks_peks_stats {
    uint64_t tests;    /* pairs of trapdoor and ciphertext */
    uint64_t probes;   /* dot products of the sieve */
    uint64_t confirms; /* pairs that reached Confirm */
    uint64_t cycles;   /* by a card's own counter; 0 on the CPU */
    uint64_t lanes;    /* a card's multiply lanes; 0 on the CPU */
} ks_peks_stats;

/* Receives the matches in ascending order of (ciphertext, trapdoor), on the calling thread. It is
 * called every so often even with none; `scanned` counts the ciphertexts finished so far.
 * Returning nonzero ends the test with KS_ERR_CANCELLED. */
typedef int (*ks_peks_sink)(void *context, const ks_peks_match *matches, size_t count,
                            uint64_t scanned);

/* Tests every trapdoor against every ciphertext, in memory that does not grow with the ranges.
 * `flags` is 0 or KS_PEKS_EXACT, and `stats` may be NULL. After an error, the matches delivered
 * are true but incomplete. */
KS_CHECKED ks_status ks_peks_test(ks_device *device, ks_peks_set set, const uint8_t *trapdoors,
                                  size_t trapdoors_size, const ks_peks_range *ranges,
                                  size_t range_count, unsigned flags, ks_peks_sink sink,
                                  void *context, ks_peks_stats *stats);

#ifdef __cplusplus
}
#endif
#endif
