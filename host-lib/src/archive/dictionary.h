/* The dictionary: one entry for each (keyword, record), sorted by label, in checksummed pages.
 *
 * A keyword's k keys a stream, whose i-th 16 bytes, XORed with the index of the keyword's i-th
 * record, are its i-th entry. So all entries look alike until a match reveals k. */
#ifndef KSI_ARCHIVE_DICTIONARY_H
#define KSI_ARCHIVE_DICTIONARY_H

#include <keysieve/segment.h>

#include "spec/archive.h"

#define KSI_PAGE_ENTRY_BYTES ((size_t)KSI_ARCHIVE_PAGE_ENTRIES * KSI_ARCHIVE_ENTRY_BYTES)
#define KSI_PAGE_BYTES (KSI_PAGE_ENTRY_BYTES + KSI_ARCHIVE_CHECKSUM_BYTES)

static inline size_t ksi_dictionary_pages(size_t entries) {
    return (entries + KSI_ARCHIVE_PAGE_ENTRIES - 1) / KSI_ARCHIVE_PAGE_ENTRIES;
}

static inline uint64_t ksi_dictionary_bytes(uint64_t entries) {
    return entries * KSI_ARCHIVE_ENTRY_BYTES +
           ksi_dictionary_pages(entries) * KSI_ARCHIVE_CHECKSUM_BYTES;
}

/* `ks` holds the k of each keyword, `k_bytes` apart. */
KS_CHECKED ks_status ksi_dictionary_write(int fd, uint64_t offset,
                                          const ks_segment_contents *contents, const uint8_t *ks,
                                          size_t k_bytes);

/* Reads pages as lookups need them, and keeps them. */
typedef struct ksi_dictionary {
    int fd;
    uint64_t offset;
    size_t entries, records;
    uint8_t *pages;
    uint8_t *loaded; /* a flag for each page */
} ksi_dictionary;

KS_CHECKED ks_status ksi_dictionary_open(ksi_dictionary *dictionary, const ks_segment *segment,
                                         const ks_segment_index *index);
/* Accepts one that is zeroed. */
void ksi_dictionary_close(ksi_dictionary *dictionary);

/* Sets the bit of each record that has the keyword of `k`. */
KS_CHECKED ks_status ksi_dictionary_lookup(ksi_dictionary *dictionary, const uint8_t *k,
                                           size_t k_bytes, uint8_t *bitmap);

KS_CHECKED ks_status ksi_dictionary_verify(const ks_segment *segment,
                                           const ks_segment_index *index);

#endif
