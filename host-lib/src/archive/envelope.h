/* A segment's envelope, and where it puts the other parts of the file:
 *
 *   envelope:            header, summary, recipients, replaced ids, sealed note, checksum
 *   for each recipient:  zeros up to the alignment, PEKS ciphertexts, dictionary
 *   one slot a record, then the sealed records
 */
#ifndef KSI_ARCHIVE_ENVELOPE_H
#define KSI_ARCHIVE_ENVELOPE_H

#include <keysieve/segment.h>

#include "archive/dictionary.h"
#include "spec/archive.h"
#include "spec/files.h"

#define KSI_ENVELOPE_FIXED_BYTES (KSI_FILES_HEADER_BYTES + KSI_ARCHIVE_SUMMARY_BYTES)

struct ks_segment {
    ks_segment_info info;
    int fd;
    ks_bytes note; /* sealed */
    uint64_t slots_offset, records_offset, record_bytes;
    ks_segment_index indexes[]; /* and then the envelope's bytes */
};

/* 0 if that is beyond the limits. `note_bytes` is the sealed size. */
size_t ksi_envelope_bytes(uint64_t recipients, uint64_t replaced, uint64_t note_bytes);

/* Sets the offset of each index, and returns that of the slots. */
uint64_t ksi_envelope_place(ks_segment_index *indexes, size_t count, size_t envelope_bytes);

void ksi_envelope_finish(uint8_t *envelope, size_t size);

/* A segment without a file, from its envelope alone. */
KS_CHECKED ks_status ksi_segment_parse(ks_segment **segment, const uint8_t *envelope, size_t size);

/* NULL if the key is not a recipient. */
const ks_segment_index *ksi_segment_index_of(const ks_segment *segment, const uint8_t *key_id);
/* The entry in the envelope for one of the segment's indexes. */
const uint8_t *ksi_segment_recipient(const ks_segment *segment, const ks_segment_index *index);

/* Compares the sum of the checksums of an index's ciphertexts with the envelope's. */
KS_CHECKED ks_status ksi_segment_check_sum(const ks_segment *segment, const ks_segment_index *index,
                                           uint32_t sum);

static inline uint64_t ksi_dictionary_offset(const ks_segment_index *index) {
    return index->offset + (uint64_t)index->keywords * ks_peks_ciphertext_bytes(index->set);
}

static inline uint64_t ksi_index_end(const ks_segment_index *index) {
    return ksi_dictionary_offset(index) + ksi_dictionary_bytes(index->entries);
}

#endif
