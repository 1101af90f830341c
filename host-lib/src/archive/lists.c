#include "archive/lists.h"

#include <stdlib.h>

#include "archive/keystream.h"
#include "archive/shuffle.h"
#include "core/bytes.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/try.h"

#define HEAD KSI_ARCHIVE_HEAD_BYTES
#define GAP_BITS 7 /* in each byte of a gap; the eighth says that more follow */
#define MORE (1U << GAP_BITS)
#define MAX_GAP_BYTES 4

_Static_assert(KS_SEGMENT_MAX_RECORDS <= 1 << 8 * KSI_ARCHIVE_HEAD_SECOND_BYTES,
               "a head holds any record's index, and any list's length");

static uint64_t table_bytes(const ksi_index *index) {
    return (uint64_t)index->keywords * HEAD + index->list_bytes;
}

static void set_bit(uint8_t *bitmap, uint32_t record) {
    bitmap[record / 8] |= (uint8_t)(1 << record % 8);
}

/* ---- Writing ---- */

typedef struct {
    uint8_t kind;
    size_t size; /* in the area */
} packing;

/* Returns their size. With `out` NULL, it only measures them. */
static size_t put_gaps(uint8_t *out, ksi_posting_list list) {
    size_t size = 0;
    for (size_t i = 0; i < list.count; i++) {
        uint32_t gap = list.records[i] - (i ? list.records[i - 1] : 0);
        do {
            if (out) {
                out[size] = (uint8_t)(gap < MORE ? gap : gap | MORE);
            }
            size++;
        } while (gap >>= GAP_BITS);
    }
    return size;
}

static packing smallest_packing(ksi_posting_list list, size_t records) {
    if (list.count == 1 || list.count == 2) {
        return (packing){KSI_ARCHIVE_LIST_PAIR, 0};
    }
    const size_t bitmap = ksi_packed_bytes(records, 1);
    const size_t gaps = list.count < bitmap ? put_gaps(NULL, list) : bitmap;
    return gaps < bitmap ? (packing){KSI_ARCHIVE_LIST_GAPS, gaps}
                         : (packing){KSI_ARCHIVE_LIST_BITMAP, bitmap};
}

/* For a number above 0. */
static unsigned floor_log2(uint32_t number) {
    return 31 - (unsigned)__builtin_clz(number);
}

uint32_t ksi_padme(uint32_t size) {
    if (size < 2) {
        return size;
    }
    const unsigned exponent = floor_log2(size);
    const uint32_t dropped = (UINT32_C(1) << (exponent - floor_log2(exponent) - 1)) - 1;
    return (size + dropped) & ~dropped;
}

uint32_t ksi_lists_bytes(const ksi_postings *postings) {
    size_t total = 0; /* at most MAX_GAP_BYTES for each entry, which is 2^30 */
    for (size_t keyword = 0; keyword < postings->keyword_count; keyword++) {
        total += smallest_packing(ksi_postings_of(postings, keyword), postings->record_count).size;
    }
    return ksi_padme((uint32_t)total);
}

/* Writes a head, and any list at `start` in the zeroed area. Returns the list's size. */
static size_t pack(uint8_t *head, uint8_t *area, size_t start, ksi_posting_list list,
                   size_t records) {
    const packing chosen = smallest_packing(list, records);
    const bool pair = chosen.kind == KSI_ARCHIVE_LIST_PAIR;
    KSI_PUT(head, KSI_ARCHIVE_HEAD_KIND, chosen.kind);
    KSI_PUT(head, KSI_ARCHIVE_HEAD_FIRST, pair ? list.records[0] : start);
    KSI_PUT(head, KSI_ARCHIVE_HEAD_SECOND, pair ? list.records[list.count - 1] : chosen.size);
    if (chosen.kind == KSI_ARCHIVE_LIST_GAPS) {
        put_gaps(area + start, list);
    }
    for (size_t i = 0; chosen.kind == KSI_ARCHIVE_LIST_BITMAP && i < list.count; i++) {
        set_bit(area + start, list.records[i]);
    }
    return chosen.size;
}

