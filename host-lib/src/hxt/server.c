/* The server's half. A reply's body begins with the checksum of the request that it answers. */
#include <sodium.h>
#include <stdlib.h>

#include "core/bytes.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/try.h"
#include "hxt/derive.h"
#include "hxt/index.h"
#include "hxt/shve.h"

_Static_assert(KSI_HXT_BATCH_ITEMS *(KSI_HXT_POINT_BYTES + KSI_HXT_LOCK_BYTES) +
                       KSI_HXT_PAGE_BYTES <
                   KSI_HXT_MAX_REQUEST_BYTES,
               "the longest request");

typedef struct {
    const ks_hxt_index *index;
    ks_device *device;
    ksi_file_header header; /* `set` is the step, and `count` the items */
    ks_bytes body;
    uint32_t checksum;
    ks_buffer *reply;
} exchange;

/* The candidates of one request. */
typedef struct {
    const ks_hxt_index *index;
    uint8_t step;
    ksi_aes stag;
    uint32_t first;
    size_t terms, stride;
    const uint8_t *items;
    uint8_t *xtags;
    struct {
        bool matches;
        uint32_t record;
    } *verdicts;
} batch;

static ks_status new_reply(const exchange *call, size_t count, size_t size, uint8_t **payload) {
    ksi_file_header header = {KSI_FILES_KIND_HXT_REPLY, call->header.set, .count = count};
    memcpy(header.key_id, call->header.key_id, KS_KEY_ID_BYTES);
    KSI_TRY(ksi_message_new(call->reply, &header, KSI_MESSAGE_CHECKSUM_BYTES + size));
    ksi_store32(ksi_message_body(call->reply), call->checksum);
    *payload = ksi_message_body(call->reply) + KSI_MESSAGE_CHECKSUM_BYTES;
    return KS_OK;
}

static ks_status reply_with(const exchange *call, const uint8_t *bytes, size_t size) {
    uint8_t *payload;
    KSI_TRY(new_reply(call, size, size, &payload));
    memcpy(payload, bytes, size);
    return KS_OK;
}

static ks_status send_counts(const exchange *call) {
    const ksi_hxt_layout *layout = &call->index->layout;
    if (call->body.size != KSI_HXT_OFFSET_BYTES || call->header.count > KSI_HXT_REPLY_BYTES ||
        ksi_load64(call->body.data) > layout->end) {
        return KS_ERR_MALFORMED;
    }
    const uint8_t *piece;
    KSI_TRY(ksi_hxt_index_read(call->index, layout->counts + ksi_load64(call->body.data),
                               call->header.count, &piece));
    return reply_with(call, piece, call->header.count);
}

static ks_status send_records(const exchange *call) {
    const size_t asked = call->header.count;
    if (!asked || asked > KSI_HXT_BATCH_ITEMS || call->body.size != asked * KSI_HXT_NUMBER_BYTES) {
        return KS_ERR_MALFORMED;
    }
    ks_bytes sealed[KSI_HXT_BATCH_ITEMS];
    size_t count = 0, size = 0;
    for (; count < asked; count++) {
        const uint32_t number = ksi_load32(call->body.data + count * KSI_HXT_NUMBER_BYTES);
        KSI_TRY(ksi_hxt_index_record(call->index, number, &sealed[count]));
        if (count && size + sealed[count].size > KSI_HXT_REPLY_BYTES) {
            break;
        }
        size += KSI_HXT_NUMBER_BYTES + sealed[count].size;
    }
    uint8_t *out;
    KSI_TRY(new_reply(call, count, size, &out));
    for (size_t i = 0; i < count; i++) {
        ksi_store32(out, (uint32_t)sealed[i].size);
        memcpy(out + KSI_HXT_NUMBER_BYTES, sealed[i].data, sealed[i].size);
        out += KSI_HXT_NUMBER_BYTES + sealed[i].size;
    }
    return KS_OK;
}

