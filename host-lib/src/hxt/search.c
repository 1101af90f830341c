/* The client's search. It knows the length of the rarest word's list from its counts, so OXT takes
 * one exchange for a batch of candidates, and HXT two. */
#include <stdlib.h>

#include "core/ct.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/try.h"
#include "hxt/client.h"
#include "hxt/derive.h"
#include "hxt/shve.h"

typedef struct {
    const ks_hxt_client *client;
    ks_device *device;
    const ks_hxt_link *link;
    ksi_hxt_word rarest;
    size_t candidates, terms;
    ksi_scalar powers[KS_HXT_MAX_WORDS]; /* of the other words */
    ksi_aes coins;
    uint32_t *found;
    size_t found_count;
    /* The batch in hand */
    size_t first, count;
    const uint8_t *xtags;
    uint8_t *items;
} search;

/* The other words go in the order of their hashes, which says nothing of how common they are. */
static void choose_terms(search *work, ks_hxt_protocol protocol, const ks_bytes *words,
                         size_t count) {
    const ks_hxt_client *client = work->client;
    ksi_hxt_hash hashes[KS_HXT_MAX_WORDS];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = ksi_hxt_hash_word(&client->secrets, words[i]);
    }
    qsort(hashes, count, sizeof *hashes, ksi_hxt_compare_hashes);
    size_t rarest = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t records = ksi_hxt_count_of(client, hashes[i]);
        if (i == 0 || records < work->candidates) {
            rarest = i;
            work->candidates = records;
        }
    }
    ksi_hxt_word word;
    for (size_t i = 0; i < count; i++) {
        if (i && ksi_hxt_compare_hashes(&hashes[i - 1], &hashes[i]) == 0) {
            continue;
        }
        ksi_hxt_word_derive(&client->secrets, i == rarest ? &work->rarest : &word, hashes[i],
                            client->layout.attempt);
        if (i != rarest) {
            memcpy(work->powers[work->terms++],
                   protocol == KS_PROTOCOL_HXT ? word.hxt_power : word.oxt_power,
                   sizeof(ksi_scalar));
        }
    }
    ksi_wipe(&word, sizeof word);
    ksi_wipe(hashes, sizeof hashes);
}

static size_t points_bytes(const search *work) {
    return work->terms * KSI_HXT_POINT_BYTES;
}

static ks_status write_xtokens(void *context, size_t i, unsigned worker) {
    (void)worker;
    const search *work = context;
    ksi_scalar z;
    ksi_hxt_scalar(&work->rarest.list, z, (uint32_t)(work->first + i));
    ks_status status = KS_OK;
    for (size_t term = 0; status == KS_OK && term < work->terms; term++) {
        status = ksi_hxt_raise(work->items + (i * work->terms + term) * KSI_HXT_POINT_BYTES, z,
                               work->powers[term]);
    }
    ksi_wipe(z, sizeof z);
    return status;
}

/* The SHVE token that asks for a 1 at every Bloom bit of the candidate's xtags. */
static ks_status write_token(void *context, size_t i, unsigned worker) {
    (void)worker;
    const search *work = context;
    const size_t size = points_bytes(work);
    uint8_t *item = work->items + i * (size + KSI_HXT_LOCK_BYTES);
    memcpy(item, work->xtags + i * size, size);
    uint64_t positions[KSI_HXT_MAX_POSITIONS];
    const size_t count = ksi_hxt_position_set(&work->client->layout, positions, item, work->terms);
    struct {
        uint8_t sum[KSI_SHVE_WORD_BYTES], fresh[KSI_SHVE_WORD_BYTES];
    } s = {0};
    ksi_shve_add(&work->client->secrets.shve, s.sum, positions, count, NULL);
    ksi_aes_prf(&work->coins, s.fresh, work->first + i, 1);
    ksi_shve_lock(item + size, s.sum, s.fresh);
    ksi_wipe(&s, sizeof s);
    return KS_OK;
}

static ks_status ask(search *work, uint8_t step, ksi_hxt_reply *reply) {
    const bool locks = step == KSI_HXT_STEP_HXT;
    const size_t item_size = points_bytes(work) + (locks ? KSI_HXT_LOCK_BYTES : 0);
    ks_buffer request;
    KSI_TRY(ksi_hxt_request_new(&request, work->client, step, work->count,
                                KSI_HXT_BATCH_BYTES + work->count * item_size));
    uint8_t *fields = ksi_message_body(&request);
    memcpy(fields + KSI_HXT_BATCH_STAG_OFFSET, work->rarest.stag, KSI_HXT_BATCH_STAG_BYTES);
    KSI_PUT(fields, KSI_HXT_BATCH_FIRST, work->first);
    KSI_PUT(fields, KSI_HXT_BATCH_TERMS, work->terms);
    work->items = fields + KSI_HXT_BATCH_BYTES;
    const ks_status status =
        ksi_parallel_for(ksi_hxt_threads(work->device, work->count), work->count,
                         locks ? write_token : write_xtokens, work);
    return ksi_hxt_send(work->link, &request, status, reply);
}

