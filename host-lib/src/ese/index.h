/* Tags in sorted order. Those that share a prefix are neighbours, so one index serves every
 * truncation. */
#ifndef KSI_ESE_INDEX_H
#define KSI_ESE_INDEX_H

#include <keysieve/ese.h>

typedef struct {
    uint8_t tag[KS_ESE_TAG_BYTES];
    size_t position;
} ksi_ese_entry;

struct ks_ese_index {
    size_t count;
    ksi_ese_entry *entries;
    size_t *positions; /* those of the entries again, to lend to callers */
};

/* The entries from `first` up to `end` begin with a prefix. Finding them read `steps` entries. */
typedef struct {
    size_t first, end, steps;
} ksi_ese_range;

ksi_ese_range ksi_ese_search(const ks_ese_index *index, const uint8_t *prefix, unsigned bits);

#endif
