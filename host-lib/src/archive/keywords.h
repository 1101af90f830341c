/* From a keyword and a date to the bytes that PEKS hashes. */
#ifndef KSI_ARCHIVE_KEYWORDS_H
#define KSI_ARCHIVE_KEYWORDS_H

#include "archive/keys.h"

/* The epoch that contains `date`. False if that is no date, or is too coarse for such epochs. */
bool ksi_epoch_of(uint32_t *epoch, uint32_t date, ks_archive_epochs epochs);

/* One allocation: the strings, then their bytes. */
typedef struct ksi_encoded_keywords {
    ks_bytes *words;
    size_t allocated;
} ksi_encoded_keywords;

KS_CHECKED ks_status ksi_keywords_encode(ksi_encoded_keywords *encoded,
                                         const ks_archive_public_key *key, uint32_t date,
                                         const ks_bytes *keywords, size_t count);
void ksi_keywords_free(ksi_encoded_keywords *encoded);

#endif