/* xtag = xtoken^y, in which z cancels. */
static ks_status unblind(uint8_t *xtag, const uint8_t *tuple, const uint8_t *xtoken) {
    return crypto_scalarmult_ristretto255(xtag, tuple + KSI_HXT_TUPLE_BLINDED_OFFSET, xtoken)
               ? KS_ERR_MALFORMED
               : KS_OK;
}

/* OXT stops at the first word that a candidate lacks. */
static ks_status test_in_filter(const batch *work, const uint8_t *tuple, const uint8_t *xtokens,
                                bool *matches) {
    const ksi_hxt_layout *layout = &work->index->layout;
    *matches = true;
    for (size_t term = 0; *matches && term < work->terms; term++) {
        uint8_t xtag[KSI_HXT_POINT_BYTES];
        uint64_t positions[KSI_HXT_BLOOM_HASHES];
        KSI_TRY(unblind(xtag, tuple, xtokens + term * KSI_HXT_POINT_BYTES));
        ksi_hxt_positions(layout, positions, xtag);
        for (size_t i = 0; *matches && i < KSI_HXT_BLOOM_HASHES; i++) {
            const uint8_t *byte;
            KSI_TRY(ksi_hxt_index_read(work->index, layout->filter + positions[i] / 8, 1, &byte));
            *matches = *byte >> positions[i] % 8 & 1;
        }
    }
    return KS_OK;
}

/* The SHVE query. The xtags, which came back with the lock, stand for its set of positions. */
static ks_status test_lock(const batch *work, const uint8_t *xtags, bool *matches) {
    const ksi_hxt_layout *layout = &work->index->layout;
    uint64_t positions[KSI_HXT_MAX_POSITIONS];
    uint8_t sum[KSI_SHVE_WORD_BYTES] = {0};
    for (size_t left = ksi_hxt_position_set(layout, positions, xtags, work->terms); left--;) {
        const uint8_t *word;
        KSI_TRY(ksi_hxt_index_read(work->index, layout->hidden + positions[left] * sizeof sum,
                                   sizeof sum, &word));
        ksi_xor(sum, word, sizeof sum);
    }
    *matches = ksi_shve_opens(xtags + work->terms * KSI_HXT_POINT_BYTES, sum);
    return KS_OK;
}

static ks_status serve_candidate(void *context, size_t i, unsigned worker) {
    (void)worker;
    const batch *work = context;
    const uint8_t *item = work->items + i * work->stride;
    uint8_t tuple[KSI_HXT_TUPLE_BYTES];
    KSI_TRY(ksi_hxt_index_tuple(work->index, &work->stag, work->first + (uint32_t)i, tuple));
    if (work->step == KSI_HXT_STEP_XTAGS) {
        for (size_t at = 0; at < work->stride; at += KSI_HXT_POINT_BYTES) {
            KSI_TRY(unblind(work->xtags + i * work->stride + at, tuple, item + at));
        }
        return KS_OK;
    }
    work->verdicts[i].record = (uint32_t)KSI_GET(tuple, KSI_HXT_TUPLE_RECORD);
    return work->step == KSI_HXT_STEP_OXT
               ? test_in_filter(work, tuple, item, &work->verdicts[i].matches)
               : test_lock(work, item, &work->verdicts[i].matches);
}

static ks_status open_batch(batch *work, const exchange *call) {
    const size_t count = call->header.count;
    const uint8_t *fields = call->body.data, step = call->header.set;
    if (call->body.size < KSI_HXT_BATCH_BYTES || !count || count > KSI_HXT_BATCH_ITEMS) {
        return KS_ERR_MALFORMED;
    }
    const size_t first = KSI_GET(fields, KSI_HXT_BATCH_FIRST),
                 terms = KSI_GET(fields, KSI_HXT_BATCH_TERMS);
    const size_t stride =
        terms * KSI_HXT_POINT_BYTES + (step == KSI_HXT_STEP_HXT ? KSI_HXT_LOCK_BYTES : 0);
    if (terms >= KS_HXT_MAX_WORDS || count * terms > KSI_HXT_BATCH_ITEMS ||
        first + count > UINT32_MAX || call->body.size != KSI_HXT_BATCH_BYTES + count * stride) {
        return KS_ERR_MALFORMED;
    }
    /* A single word needs no filter, and takes OXT's step on any index. */
    const unsigned needed = step != KSI_HXT_STEP_OXT ? KS_PROTOCOL_HXT
                            : terms                  ? KS_PROTOCOL_OXT
                                                     : 0;
    if (needed & ~call->index->layout.info.protocols) {
        return KS_ERR_SET;
    }
    *work = (batch){call->index,
                    step,
                    .first = (uint32_t)first,
                    .terms = terms,
                    .stride = stride,
                    .items = fields + KSI_HXT_BATCH_BYTES};
    ksi_aes_init(&work->stag, fields + KSI_HXT_BATCH_STAG_OFFSET);
    return KS_OK;
}

