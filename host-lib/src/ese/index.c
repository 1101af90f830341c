#include "ese/index.h"

#include <stdlib.h>

#include "core/bytes.h"
#include "core/keccak.h"
#include "core/memory.h"
#include "spec/ese.h"

static ks_status check_tag(const uint8_t *tag, size_t tag_size, unsigned bits) {
    if (bits < 1 || bits > KS_ESE_TAG_BITS) {
        return KS_ERR_ARGUMENT;
    }
    return ksi_holds(tag, tag_size, 1, ksi_packed_bytes(bits, 1)) ? KS_OK : KS_ERR_LENGTH;
}

/* How many low bits of a tag's last byte lie beyond it. */
static unsigned spare_bits(unsigned bits) {
    return (0U - bits) % 8;
}

ks_status ks_ese_tag(const uint8_t *ciphertext, size_t ciphertext_size, unsigned bits, uint8_t *tag,
                     size_t tag_size) {
    const ks_status status =
        !ciphertext && ciphertext_size ? KS_ERR_ARGUMENT : check_tag(tag, tag_size, bits);
    if (status == KS_OK) {
        ksi_shake shake;
        ksi_shake256_begin(&shake, KSI_ESE_DOMAIN_TAG);
        ksi_shake_absorb(&shake, ciphertext, ciphertext_size);
        ksi_shake_squeeze(&shake, tag, tag_size);
        tag[tag_size - 1] &= (uint8_t)(0xff << spare_bits(bits));
    }
    return status;
}

static int by_tag_then_position(const void *left, const void *right) {
    const ksi_ese_entry *a = left, *b = right;
    const int order = memcmp(a->tag, b->tag, sizeof a->tag);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

ks_status ks_ese_index_new(ks_ese_index **index, const uint8_t *tags, size_t tags_size) {
    if (!index) {
        return KS_ERR_ARGUMENT;
    }
    *index = NULL;
    const size_t count = tags_size / KS_ESE_TAG_BYTES;
    if (!ksi_holds(tags, tags_size, count, KS_ESE_TAG_BYTES)) {
        return KS_ERR_LENGTH;
    }
    ks_ese_index *made = malloc(sizeof *made);
    if (made) {
        *made = (ks_ese_index){count, ksi_allocate(count, sizeof *made->entries),
                               ksi_allocate(count, sizeof *made->positions)};
    }
    if (!made || !made->entries || !made->positions) {
        ks_ese_index_free(made);
        return KS_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(made->entries[i].tag, tags + i * KS_ESE_TAG_BYTES, KS_ESE_TAG_BYTES);
        made->entries[i].position = i;
    }
    qsort(made->entries, count, sizeof *made->entries, by_tag_then_position);
    for (size_t i = 0; i < count; i++) {
        made->positions[i] = made->entries[i].position;
    }
    *index = made;
    return KS_OK;
}

void ks_ese_index_free(ks_ese_index *index) {
    if (index) {
        free(index->entries);
        free(index->positions);
        free(index);
    }
}

static int compare_prefix(const uint8_t *tag, const uint8_t *prefix, unsigned bits) {
    const size_t last = (bits - 1) / 8;
    const int order = memcmp(tag, prefix, last);
    return order ? order : (tag[last] >> spare_bits(bits)) - (prefix[last] >> spare_bits(bits));
}

/* The first entry that compares with the prefix at `least` or above. */
static size_t bisect(const ks_ese_index *index, const uint8_t *prefix, unsigned bits, int least,
                     size_t *steps) {
    size_t low = 0;
    for (size_t high = index->count; low < high; ++*steps) {
        const size_t middle = low + (high - low) / 2;
        if (compare_prefix(index->entries[middle].tag, prefix, bits) < least) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

ksi_ese_range ksi_ese_search(const ks_ese_index *index, const uint8_t *prefix, unsigned bits) {
    ksi_ese_range range = {0};
    range.first = bisect(index, prefix, bits, 0, &range.steps);
    range.end = bisect(index, prefix, bits, 1, &range.steps);
    return range;
}

ks_status ks_ese_index_lookup(const ks_ese_index *index, const uint8_t *tag, size_t tag_size,
                              unsigned bits, const size_t **positions, size_t *count) {
    const ks_status status =
        index && positions && count ? check_tag(tag, tag_size, bits) : KS_ERR_ARGUMENT;
    if (status == KS_OK) {
        const ksi_ese_range range = ksi_ese_search(index, tag, bits);
        *positions = index->positions + range.first;
        *count = range.end - range.first;
    }
    return status;
}
