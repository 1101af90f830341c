/* Test on the CPU: trapdoors prepared once, then run over ciphertexts in memory by any thread. */
#ifndef KSI_PEKS_TESTER_H
#define KSI_PEKS_TESTER_H

#include "peks/matches.h"
#include "peks/sieve.h"

typedef struct ksi_tester ksi_tester;

/* With `exact`, every pair goes to Confirm. */
KS_CHECKED ks_status ksi_tester_new(ksi_tester **tester, const ksi_peks_params *params,
                                    const uint8_t *trapdoors, size_t count, bool exact);
void ksi_tester_free(ksi_tester *tester);

/* Adds the matches, in any order and numbered from `first`, and the probes and confirms done. */
KS_CHECKED ks_status ksi_tester_run(const ksi_tester *tester, const uint8_t *ciphertexts,
                                    size_t count, uint64_t first, ksi_matches *matches,
                                    ks_peks_stats *stats);

#endif
