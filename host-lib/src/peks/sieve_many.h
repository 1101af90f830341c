/* The sieve for several trapdoors, whose limit is multiplication.
 *
 * The ciphertexts are unpacked, and the trapdoors stream past them from the second-level cache, in
 * rounds. Every pair needs the first probe, so the first round runs in register tiles; the others
 * take only the pairs that are left. A round is judged when it is over, so that no product waits
 * for a verdict, and it goes by spans of A that fit the first-level cache. */
#include "peks/sieve_prefetch.h"

#define CIPHERTEXTS KSI_SIEVE_MAX_CIPHERTEXTS
#define SPAN 1024 /* coefficients */
#define SPAN_SLICES (SPAN / SLICE)
#define MAX_SPANS (KSI_PEKS_MAX_N / SPAN)
#define TILE VEC_LANES /* sums, in half of the registers */
#define TILE_TRAPDOORS 2
#define TILE_CIPHERTEXTS (TILE / TILE_TRAPDOORS)
#define HIGH 2           /* the part of a slice after its two low ones */
#define FEW_TRAPDOORS 32 /* so few tiles cannot prefetch all of the next job */

/* A number for each ciphertext. */
typedef uint32_t row __attribute__((vector_size(4 * CIPHERTEXTS)));

typedef struct {
    slice a[MAX_SPANS][CIPHERTEXTS][SPAN_SLICES];
    row partial[MAX_SPANS][PROBES_AT_ONCE][KSI_SIEVE_MAX_TRAPDOORS]; /* the round's products */
    uint8_t live[KSI_SIEVE_MAX_TRAPDOORS]; /* the trapdoors that have survivors */
    size_t live_count;
} workspace;

INLINE void unpack(const state *s, workspace *w) {
    const bool prefetches = s->job->trapdoor_count < FEW_TRAPDOORS;
    for (size_t c = 0; c < s->job->ciphertext_count; c++) {
        const uint8_t *packed = ciphertext_of(s, c);
        const upcoming next = prefetches ? begin_prefetch(s, packed) : (upcoming){0};
#pragma GCC unroll 1
        for (size_t run = 0; run < s->n / SLICE; run += RUN) {
            slice *a = &w->a[run / SPAN_SLICES][c][run % SPAN_SLICES];
            UNROLL for (size_t i = 0; i < RUN; i++) {
                if (prefetches) {
                    prefetch_slice(s, next, run * sizeof(slice), i);
                }
                a[i] = split(packed + (run + i) * sizeof(slice));
            }
        }
        if (prefetches) {
            end_prefetch(s, next);
        }
    }
}

INLINE vec part_of(const slice *whole, size_t part) {
    vec value = part == HIGH ? whole->high : whole->low[part];
    VEC_KEEP(value);
    return value;
}

INLINE void tile_step(const state *s, vec sums[TILE], const slice *a, const slice *t, size_t part) {
    vec entries[TILE_TRAPDOORS];
    UNROLL for (size_t j = 0; j < TILE_TRAPDOORS; j++) {
        entries[j] = part_of(t + j * 2 * s->n / SLICE, part);
    }
    UNROLL for (size_t c = 0; c < TILE_CIPHERTEXTS; c++) {
        const vec mine = part_of(a + c * SPAN_SLICES, part);
        UNROLL for (size_t j = 0; j < TILE_TRAPDOORS; j++) {
            vec *sum = &sums[j * TILE_CIPHERTEXTS + c];
            *sum = (part == HIGH ? vec_dot8 : vec_dot16)(*sum, entries[j], mine);
        }
    }
}

/* The prefetching of the next job, which the tiles share. */
typedef struct {
    const uint8_t *next;
    size_t step;
} lookahead;