static ks_status send_matches(const exchange *call, const batch *work) {
    size_t found = 0;
    for (size_t i = 0; i < call->header.count; i++) {
        found += work->verdicts[i].matches;
    }
    uint8_t *out;
    KSI_TRY(new_reply(call, found, found * KSI_HXT_MATCH_BYTES, &out));
    for (size_t i = 0; i < call->header.count; i++) {
        if (work->verdicts[i].matches) {
            KSI_PUT(out, KSI_HXT_MATCH_PLACE, work->first + i);
            KSI_PUT(out, KSI_HXT_MATCH_RECORD, work->verdicts[i].record);
            out += KSI_HXT_MATCH_BYTES;
        }
    }
    return KS_OK;
}

static ks_status serve_batch(const exchange *call) {
    const size_t count = call->header.count;
    const unsigned threads = ksi_hxt_threads(call->device, count);
    batch work;
    KSI_TRY(open_batch(&work, call));
    if (work.step == KSI_HXT_STEP_XTAGS) {
        KSI_TRY(new_reply(call, count, count * work.stride, &work.xtags));
        return ksi_parallel_for(threads, count, serve_candidate, &work);
    }
    work.verdicts = ksi_allocate(count, sizeof *work.verdicts);
    ks_status status =
        work.verdicts ? ksi_parallel_for(threads, count, serve_candidate, &work) : KS_ERR_MEMORY;
    if (status == KS_OK) {
        status = send_matches(call, &work);
    }
    free(work.verdicts);
    return status;
}

static ks_status serve(const exchange *call) {
    if (call->header.set == KSI_HXT_STEP_DESCRIBE) {
        return call->body.size || call->header.count
                   ? KS_ERR_MALFORMED
                   : reply_with(call, call->index->file, KSI_HXT_HEAD_BYTES);
    }
    if (memcmp(call->header.key_id, call->index->layout.info.id, KS_KEY_ID_BYTES) != 0) {
        return KS_ERR_KEY_MISMATCH;
    }
    switch (call->header.set) {
    case KSI_HXT_STEP_COUNTS:
        return send_counts(call);
    case KSI_HXT_STEP_FETCH:
        return send_records(call);
    case KSI_HXT_STEP_OXT:
    case KSI_HXT_STEP_XTAGS:
    case KSI_HXT_STEP_HXT:
        return serve_batch(call);
    default:
        return KS_ERR_MALFORMED;
    }
}

ks_status ks_hxt_index_exchange(const ks_hxt_index *index, ks_device *device,
                                const uint8_t *request, size_t request_size, ks_buffer *reply) {
    if (ksi_buffer_clear(reply) != KS_OK || !index) {
        return KS_ERR_ARGUMENT;
    }
    exchange call = {index, device, .reply = reply};
    const ks_status opened = ksi_message_open(&call.header, &call.body, KSI_FILES_KIND_HXT_REQUEST,
                                              request, request_size);
    /* From here on, KS_ERR_CHECKSUM is about the index. */
    KSI_TRY(opened == KS_ERR_CHECKSUM ? KS_ERR_MALFORMED : opened);
    call.checksum = ksi_message_checksum(request, request_size);
    return ksi_message_finish(reply, serve(&call));
}
