/* Prefetching while the sieve reads a packed ciphertext, in the way that suits the processor. */
#ifndef KSI_PEKS_SIEVE_PREFETCH_H
#define KSI_PEKS_SIEVE_PREFETCH_H

#include "peks/sieve_probe.h"

#define SPARSE_PREFETCH_LINES 6

/* What to prefetch when a ciphertext's first byte is read. */
typedef struct {
    const uint8_t *near, *far;
} upcoming;

INLINE const uint8_t *ahead_of(const state *s, const uint8_t *ciphertext, size_t distance) {
    const size_t beyond = (size_t)(s->job->end - ciphertext) - ciphertext_bytes(s);
    return ciphertext + ksi_min(distance, beyond);
}

INLINE void start_page_walks(const uint8_t *data, size_t size) {
    for (size_t at = 0; at < size; at += KSI_SMALLEST_PAGE) {
        __builtin_prefetch(data + at, 0, 2);
    }
}

INLINE upcoming begin_prefetch(const state *s, const uint8_t *ciphertext) {
    if (s->prefetch == KSI_PREFETCH_STAGED) {
        start_page_walks(ahead_of(s, ciphertext, KSI_PREFETCH_PAGE), ciphertext_bytes(s));
    }
    return (upcoming){ahead_of(s, ciphertext, KSI_PREFETCH_NEAR),
                      ahead_of(s, ciphertext, KSI_PREFETCH_FAR)};
}

/* For the lines that start between `from` and `to` bytes after `base`. Those two should be
 * constants. A few lines at a time keep memory busier than a burst does. */
INLINE void prefetch(const state *s, upcoming next, size_t base, size_t from, size_t to) {
    UNROLL for (size_t line = (from + KSI_CACHE_LINE - 1) / KSI_CACHE_LINE;
                line * KSI_CACHE_LINE < to; line++) {
        const size_t at = base + line * KSI_CACHE_LINE;
        if (s->prefetch == KSI_PREFETCH_DENSE) {
            __builtin_prefetch(next.far + at);
        } else if (s->prefetch == KSI_PREFETCH_STAGED) {
            __builtin_prefetch(next.far + at, 0, 2);
            __builtin_prefetch(next.near + at);
        } else if (line % SPARSE_PREFETCH_LINES == 0) {
            __builtin_prefetch(next.far + at, 0, 2);
        }
    }
}

/* For slice `i` of the run that starts `run` bytes into A. */
INLINE void prefetch_slice(const state *s, upcoming next, size_t run, size_t i) {
    prefetch(s, next, run, i * sizeof(slice), (i + 1) * sizeof(slice));
}

/* For B and the tag. */
INLINE void end_prefetch(const state *s, upcoming next) {
    prefetch(s, next, 3 * s->n, 0, ciphertext_bytes(s) - 3 * s->n);
}

#endif
