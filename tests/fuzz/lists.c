/* One keyword's head and list in format 2. Inside a segment they are masked, and so few of its
 * bytes that the fuzzer seldom changes them. Here an input is just those two, in the clear. */
#include "archive/lists.h"

#include "archive/keystream.h"
#include "core/bytes.h"
#include "fuzz.h"

enum { RECORDS = 43, BITMAP_BYTES = (RECORDS + 7) / 8, HEAD = KSI_ARCHIVE_HEAD_BYTES };

static void add_list(uint8_t kind, uint32_t second, ks_bytes list) {
    memset(scratch, 0, HEAD);
    KSI_PUT(scratch, KSI_ARCHIVE_HEAD_KIND, kind);
    KSI_PUT(scratch, KSI_ARCHIVE_HEAD_SECOND, second);
    memcpy(scratch + HEAD, list.data, list.size);
    add_seed(scratch, HEAD + list.size);
}

static void prepare_lists(void) {
    static const uint8_t gaps[] = {1, 30, 9}, bitmap[BITMAP_BYTES] = {0xb5, 0x01, 0xff};
    add_list(KSI_ARCHIVE_LIST_PAIR, RECORDS - 1, (ks_bytes){gaps, 0});
    add_list(KSI_ARCHIVE_LIST_GAPS, sizeof gaps, (ks_bytes){gaps, sizeof gaps});
    add_list(KSI_ARCHIVE_LIST_BITMAP, sizeof bitmap, (ks_bytes){bitmap, sizeof bitmap});
}

static bool read_list(const uint8_t *data, size_t size) {
    if (size < HEAD) {
        return false;
    }
    ksi_page_cache table;
    OK(ksi_page_cache_open(&table, (ksi_pages){.fd = -1, .size = size}));
    memcpy(table.bytes, data, size);
    memset(table.loaded, 1, size / KSI_ARCHIVE_PAGE_BYTES + 1);

    const ks_bytes k = {(const uint8_t *)"k", 1};
    ksi_keystream stream;
    ksi_keystream_begin(&stream, KSI_ARCHIVE_DOMAIN_LISTS, k);
    ksi_keystream_mask(&stream, KSI_LISTS_HEAD_BLOCK, table.bytes, HEAD);
    ksi_keystream_mask(&stream, KSI_LISTS_LIST_BLOCK, table.bytes + HEAD, size - HEAD);

    const ksi_index index = {.set = KS_PEKS_2048, .keywords = 1, .records = RECORDS};
    uint8_t bitmap[BITMAP_BYTES] = {0};
    const ks_status status = ksi_lists_format.look_up(&index, &table, 0, k, bitmap);
    ksi_page_cache_close(&table);
    EXPECT(bitmap[BITMAP_BYTES - 1] >> RECORDS % 8 == 0);
    return status == KS_OK;
}

const fuzz_target lists_target = {"lists", prepare_lists, read_list};
