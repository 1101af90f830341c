/* Where everything is in an index, and the public functions that find a tuple or a Bloom bit.
 *
 * A file is a descriptor, the sections below in order, and a CRC-32C of each page of those. */
#ifndef KSI_HXT_LAYOUT_H
#define KSI_HXT_LAYOUT_H

#include <keysieve/hxt.h>

#include "core/bytes.h"
#include "core/message.h"
#include "hxt/aes.h"
#include "spec/hxt.h"

enum {
    KSI_HXT_HEAD_BYTES =
        KSI_MESSAGE_PREFIX_BYTES + KSI_HXT_DESCRIPTOR_BYTES + KSI_MESSAGE_CHECKSUM_BYTES,
    KSI_HXT_POINT_BYTES = 32,
    KSI_HXT_SEAL_BYTES = 16,  /* what sealing adds */
    KSI_HXT_NUMBER_BYTES = 4, /* of a record's number or length, or a checksum */
    KSI_HXT_OFFSET_BYTES = 8,
    KSI_HXT_BUCKET_BYTES = KSI_HXT_BUCKET_SLOTS * KSI_HXT_TUPLE_BYTES,
    KSI_HXT_MAX_POSITIONS = (KS_HXT_MAX_WORDS - 1) * KSI_HXT_BLOOM_HASHES,
    KSI_HXT_BOTH = KS_PROTOCOL_HXT | KS_PROTOCOL_OXT,
};

typedef struct ksi_hxt_layout {
    ks_hxt_info info;
    uint64_t note_bytes, attempt, buckets, bloom_bits;
    /* Sections, counted from the end of the descriptor. The sealed records come first. */
    uint64_t offsets; /* where each record starts, and the last ends */
    uint64_t tset;
    uint64_t filter; /* OXT: a Bloom filter */
    uint64_t hidden; /* HXT: another, of other xtags, under SHVE */
    uint64_t counts; /* a masked length, the sealed note and word counts, and random padding */
    uint64_t end;
} ksi_hxt_layout;

/* Works out the rest from info.protocols, info.records, info.pairs, note_bytes and offsets. */
KS_CHECKED ks_status ksi_hxt_layout_plan(ksi_hxt_layout *layout);

/* Does not check the tag, which needs the key. */
KS_CHECKED ks_status ksi_hxt_layout_read(ksi_hxt_layout *layout, const uint8_t *head, size_t size);

static inline uint64_t ksi_hxt_page_count(uint64_t bytes) {
    return (bytes + KSI_HXT_PAGE_BYTES - 1) / KSI_HXT_PAGE_BYTES;
}

/* A thread pays for its start only with several candidates to work on. */
static inline unsigned ksi_hxt_threads(const ks_device *device, size_t candidates) {
    return (unsigned)ksi_min(ks_device_threads(device), 1 + candidates / 16);
}

/* The bucket of the tuple at `place` in a list, and the pad over it. `stag` is the expanded tag. */
uint64_t ksi_hxt_locate(const ksi_hxt_layout *layout, const ksi_aes *stag, uint32_t place,
                        uint8_t pad[KSI_HXT_TUPLE_BYTES]);

/* The Bloom bits of one xtag. */
void ksi_hxt_positions(const ksi_hxt_layout *layout, uint64_t *positions, const uint8_t *xtag);

/* Those of several, each once: a word that was added twice would cancel. Returns how many. */
size_t ksi_hxt_position_set(const ksi_hxt_layout *layout, uint64_t *positions, const uint8_t *xtags,
                            size_t count);

#endif
