/* Confirm, the paper's Test: decrypt k with the trapdoor and compare H2(k, B) with the tag. */
#ifndef KSI_PEKS_CONFIRM_H
#define KSI_PEKS_CONFIRM_H

#include "peks/hash.h"
#include "peks/matches.h"
#include "peks/product.h"

/* Decryptions wait here until there are enough to hash side by side. */
typedef struct ksi_confirmer {
    _Alignas(64) uint32_t a_transform[KSI_PEKS_MAX_N];
    uint32_t b[KSI_PEKS_SETS_MAX_B_COUNT];
    const uint8_t *ciphertext;
    uint64_t number;

    const ksi_peks_params *params;
    const ksi_peks_rings *rings;
    ksi_matches *matches;

    size_t waiting;
    ks_peks_match decrypted[KSI_HASH_WAYS];
    const uint8_t *packed_b[KSI_HASH_WAYS];
} ksi_confirmer;

void ksi_confirm_start(ksi_confirmer *confirmer, const ksi_peks_rings *rings, ksi_matches *matches);

/* Turns to a ciphertext, which must stay in place until the next flush. */
void ksi_confirm_load(ksi_confirmer *confirmer, const uint8_t *ciphertext, uint64_t number);

/* Tests it with a trapdoor, given as NTT(t). A match is recorded by the next flush at the latest.
 */
KS_CHECKED ks_status ksi_confirm(ksi_confirmer *confirmer, const uint32_t *t_transform,
                                 uint32_t trapdoor);
KS_CHECKED ks_status ksi_confirm_flush(ksi_confirmer *confirmer);

#endif
