#include "peks/matches.h"

#include <stdlib.h>

ks_status ksi_matches_add(ksi_matches *matches, const ks_peks_match *match) {
    if (matches->count == matches->capacity) {
        const size_t capacity = 2 * matches->capacity + 16;
        ks_peks_match *items = reallocarray(matches->items, capacity, sizeof *items);
        if (!items) {
            return KS_ERR_MEMORY;
        }
        matches->items = items;
        matches->capacity = capacity;
    }
    matches->items[matches->count++] = *match;
    return KS_OK;
}

static int compare(const void *left, const void *right) {
    const ks_peks_match *a = left, *b = right;
    if (a->ciphertext != b->ciphertext) {
        return a->ciphertext < b->ciphertext ? -1 : 1;
    }
    return (a->trapdoor > b->trapdoor) - (a->trapdoor < b->trapdoor);
}

void ksi_matches_sort(ksi_matches *matches) {
    if (matches->count) {
        qsort(matches->items, matches->count, sizeof *matches->items, compare);
    }
}

void ksi_matches_free(ksi_matches *matches) {
    free(matches->items);
    *matches = (ksi_matches){0};
}
