/* k-anonymous private information retrieval: the client gets one row, and the server learns only
 * which block of k rows holds it.
 *
 *     client: ks_pir_query  ->  server: ks_pir_query_describe, ks_pir_answer  ->  ks_pir_decode
 *
 * Rows are byte strings, counted from 0. The server is trusted to follow the protocol: an answer is
 * not authenticated. docs/pir.md compares the schemes and lists what each side learns.
 */
#ifndef KEYSIEVE_PIR_H
#define KEYSIEVE_PIR_H

#include <keysieve/buffer.h>
#include <keysieve/device.h>
#include <keysieve/spec/pir.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The client ---- */

typedef struct ks_pir_key ks_pir_key;

KS_CHECKED ks_status ks_pir_key_generate(ks_pir_key **key, ks_pir_scheme scheme,
                                         const uint8_t *seed);
KS_CHECKED ks_status ks_pir_key_save(const ks_pir_key *key, ks_buffer *file);
KS_CHECKED ks_status ks_pir_key_load(ks_pir_key **key, const uint8_t *file, size_t size);
void ks_pir_key_free(ks_pir_key *key);
ks_pir_scheme ks_pir_key_scheme(const ks_pir_key *key);

/* Asks for row `index`, within the k rows from index - index % k on. The last block of a table may
 * have fewer rows to hide among. If `total_rows` is not 0, such a block joins the one before it. */
KS_CHECKED ks_status ks_pir_query(ks_device *device, const ks_pir_key *key, uint64_t k,
                                  uint64_t index, uint64_t total_rows, const uint8_t *seed,
                                  ks_buffer *query);

/* KS_ERR_MISMATCH if the answer is to a query for another index, and KS_ERR_NOT_FOUND if the table
 * ends before it. */
KS_CHECKED ks_status ks_pir_decode(ks_device *device, const ks_pir_key *key, const uint8_t *answer,
                                   size_t answer_size, uint64_t index, ks_buffer *row);

/* ---- The server ---- */

/* All that a query shows: it is for one of the `k` rows from `first` on. */
typedef struct ks_pir_query_info {
    ks_pir_scheme scheme;
    uint64_t first;
    uint64_t k;
} ks_pir_query_info;

KS_CHECKED ks_status ks_pir_query_describe(const uint8_t *query, size_t query_size,
                                           ks_pir_query_info *info);

/* `rows` are those of the query's block: k of them, or at least one if the table ends there.
 * A device with a card computes the ring-LWE products; the other schemes refuse it. */
KS_CHECKED ks_status ks_pir_answer(ks_device *device, const uint8_t *query, size_t query_size,
                                   const ks_bytes *rows, size_t row_count, const uint8_t *seed,
                                   ks_buffer *answer);

/* A block that is transformed once, so that ring-LWE queries are answered at the speed of memory.
 * It takes about eight times the space of its rows, and gives the same answers as ks_pir_answer. */
typedef struct ks_pir_prepared ks_pir_prepared;

KS_CHECKED ks_status ks_pir_prepare(ks_pir_prepared **prepared, ks_device *device, uint64_t first,
                                    uint64_t k, const ks_bytes *rows, size_t row_count);
void ks_pir_prepared_free(ks_pir_prepared *prepared);

/* KS_ERR_SET for another scheme, and KS_ERR_MISMATCH for another block. */
KS_CHECKED ks_status ks_pir_prepared_answer(ks_device *device, const ks_pir_prepared *prepared,
                                            const uint8_t *query, size_t query_size,
                                            ks_buffer *answer);

/* ---- Bare Paillier, with g = n + 1 ----
 *
 * Integers are little-endian. A modulus and a plaintext have 256 or 384 bytes, and a ciphertext has
 * twice that. */

/* The primes p and q of a Paillier or Goldwasser-Micali key, end to end. */
KS_CHECKED ks_status ks_pir_key_primes(const ks_pir_key *key, ks_buffer *primes);
KS_CHECKED ks_status ks_pir_key_modulus(const ks_pir_key *key, ks_buffer *modulus);

KS_CHECKED ks_status ks_paillier_encrypt(const uint8_t *modulus, size_t modulus_size,
                                         const uint8_t *plaintext, size_t plaintext_size,
                                         const uint8_t *seed, ks_buffer *ciphertext);
KS_CHECKED ks_status ks_paillier_decrypt(const ks_pir_key *key, const uint8_t *ciphertext,
                                         size_t ciphertext_size, ks_buffer *plaintext);

#ifdef __cplusplus
}
#endif
#endif
