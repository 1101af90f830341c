/* An index, mapped into memory. Only what a request touches is read from disk or checked. */
#ifndef KSI_HXT_INDEX_H
#define KSI_HXT_INDEX_H

#include <stdatomic.h>

#include "hxt/layout.h"

struct ks_hxt_index {
    ksi_hxt_layout layout;
    uint8_t *file;
    size_t size;
    atomic_uchar *checked; /* a bit for each page */
};

/* Points at bytes of the sections, once the pages that hold them have passed their checksums. */
KS_CHECKED ks_status ksi_hxt_index_read(const ks_hxt_index *index, uint64_t offset, uint64_t size,
                                        const uint8_t **bytes);

/* The unmasked tuple at a place in a list. KS_ERR_MISMATCH if the list has no such place. */
KS_CHECKED ks_status ksi_hxt_index_tuple(const ks_hxt_index *index, const ksi_aes *stag,
                                         uint32_t place, uint8_t tuple[KSI_HXT_TUPLE_BYTES]);

KS_CHECKED ks_status ksi_hxt_index_record(const ks_hxt_index *index, uint32_t number,
                                          ks_bytes *sealed);

#endif
