/* The sieve for one trapdoor, whose limit is memory. Probes read the packed ciphertext. */
#include "peks/sieve_prefetch.h"

/* Returns how many of the PROBES_AT_ONCE probes from `probe` on pass before one fails. */
INLINE size_t probe_packed(const state *s, const uint8_t *ciphertext, size_t probe,
                           bool prefetches) {
    const upcoming next = prefetches ? begin_prefetch(s, ciphertext) : (upcoming){0};
    const uint8_t *b = ciphertext + 3 * s->n;
    products p;
    begin(s, &p, entries_of(s, 0, probe));
#pragma GCC unroll 1
    for (size_t at = 0; at < 3 * s->n; at += RUN_BYTES, p.t += RUN) {
        UNROLL for (size_t i = 0; i < RUN; i++) {
            if (prefetches) {
                prefetch_slice(s, next, at, i);
            }
            take_packed(s, &p, ciphertext + at + i * sizeof(slice), i);
        }
    }
    if (prefetches) {
        end_prefetch(s, next);
    }
    uint32_t totals[4];
    finish_packed(&p, s->trapdoors->bias + probe, totals);
    size_t passed = 0;
    UNROLL for (size_t k = 0; k < PROBES_AT_ONCE; k++) {
        passed += (passed == k) & ksi_sieve_passes(b, probe + k, totals[k], s->bound);
    }
    return passed;
}

INLINE size_t sieve_one(const state *s) {
    size_t probes = 0;
    for (size_t c = 0; c < s->job->ciphertext_count; c++) {
        size_t passed = probe_packed(s, ciphertext_of(s, c), 0, true);
        for (size_t made = PROBES_AT_ONCE; passed == made && made < PROBES;
             made += PROBES_AT_ONCE) {
            passed += probe_packed(s, ciphertext_of(s, c), made, false);
        }
        probes += ksi_min(passed + 1, PROBES);
        *s->job->survivors |= (uint8_t)((passed == PROBES) << c);
    }
    return probes;
}
