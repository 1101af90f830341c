#include "hxt/layout.h"

#include <stdlib.h>

#include "core/bytes.h"
#include "core/ct.h"
#include "core/keccak.h"
#include "core/try.h"
#include "hxt/derive.h"
#include "hxt/shve.h"

/* A tiny filter would stray far from its average rate of false positives. */
#define SPARE_BLOOM_BITS 1024

ks_status ksi_hxt_layout_plan(ksi_hxt_layout *layout) {
    ks_hxt_info *info = &layout->info;
    if (!info->protocols || info->protocols > KSI_HXT_BOTH) {
        return KS_ERR_SET;
    }
    if (info->records > UINT32_MAX || info->pairs > KSI_HXT_MAX_PAIRS ||
        layout->note_bytes > KSI_HXT_MAX_NOTE_BYTES ||
        layout->offsets > info->records * (KSI_HXT_MAX_RECORD_BYTES + KSI_HXT_SEAL_BYTES)) {
        return KS_ERR_LIMIT;
    }
    const uint64_t filter_bytes =
        (info->pairs * KSI_HXT_BLOOM_BITS_PER_PAIR + SPARE_BLOOM_BITS) / 8;
    layout->bloom_bits = 8 * filter_bytes;
    layout->buckets = info->pairs / KSI_HXT_BUCKET_LOAD + 1;
    layout->tset = layout->offsets + (info->records + 1) * KSI_HXT_OFFSET_BYTES;
    layout->filter = layout->tset + layout->buckets * KSI_HXT_BUCKET_BYTES;
    layout->hidden = layout->filter + (info->protocols & KS_PROTOCOL_OXT ? filter_bytes : 0);
    layout->counts = layout->hidden + (info->protocols & KS_PROTOCOL_HXT ? layout->bloom_bits : 0) *
                                          KSI_SHVE_WORD_BYTES;
    layout->end = layout->counts + KSI_HXT_OFFSET_BYTES + layout->note_bytes +
                  info->pairs * KSI_HXT_COUNT_BYTES + KSI_HXT_SEAL_BYTES;
    info->bytes =
        KSI_HXT_HEAD_BYTES + layout->end + ksi_hxt_page_count(layout->end) * KSI_HXT_NUMBER_BYTES;
    return KS_OK;
}

ks_status ksi_hxt_layout_read(ksi_hxt_layout *layout, const uint8_t *head, size_t size) {
    ksi_file_header header;
    ks_bytes body;
    KSI_TRY(ksi_message_open(&header, &body, KSI_FILES_KIND_HXT_INDEX, head, size));
    if (body.size != KSI_HXT_DESCRIPTOR_BYTES) {
        return KS_ERR_MALFORMED;
    }
    *layout = (ksi_hxt_layout){
        .info = {.protocols = header.set,
                 .records = header.count,
                 .pairs = KSI_GET(body.data, KSI_HXT_DESCRIPTOR_PAIRS)},
        .note_bytes = KSI_GET(body.data, KSI_HXT_DESCRIPTOR_NOTE_BYTES),
        .attempt = KSI_GET(body.data, KSI_HXT_DESCRIPTOR_ATTEMPT),
        .offsets = KSI_GET(body.data, KSI_HXT_DESCRIPTOR_RECORD_BYTES),
    };
    memcpy(layout->info.id, body.data + KSI_HXT_DESCRIPTOR_ID_OFFSET, KS_KEY_ID_BYTES);
    memcpy(layout->info.key_id, header.key_id, KS_KEY_ID_BYTES);
    return ksi_hxt_layout_plan(layout) == KS_OK ? KS_OK : KS_ERR_MALFORMED;
}

uint64_t ksi_hxt_locate(const ksi_hxt_layout *layout, const ksi_aes *stag, uint32_t place,
                        uint8_t pad[KSI_HXT_TUPLE_BYTES]) {
    uint8_t blocks[KSI_HXT_TUPLE_BYTES + KSI_AES_BLOCK_BYTES];
    ksi_aes_prf(stag, blocks, place, sizeof blocks / KSI_AES_BLOCK_BYTES);
    memcpy(pad, blocks, KSI_HXT_TUPLE_BYTES);
    uint64_t bucket = ksi_scale(ksi_load64(blocks + KSI_HXT_TUPLE_BYTES), layout->buckets);
    KSI_DECLASSIFY(&bucket, sizeof bucket); /* building is not oblivious: see docs/hxt.md */
    return bucket;
}

void ksi_hxt_positions(const ksi_hxt_layout *layout, uint64_t *positions, const uint8_t *xtag) {
    uint8_t input[KSI_DOMAIN_BYTES + KSI_HXT_POINT_BYTES] = KSI_HXT_DOMAIN_BLOOM;
    memcpy(input + KSI_DOMAIN_BYTES, xtag, KSI_HXT_POINT_BYTES);
    ksi_shake128((uint8_t *)positions, KSI_HXT_BLOOM_HASHES * sizeof *positions, input,
                 sizeof input);
    for (size_t i = 0; i < KSI_HXT_BLOOM_HASHES; i++) {
        positions[i] = ksi_scale(positions[i], layout->bloom_bits);
    }
}

static int ascending(const void *x, const void *y) {
    return (*(const uint64_t *)x > *(const uint64_t *)y) -
           (*(const uint64_t *)x < *(const uint64_t *)y);
}

size_t ksi_hxt_position_set(const ksi_hxt_layout *layout, uint64_t *positions, const uint8_t *xtags,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        ksi_hxt_positions(layout, positions + i * KSI_HXT_BLOOM_HASHES,
                          xtags + i * KSI_HXT_POINT_BYTES);
    }
    qsort(positions, count * KSI_HXT_BLOOM_HASHES, sizeof *positions, ascending);
    size_t distinct = 0;
    for (size_t i = 0; i < count * KSI_HXT_BLOOM_HASHES; i++) {
        if (!distinct || positions[i] != positions[distinct - 1]) {
            positions[distinct++] = positions[i];
        }
    }
    return distinct;
}
