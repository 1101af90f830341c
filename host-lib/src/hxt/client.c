/* The client's half, all but the search: connecting, the word counts, and fetching records. */
#include "hxt/client.h"

#include <sodium.h>
#include <stdlib.h>

#include "core/ct.h"
#include "core/memory.h"
#include "core/try.h"

ks_status ksi_hxt_request_new(ks_buffer *request, const ks_hxt_client *client, uint8_t step,
                              size_t count, size_t size) {
    ksi_file_header header = {KSI_FILES_KIND_HXT_REQUEST, step, .count = count};
    memcpy(header.key_id, client->layout.info.id, KS_KEY_ID_BYTES);
    return ksi_message_new(request, &header, size);
}

ks_status ksi_hxt_send(const ks_hxt_link *link, ks_buffer *request, ks_status status,
                       ksi_hxt_reply *reply) {
    KSI_DECLASSIFY(request->data, request->size); /* it is sent */
    KSI_TRY(ksi_message_finish(request, link && link->exchange ? status : KS_ERR_ARGUMENT));
    const uint32_t checksum = ksi_message_checksum(request->data, request->size);
    ks_bytes received = {0}, body;
    status = link->exchange(link->context, request->data, request->size, &received);
    ks_buffer_free(request);
    KSI_TRY(status);
    ksi_file_header header;
    KSI_TRY(
        ksi_message_open(&header, &body, KSI_FILES_KIND_HXT_REPLY, received.data, received.size));
    if (body.size < sizeof checksum || ksi_load32(body.data) != checksum) {
        return KS_ERR_MISMATCH;
    }
    *reply =
        (ksi_hxt_reply){header.count, {body.data + sizeof checksum, body.size - sizeof checksum}};
    return KS_OK;
}

static ks_status describe(ks_hxt_client *client, const ks_hxt_key *key, const ks_hxt_link *link) {
    ks_buffer request;
    ksi_hxt_reply reply;
    KSI_TRY(ksi_hxt_request_new(&request, client, KSI_HXT_STEP_DESCRIBE, 0, 0));
    KSI_TRY(ksi_hxt_send(link, &request, KS_OK, &reply));
    const uint8_t *head = reply.payload.data;
    KSI_TRY(ksi_hxt_layout_read(&client->layout, head, reply.payload.size));
    if (memcmp(client->layout.info.key_id, key->id, sizeof key->id) != 0) {
        return KS_ERR_KEY_MISMATCH;
    }
    ksi_hxt_secrets_derive(&client->secrets, key, client->layout.info.id);
    uint8_t tag[KSI_HXT_DESCRIPTOR_TAG_BYTES];
    ksi_hxt_descriptor_tag(&client->secrets, tag, head);
    int differs =
        crypto_verify_16(tag, head + KSI_MESSAGE_PREFIX_BYTES + KSI_HXT_DESCRIPTOR_TAG_OFFSET);
    KSI_DECLASSIFY(&differs, sizeof differs); /* the caller is told */
    return differs ? KS_ERR_DECRYPT : KS_OK;
}

ks_status ks_hxt_connect(ks_hxt_client **client, const ks_hxt_key *key, const ks_hxt_link *link,
                         ks_hxt_info *info) {
    if (!client || !key || !info) {
        return KS_ERR_ARGUMENT;
    }
    *client = ksi_secret_allocate(sizeof **client);
    const ks_status status = *client ? describe(*client, key, link) : KS_ERR_MEMORY;
    if (status == KS_OK) {
        *info = (*client)->layout.info;
    } else {
        ks_hxt_client_free(*client);
        *client = NULL;
    }
    return status;
}

void ks_hxt_client_free(ks_hxt_client *client) {
    if (client) {
        ks_buffer_free(&client->counts);
        ksi_secret_free(client);
    }
}

/* The padding is fetched too: to stop early would show the server how many words there are. */
static ks_status download(const ks_hxt_client *client, const ks_hxt_link *link, ks_buffer *counts) {
    const uint64_t total = client->layout.end - client->layout.counts;
    ksi_file_header header = {.kind = KSI_FILES_KIND_HXT_COUNTS};
    memcpy(header.key_id, client->layout.info.id, KS_KEY_ID_BYTES);
    uint64_t size = 0, kept = 0;
    for (uint64_t offset = 0; offset < total; offset += KSI_HXT_REPLY_BYTES) {
        const size_t wanted = ksi_min(KSI_HXT_REPLY_BYTES, total - offset);
        ks_buffer request;
        ksi_hxt_reply reply;
        KSI_TRY(ksi_hxt_request_new(&request, client, KSI_HXT_STEP_COUNTS, wanted, sizeof offset));
        ksi_store64(ksi_message_body(&request), offset);
        KSI_TRY(ksi_hxt_send(link, &request, KS_OK, &reply));
        if (reply.payload.size != wanted) {
            return KS_ERR_MALFORMED;
        }
        const size_t skipped = offset ? 0 : sizeof size;
        if (!offset) {
            size = ksi_load64(reply.payload.data) ^ client->secrets.keys.counts_length_mask;
            KSI_DECLASSIFY(&size, sizeof size); /* the length of the result */
            KSI_TRY(size <= total - skipped ? ksi_message_new(counts, &header, size)
                                            : KS_ERR_DECRYPT);
        }
        const size_t piece = ksi_min(wanted - skipped, size - kept);
        memcpy(ksi_message_body(counts) + kept, reply.payload.data + skipped, piece);
        kept += piece;
    }
    return KS_OK;
}