/* The high parts go first, so that one register serves both sums of a pair. */
INLINE void tile(const state *s, workspace *w, size_t span, size_t trapdoor, size_t first,
                 lookahead *ahead) {
    const slice *a = w->a[span][first], *t = entries_of(s, trapdoor, 0) + span * SPAN_SLICES;
    vec sums[TILE];
    UNROLL for (size_t k = 0; k < TILE; k++) {
        sums[k] = VEC(set1_epi32)(0);
    }
#pragma GCC unroll 1
    for (size_t i = 0; i < SPAN_SLICES; i++) {
        tile_step(s, sums, a + i, t + i, HIGH);
    }
    UNROLL for (size_t k = 0; k < TILE; k++) {
        sums[k] = weigh_high(sums[k]);
    }
#pragma GCC unroll 1
    for (size_t i = 0; i < SPAN_SLICES; i++, ahead->next += ahead->step) {
        __builtin_prefetch(ahead->next);
        tile_step(s, sums, a + i, t + i, 0);
        tile_step(s, sums, a + i, t + i, 1);
    }
    UNROLL for (size_t k = 0; k < TILE; k += 4) {
        __m128i *out = (__m128i *)&w->partial[span][0][trapdoor + k / TILE_CIPHERTEXTS];
        out[(first + k % TILE_CIPHERTEXTS) / 4] = vec_sum4(sums + k);
    }
}

INLINE lookahead look_ahead(const state *s) {
    const uint8_t *next = ciphertext_of(s, s->job->ciphertext_count);
    const size_t columns = (s->job->trapdoor_count + TILE_TRAPDOORS - 1) / TILE_TRAPDOORS;
    const size_t steps = columns * (CIPHERTEXTS / TILE_CIPHERTEXTS) * (s->n / SLICE);
    const size_t size =
        ksi_min((size_t)(s->job->end - next), CIPHERTEXTS * ciphertext_bytes(s) + steps);
    /* Page walks overlap if they start together. One by one, each would stall a tile. */
    start_page_walks(next, size);
    return (lookahead){next, ksi_min(KSI_CACHE_LINE, size / steps)};
}

/* Missing ciphertexts are zeros, and the last tile overlaps the one before if it must. */
INLINE void tiled_round(const state *s, workspace *w) {
    const size_t trapdoors = s->job->trapdoor_count;
    lookahead ahead = look_ahead(s);
    for (size_t span = s->n / SPAN; span--;) {
        for (size_t c = s->job->ciphertext_count; c < CIPHERTEXTS; c++) {
            memset(w->a[span][c], 0, sizeof w->a[span][c]);
        }
        for (size_t j = 0; j < trapdoors; j += TILE_TRAPDOORS) {
#pragma GCC unroll 1
            for (size_t c = 0; c < CIPHERTEXTS; c += TILE_CIPHERTEXTS) {
                tile(s, w, span, ksi_min(j, trapdoors - TILE_TRAPDOORS), c, &ahead);
            }
        }
    }
}

/* Takes the first `count` ciphertexts of `left`, and returns the others. */
INLINE unsigned probe_some(const state *s, workspace *w, size_t span, size_t trapdoor, size_t probe,
                           unsigned left, size_t count) {
    size_t which[MAX_TOGETHER];
    const slice *a[MAX_TOGETHER];
    UNROLL for (size_t c = 0; c < count; c++, left &= left - 1) {
        which[c] = (size_t)__builtin_ctz(left);
        a[c] = w->a[span][which[c]];
    }
    products p;
    begin(s, &p, entries_of(s, trapdoor, probe) + span * SPAN_SLICES);
#pragma GCC unroll 1
    for (size_t run = 0; run < SPAN_SLICES; run += RUN, p.t += RUN) {
        UNROLL for (size_t c = 0; c < count; c++) {
            __asm__("" : "+r"(a[c]), "+r"(p.t)); /* or GCC works out each address anew */
        }
        UNROLL for (size_t i = 0; i < RUN; i++) {
            slice each[MAX_TOGETHER];
            UNROLL for (size_t c = 0; c < count; c++) {
                each[c] = a[c][i];
            }
            take(s, &p, each, count, i);
        }
        UNROLL for (size_t c = 0; c < count; c++) {
            a[c] += RUN;
        }
    }
    uint32_t totals[4];
    UNROLL for (size_t c = 0; c < count; c++) {
        if (c % 2 == 0) {
            finish(&p, c, count, totals);
        }
        UNROLL for (size_t k = 0; k < PROBES_AT_ONCE; k++) {
            w->partial[span][k][trapdoor][which[c]] = totals[c % 2 * 2 + k];
        }
    }
    return left;
}

