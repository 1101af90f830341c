/* Conjunctive search over one's own encrypted records, in time proportional to the rarest word:
 * OXT (Cash et al., CRYPTO 2013) and HXT (Lai et al., CCS 2018). They rest on Diffie-Hellman in
 * ristretto255, and are NOT post-quantum.
 *
 * The owner builds an index, which never changes, and gives it to a server. The server is trusted
 * to follow the protocol. Words are byte strings; records are counted from 0 in the order added.
 * docs/hxt.md lists what the server learns.
 */
#ifndef KEYSIEVE_HXT_H
#define KEYSIEVE_HXT_H

#include <keysieve/buffer.h>
#include <keysieve/device.h>
#include <keysieve/spec/hxt.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KS_HXT_MAX_WORDS 64

/* What an index shows of itself. */
typedef struct ks_hxt_info {
    uint8_t id[KS_KEY_ID_BYTES];
    uint8_t key_id[KS_KEY_ID_BYTES];
    unsigned protocols; /* a sum of ks_hxt_protocol values */
    uint64_t records;
    uint64_t pairs; /* of a word and a record that has it */
    uint64_t bytes;
} ks_hxt_info;

/* ---- Keys. One key may build any number of indexes. ---- */

typedef struct ks_hxt_key ks_hxt_key;

KS_CHECKED ks_status ks_hxt_key_generate(ks_hxt_key **key, const uint8_t *seed);
KS_CHECKED ks_status ks_hxt_key_save(const ks_hxt_key *key, ks_buffer *file);
KS_CHECKED ks_status ks_hxt_key_load(ks_hxt_key **key, const uint8_t *file, size_t size);
void ks_hxt_key_free(ks_hxt_key *key);

/* ---- Building: add every record, then finish ----
 *
 * The index goes to `descriptor`, an empty file that stays the caller's. After KS_ERR_IO, errno has
 * the cause. After any failure but a refused argument, the builder can only be freed. */

typedef struct ks_hxt_builder ks_hxt_builder;

/* `note` is any bytes, which are sealed along with the word counts. */
KS_CHECKED ks_status ks_hxt_builder_new(ks_hxt_builder **builder, const ks_hxt_key *key,
                                        unsigned protocols, const uint8_t *note, size_t note_size,
                                        const uint8_t *seed, int descriptor);
KS_CHECKED ks_status ks_hxt_builder_add(ks_hxt_builder *builder, const uint8_t *record,
                                        size_t record_size, const ks_bytes *words, size_t count);

/* Optional, for progress: ends the adding and encrypts some pairs, of `total` in all. */
KS_CHECKED ks_status ks_hxt_builder_advance(ks_hxt_builder *builder, ks_device *device,
                                            uint64_t *done, uint64_t *total);

/* `counts` is for the client to keep. It is sealed, but its length shows the number of words. */
KS_CHECKED ks_status ks_hxt_builder_finish(ks_hxt_builder *builder, ks_device *device,
                                           ks_hxt_info *info, ks_buffer *counts);
void ks_hxt_builder_free(ks_hxt_builder *builder);

/* ---- The server, which has no key and keeps nothing between requests ---- */

typedef struct ks_hxt_index ks_hxt_index;

/* Maps the file, which must not change while it is open; the descriptor may be closed. Each page
 * is checked when it is first read, and damage gives KS_ERR_CHECKSUM. */
KS_CHECKED ks_status ks_hxt_index_open(ks_hxt_index **index, int descriptor, ks_hxt_info *info);
void ks_hxt_index_close(ks_hxt_index *index);

/* Checks every page. */
KS_CHECKED ks_status ks_hxt_index_verify(const ks_hxt_index *index);

KS_CHECKED ks_status ks_hxt_index_exchange(const ks_hxt_index *index, ks_device *device,
                                           const uint8_t *request, size_t request_size,
                                           ks_buffer *reply);

/* ---- The client ---- */

/* Takes a request to ks_hxt_index_exchange. The reply must stay valid until the next exchange, or
 * until the call that was given the link returns. That call passes any failure on. */
typedef struct ks_hxt_link {
    ks_status (*exchange)(void *context, const uint8_t *request, size_t size, ks_bytes *reply);
    void *context;
} ks_hxt_link;

typedef struct ks_hxt_client ks_hxt_client;

/* Learns which index the server has, and checks that this key built it. */
KS_CHECKED ks_status ks_hxt_connect(ks_hxt_client **client, const ks_hxt_key *key,
                                    const ks_hxt_link *link, ks_hxt_info *info);
void ks_hxt_client_free(ks_hxt_client *client);

/* A search needs the word counts, to pick the rarest word. If they were not kept, the index has a
 * copy, padded to 12 bytes a pair. */
KS_CHECKED ks_status ks_hxt_download_counts(const ks_hxt_client *client, const ks_hxt_link *link,
                                            ks_buffer *counts);
KS_CHECKED ks_status ks_hxt_load_counts(ks_hxt_client *client, const uint8_t *counts, size_t size,
                                        ks_buffer *note);

/* How many records have a word. This asks nothing of the server. */
KS_CHECKED ks_status ks_hxt_count(const ks_hxt_client *client, const uint8_t *word, size_t size,
                                  uint32_t *count);

/* The records that have all of 1 to KS_HXT_MAX_WORDS words: ascending, 4 little-endian bytes each.
 * One that has the rarest word but lacks another is included with a chance under 2^-20.
 * KS_ERR_SET if the index was not built for the protocol. */
KS_CHECKED ks_status ks_hxt_search(const ks_hxt_client *client, ks_device *device,
                                   const ks_hxt_link *link, ks_hxt_protocol protocol,
                                   const ks_bytes *words, size_t count, ks_buffer *numbers);

/* Fetches and decrypts the first `*fetched` of these records: as many as fit one reply, and at
 * least one. Each follows its length, which has 4 little-endian bytes. */
KS_CHECKED ks_status ks_hxt_fetch(const ks_hxt_client *client, const ks_hxt_link *link,
                                  const uint32_t *numbers, size_t count, size_t *fetched,
                                  ks_buffer *records);

#ifdef __cplusplus
}
#endif
#endif
