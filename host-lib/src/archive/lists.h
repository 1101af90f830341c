/* The table of segment format 2: a small head for each keyword, in the order of the ciphertexts,
 * and then one area of packed lists, in a random order of their own.
 *
 * A keyword's k keys a stream that masks its head and its list. A head holds up to two records
 * itself, or says where the list is. So nothing shows a list's length or place before its keyword
 * matches, and the area is padded with random bytes to hide the sum of the lengths too. */
#ifndef KSI_ARCHIVE_LISTS_H
#define KSI_ARCHIVE_LISTS_H

#include "archive/index.h"

#define KSI_LISTS_HEAD_BLOCK 0 /* of the keystream */
#define KSI_LISTS_LIST_BLOCK 1

extern const ksi_index_format ksi_lists_format;

/* Padme: rounds up to a number with no more significant bits than its exponent has. That adds 12%
 * at most, and leaves O(log log size) bits of the size to be seen. */
uint32_t ksi_padme(uint32_t size);

/* The size of the area, with its padding. */
uint32_t ksi_lists_bytes(const ksi_postings *postings);

#endif
