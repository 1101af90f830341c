#ifndef KSI_PEKS_SCAN_CARD_H
#define KSI_PEKS_SCAN_CARD_H

#include <stdbool.h>

#include "core/device.h"
#include "peks/matches.h"
#include "peks/params.h"

/* The most ciphertexts for one call: enough to hide the loading of trapdoors, and few enough to
 * bound the matches held. */
size_t ksi_peks_card_batch(size_t trapdoor_count);

/* Tests every trapdoor against every ciphertext on a card; both counts are at least 1. Adds the
 * matches, in any order and with ciphertexts numbered from `first`. Adds the card's probes,
 * confirms and cycles to `stats`. */
KS_CHECKED ks_status ksi_peks_card_scan(struct ksi_card *card, const ksi_peks_params *params,
                                        const uint8_t *trapdoors, size_t trapdoor_count, bool exact,
                                        const uint8_t *ciphertexts, size_t count, uint64_t first,
                                        ksi_matches *matches, ks_peks_stats *stats);

#endif