static ks_status take_matches(search *work, ksi_hxt_reply reply) {
    if (!ksi_holds(reply.payload.data, reply.payload.size, reply.count, KSI_HXT_MATCH_BYTES)) {
        return KS_ERR_MALFORMED;
    }
    size_t least = work->first; /* places ascend, so `found` cannot overflow */
    for (size_t i = 0; i < reply.count; i++) {
        const uint8_t *match = reply.payload.data + i * KSI_HXT_MATCH_BYTES;
        const size_t place = KSI_GET(match, KSI_HXT_MATCH_PLACE);
        uint32_t record = ksi_hxt_mask_record(&work->rarest, (uint32_t)place,
                                              (uint32_t)KSI_GET(match, KSI_HXT_MATCH_RECORD));
        KSI_DECLASSIFY(&record, sizeof record); /* the result */
        if (place < least || place >= work->first + work->count ||
            record >= work->client->layout.info.records) {
            return KS_ERR_MALFORMED;
        }
        least = place + 1;
        work->found[work->found_count++] = record;
    }
    return KS_OK;
}

static ks_status search_batch(search *work, ks_hxt_protocol protocol) {
    ksi_hxt_reply reply;
    if (protocol == KS_PROTOCOL_OXT || !work->terms) {
        KSI_TRY(ask(work, KSI_HXT_STEP_OXT, &reply));
    } else {
        KSI_TRY(ask(work, KSI_HXT_STEP_XTAGS, &reply));
        if (reply.count != work->count || reply.payload.size != work->count * points_bytes(work)) {
            return KS_ERR_MALFORMED;
        }
        work->xtags = reply.payload.data;
        KSI_TRY(ask(work, KSI_HXT_STEP_HXT, &reply));
    }
    return take_matches(work, reply);
}

static int ascending(const void *x, const void *y) {
    return (*(const uint32_t *)x > *(const uint32_t *)y) -
           (*(const uint32_t *)x < *(const uint32_t *)y);
}

static ks_status run(search *work, ks_hxt_protocol protocol, ks_buffer *numbers) {
    uint8_t key[KSI_AES_KEY_BYTES];
    KSI_TRY(ksi_derive_fresh(key, sizeof key, KSI_HXT_DOMAIN_TOKENS, NULL));
    ksi_aes_init(&work->coins, key);
    ksi_wipe(key, sizeof key);
    KSI_TRY(ksi_buffer_new(numbers, work->candidates * sizeof *work->found));
    work->found = (uint32_t *)numbers->data;
    const size_t batch = KSI_HXT_BATCH_ITEMS / (work->terms ? work->terms : 1);
    for (; work->first < work->candidates; work->first += work->count) {
        work->count = ksi_min(batch, work->candidates - work->first);
        KSI_TRY(search_batch(work, protocol));
    }
    qsort(work->found, work->found_count, sizeof *work->found, ascending);
    numbers->size = work->found_count * sizeof *work->found;
    return KS_OK;
}

ks_status ks_hxt_search(const ks_hxt_client *client, ks_device *device, const ks_hxt_link *link,
                        ks_hxt_protocol protocol, const ks_bytes *words, size_t count,
                        ks_buffer *numbers) {
    if (ksi_buffer_clear(numbers) != KS_OK || !client || !client->counts.data || !count ||
        !ksi_strings_valid(words, count) ||
        (protocol != KS_PROTOCOL_HXT && protocol != KS_PROTOCOL_OXT)) {
        return KS_ERR_ARGUMENT;
    }
    if (count > KS_HXT_MAX_WORDS) {
        return KS_ERR_LIMIT;
    }
    if (!(client->layout.info.protocols & protocol)) {
        return KS_ERR_SET;
    }
    search work = {client, device, .link = link};
    choose_terms(&work, protocol, words, count);
    const ks_status status = run(&work, protocol, numbers);
    ksi_wipe(&work, sizeof work);
    if (status != KS_OK) {
        ks_buffer_free(numbers);
    }
    return status;
}