INLINE void sparse_round(const state *s, workspace *w, size_t probe) {
    for (size_t turn = 0; turn < s->n / SPAN; turn++) {
        /* The span that ended the last round is still in the cache. */
        const size_t span = (turn + (probe - 1) / PROBES_AT_ONCE) % (s->n / SPAN);
        for (size_t i = 0; i < w->live_count; i++) {
            unsigned left = s->job->survivors[w->live[i]];
            const int count = __builtin_popcount(left);
            if (count == 1) {
                left = probe_some(s, w, span, w->live[i], probe, left, 1);
            } else if (count % 2) {
                left = probe_some(s, w, span, w->live[i], probe, left, 3);
            }
            while (left) {
                left = probe_some(s, w, span, w->live[i], probe, left, 2);
            }
        }
    }
}

/* By their number of survivors, which makes the next round's branches predictable. */
static void sort_live(workspace *w, const uint8_t *survivors) {
    uint8_t groups[CIPHERTEXTS + 1][KSI_SIEVE_MAX_TRAPDOORS];
    size_t sizes[CIPHERTEXTS + 1] = {0};
    for (size_t i = 0; i < w->live_count; i++) {
        const int count = __builtin_popcount(survivors[w->live[i]]);
        groups[count][sizes[count]++] = w->live[i];
    }
    w->live_count = 0;
    for (size_t count = 1; count <= CIPHERTEXTS; count++) {
        memcpy(w->live + w->live_count, groups[count], sizes[count]);
        w->live_count += sizes[count];
    }
}

/* Applies ksi_sieve_passes to a round of `count` probes. Returns how many the definition makes. */
INLINE size_t judge(const state *s, workspace *w, size_t probe, size_t count) {
    row highest[PROBES_AT_ONCE] = {0}; /* the greatest product that passes */
    for (size_t c = 0; c < s->job->ciphertext_count; c++) {
        const uint8_t *b = ciphertext_of(s, c) + 3 * s->n;
        for (size_t k = 0; k < PROBES_AT_ONCE && k < count; k++) {
            highest[k][c] = ((uint32_t)b[KSI_PEKS_PROBE_STRIDE * (probe + k)] << 16) + s->bound;
        }
    }
    uint8_t *survivors = s->job->survivors;
    size_t probes = 0;
    for (size_t i = 0, live = w->live_count; i < live; i++) {
        const size_t j = w->live[i];
        unsigned left = survivors[j];
        for (size_t k = 0; k < PROBES_AT_ONCE && k < count; k++) {
            row margin = highest[k] - s->trapdoors[j].bias[probe + k];
            for (size_t span = 0; span < s->n / SPAN; span++) {
                margin -= w->partial[span][k][j];
            }
            probes += (size_t)__builtin_popcount(left);
            margin %= 1 << KSI_PEKS_SIEVE_BITS;
            left &= (unsigned)_mm256_movemask_ps((__m256)(margin <= 2 * s->bound));
        }
        survivors[j] = (uint8_t)left;
    }
    sort_live(w, survivors);
    return probes;
}

INLINE size_t sieve_many(const state *s) {
    workspace w;
    unpack(s, &w);
    w.live_count = s->job->trapdoor_count;
    for (size_t j = 0; j < w.live_count; j++) {
        w.live[j] = (uint8_t)j;
    }
    memset(s->job->survivors, (1 << s->job->ciphertext_count) - 1, w.live_count);
    size_t probe = 0, probes = 0;
    if (s->job->ciphertext_count > CIPHERTEXTS / 2) {
        tiled_round(s, &w);
        probes += judge(s, &w, probe++, 1);
    }
    for (; w.live_count && probe < PROBES; probe += PROBES_AT_ONCE) {
        sparse_round(s, &w, probe);
        probes += judge(s, &w, probe, ksi_min(PROBES_AT_ONCE, PROBES - probe));
    }
    return probes;
}
