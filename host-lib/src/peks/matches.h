/* A growing list of matches. All zeros is the empty list. */
#ifndef KSI_PEKS_MATCHES_H
#define KSI_PEKS_MATCHES_H

#include <keysieve/peks.h>

typedef struct ksi_matches {
    ks_peks_match *items;
    size_t count;
    size_t capacity;
} ksi_matches;

KS_CHECKED ks_status ksi_matches_add(ksi_matches *matches, const ks_peks_match *match);
/* By ciphertext, then trapdoor. */
void ksi_matches_sort(ksi_matches *matches);
void ksi_matches_free(ksi_matches *matches);

#endif