ks_status ks_hxt_download_counts(const ks_hxt_client *client, const ks_hxt_link *link,
                                 ks_buffer *counts) {
    if (ksi_buffer_clear(counts) != KS_OK || !client) {
        return KS_ERR_ARGUMENT;
    }
    return ksi_message_finish(counts, download(client, link, counts));
}

ks_status ks_hxt_load_counts(ks_hxt_client *client, const uint8_t *counts, size_t size,
                             ks_buffer *note) {
    if (ksi_buffer_clear(note) != KS_OK || !client) {
        return KS_ERR_ARGUMENT;
    }
    const size_t note_size = client->layout.note_bytes;
    ksi_file_header header;
    ks_bytes sealed;
    KSI_TRY(ksi_message_open(&header, &sealed, KSI_FILES_KIND_HXT_COUNTS, counts, size));
    if (memcmp(header.key_id, client->layout.info.id, KS_KEY_ID_BYTES) != 0) {
        return KS_ERR_MISMATCH;
    }
    if (sealed.size < note_size + KSI_HXT_SEAL_BYTES) {
        return KS_ERR_MALFORMED;
    }
    ks_buffer opened;
    KSI_TRY(ksi_buffer_new(&opened, sealed.size - KSI_HXT_SEAL_BYTES));
    ks_status status =
        ksi_hxt_unseal(client->secrets.keys.counts, 0, opened.data, sealed.data, sealed.size);
    if (status == KS_OK) {
        status = ksi_buffer_new(note, note_size);
    }
    if (status == KS_OK) {
        KSI_DECLASSIFY(opened.data, opened.size); /* looked up by hash, as in ksi_hxt_hash_word */
        memcpy(note->data, opened.data, note_size);
        ks_buffer_free(&client->counts);
        client->counts = opened;
    } else {
        ks_buffer_free(&opened);
    }
    return status;
}

static int compare_entry(const void *word, const void *entry) {
    const uint64_t wanted = *(const uint64_t *)word;
    const uint64_t found = KSI_GET((const uint8_t *)entry, KSI_HXT_COUNT_WORD);
    return (wanted > found) - (wanted < found);
}

uint32_t ksi_hxt_count_of(const ks_hxt_client *client, ksi_hxt_hash word) {
    const size_t note_size = client->layout.note_bytes;
    const uint8_t *entry = bsearch(&word.high, client->counts.data + note_size,
                                   (client->counts.size - note_size) / KSI_HXT_COUNT_BYTES,
                                   KSI_HXT_COUNT_BYTES, compare_entry);
    return entry ? (uint32_t)KSI_GET(entry, KSI_HXT_COUNT_RECORDS) : 0;
}

ks_status ks_hxt_count(const ks_hxt_client *client, const uint8_t *word, size_t size,
                       uint32_t *count) {
    if (!client || !client->counts.data || (!word && size) || !count) {
        return KS_ERR_ARGUMENT;
    }
    *count = ksi_hxt_count_of(client, ksi_hxt_hash_word(&client->secrets, (ks_bytes){word, size}));
    return KS_OK;
}

static ks_status unseal_records(const ks_hxt_client *client, const uint32_t *numbers,
                                ksi_hxt_reply reply, ks_buffer *records) {
    const size_t overhead = KSI_HXT_NUMBER_BYTES + KSI_HXT_SEAL_BYTES;
    if (reply.payload.size < reply.count * overhead) {
        return KS_ERR_MALFORMED;
    }
    KSI_TRY(ksi_buffer_new(records, reply.payload.size - reply.count * KSI_HXT_SEAL_BYTES));
    const uint8_t *in = reply.payload.data;
    uint8_t *out = records->data;
    size_t left = reply.payload.size - reply.count * overhead; /* bytes of plaintext */
    for (size_t i = 0; i < reply.count; i++) {
        const size_t sealed_size = ksi_load32(in), size = sealed_size - KSI_HXT_SEAL_BYTES;
        if (size > left) {
            return KS_ERR_MALFORMED;
        }
        ksi_store32(out, (uint32_t)size);
        KSI_TRY(ksi_hxt_unseal(client->secrets.keys.records, numbers[i], out + KSI_HXT_NUMBER_BYTES,
                               in + KSI_HXT_NUMBER_BYTES, sealed_size));
        in += KSI_HXT_NUMBER_BYTES + sealed_size;
        out += KSI_HXT_NUMBER_BYTES + size;
        left -= size;
    }
    return left ? KS_ERR_MALFORMED : KS_OK;
}

ks_status ks_hxt_fetch(const ks_hxt_client *client, const ks_hxt_link *link,
                       const uint32_t *numbers, size_t count, size_t *fetched, ks_buffer *records) {
    if (ksi_buffer_clear(records) != KS_OK || !client || !numbers || !count || !fetched) {
        return KS_ERR_ARGUMENT;
    }
    *fetched = 0;
    count = ksi_min(count, KSI_HXT_BATCH_ITEMS);
    ks_buffer request;
    ksi_hxt_reply reply;
    KSI_TRY(
        ksi_hxt_request_new(&request, client, KSI_HXT_STEP_FETCH, count, count * sizeof *numbers));
    memcpy(ksi_message_body(&request), numbers, count * sizeof *numbers);
    KSI_TRY(ksi_hxt_send(link, &request, KS_OK, &reply));
    const ks_status status = reply.count && reply.count <= count
                                 ? unseal_records(client, numbers, reply, records)
                                 : KS_ERR_MALFORMED;
    if (status == KS_OK) {
        *fetched = reply.count;
    } else {
        ks_buffer_free(records);
    }
    return status;
}