static ks_status fill_table(uint8_t *table, const ksi_index *index, const ksi_postings *postings,
                            const ksi_index_secrets *secrets) {
    /* In the order of the heads, the space between two opened lists would belong to known slots. */
    uint32_t *places = ksi_shuffled(index->keywords);
    if (!places) {
        return KS_ERR_MEMORY;
    }
    uint8_t *area = table + (size_t)index->keywords * HEAD;
    size_t used = 0;
    ksi_keystream stream;
    for (size_t i = 0; i < index->keywords; i++) {
        const size_t place = places[i];
        const ks_bytes k = {secrets->ks + place * secrets->k_bytes, secrets->k_bytes};
        const ksi_posting_list list = ksi_postings_of(postings, secrets->keywords[place]);
        const size_t size = pack(table + place * HEAD, area, used, list, index->records);
        ksi_keystream_begin(&stream, KSI_ARCHIVE_DOMAIN_LISTS, k);
        ksi_keystream_mask(&stream, KSI_LISTS_HEAD_BLOCK, table + place * HEAD, HEAD);
        ksi_keystream_mask(&stream, KSI_LISTS_LIST_BLOCK, area + used, size);
        used += size;
    }
    ksi_wipe(&stream, sizeof stream);
    ksi_wipe_and_free(places, index->keywords * sizeof *places);
    return ksi_random(area + used, index->list_bytes - used);
}

/* ---- Reading. Anyone with the public key can write a list, so none is trusted. ---- */

static ks_status mark(uint8_t *bitmap, size_t records, uint64_t record) {
    if (record >= records) {
        return KS_ERR_MALFORMED;
    }
    set_bit(bitmap, (uint32_t)record);
    return KS_OK;
}

static ks_status mark_gaps(uint8_t *bitmap, size_t records, const uint8_t *gaps, size_t size) {
    uint64_t record = 0;
    unsigned taken = 0; /* bytes of the current gap */
    for (size_t i = 0; i < size && taken < MAX_GAP_BYTES; i++) {
        record += (gaps[i] % MORE) << GAP_BITS * taken;
        taken = gaps[i] & MORE ? taken + 1 : 0;
        if (!taken) {
            KSI_TRY(mark(bitmap, records, record));
        }
    }
    return taken ? KS_ERR_MALFORMED : KS_OK;
}

static ks_status copy_bitmap(uint8_t *bitmap, size_t records, const uint8_t *list, size_t size) {
    if (size != ksi_packed_bytes(records, 1) || (records % 8 && list[size - 1] >> records % 8)) {
        return KS_ERR_MALFORMED;
    }
    memcpy(bitmap, list, size);
    return KS_OK;
}

static ks_status look_up(const ksi_index *index, ksi_page_cache *table, uint64_t place, ks_bytes k,
                         uint8_t *bitmap) {
    if (place >= index->keywords) {
        return KS_ERR_MALFORMED;
    }
    const uint8_t *stored;
    KSI_TRY(ksi_page_cache_get(table, place * HEAD, HEAD, &stored));
    uint8_t head[HEAD];
    memcpy(head, stored, HEAD);
    ksi_keystream stream;
    ksi_keystream_begin(&stream, KSI_ARCHIVE_DOMAIN_LISTS, k);
    ksi_keystream_mask(&stream, KSI_LISTS_HEAD_BLOCK, head, HEAD);
    const uint64_t kind = KSI_GET(head, KSI_ARCHIVE_HEAD_KIND);
    const uint64_t first = KSI_GET(head, KSI_ARCHIVE_HEAD_FIRST);
    const uint64_t second = KSI_GET(head, KSI_ARCHIVE_HEAD_SECOND);
    if (kind == KSI_ARCHIVE_LIST_PAIR) {
        KSI_TRY(mark(bitmap, index->records, first));
        return mark(bitmap, index->records, second);
    }
    if (kind != KSI_ARCHIVE_LIST_GAPS && kind != KSI_ARCHIVE_LIST_BITMAP) {
        return KS_ERR_MALFORMED;
    }
    KSI_TRY(ksi_page_cache_get(table, (uint64_t)index->keywords * HEAD + first, second, &stored));
    uint8_t *list = malloc(second + 1);
    if (!list) {
        return KS_ERR_MEMORY;
    }
    memcpy(list, stored, second);
    ksi_keystream_mask(&stream, KSI_LISTS_LIST_BLOCK, list, second);
    const ks_status status = kind == KSI_ARCHIVE_LIST_GAPS
                                 ? mark_gaps(bitmap, index->records, list, second)
                                 : copy_bitmap(bitmap, index->records, list, second);
    free(list);
    return status;
}

const ksi_index_format ksi_lists_format = {table_bytes, fill_table, look_up};
