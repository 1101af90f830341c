/* The sieve over the slices and the multiply-add that the including file defined.
 *
 * With several trapdoors, a few ciphertexts are unpacked into the first-level cache and the
 * trapdoors stream past them. Every pair needs the first probe, so that is done in register tiles.
 * The later ones are sparse, and wait in a queue. Where loads limit them, PROBES_AT_ONCE is 2:
 * neighbouring probes read the same entries a little apart, so the second needs no loads.
 *
 * With one trapdoor the limit is memory, and probes read the packed ciphertext. */
#include "core/bytes.h"
#include "core/memory.h"
#include "peks/sieve.h"

#define UNROLL _Pragma("GCC unroll 32")
#define PROBES KSI_PEKS_SETS_MAX_PROBES
#define MAX_SPACING (KSI_PEKS_MAX_N / PROBES / SLICE) /* slices between probes */
#define RUN 8 /* slices in one turn of a loop: whole prefetch strides, and whole spacings */
#define TILE_TRAPDOORS 2
#define TILE (TILE_CIPHERTEXTS * TILE_TRAPDOORS)
#define QUEUE 256 /* a power of two above TILE * PROBES, the most tests that can be waiting */
#define PREFETCH_DISTANCE 4096
#define SPARSE_PREFETCH_STRIDE 384
#define MAX_PREFETCHES_PER_TILE 16

/* A probe to be made. As one number, tests are cheap to make and to queue. */
typedef uint32_t test;
#define TEST(trapdoor, ciphertext, probe) ((test)((trapdoor) << 16 | (ciphertext) << 8 | (probe)))
#define TRAPDOOR(t) ((size_t)(t) >> 16) /* from the job's first */
#define CIPHERTEXT(t) ((size_t)(t) >> 8 & 0xff)
#define PROBE(t) ((size_t)(t) & 0xff)

typedef struct {
    const ksi_sieve_job *job;
    size_t n, ciphertext_bytes;
    uint32_t bound;
    bool dense_prefetch;
    size_t first;               /* of the ciphertexts in hand */
    const uint8_t *ciphertexts; /* from there */
    const int16_t *words;       /* of the first trapdoor's first probe */
    const int8_t *bytes;
    const ksi_sieve_trapdoor *trapdoors;
    slice *a;
    test *queue;
    size_t head, tail, probes;
} state;

INLINE const uint8_t *ciphertext_of(const state *s, size_t c) {
    return s->ciphertexts + c * s->ciphertext_bytes;
}

/* Where to prefetch while a ciphertext is read. */
INLINE const uint8_t *upcoming(const state *s, const uint8_t *ciphertext) {
    const size_t beyond = (size_t)(s->job->end - ciphertext) - s->ciphertext_bytes;
    return ciphertext + ksi_min(PREFETCH_DISTANCE, beyond);
}

/* On AMD's cores a prefetch holds one of the few first-level miss buffers, and asking for every
 * line halves the read rate. There a few lines are enough to lead the hardware's own prefetcher. */
INLINE void prefetch_run(const state *s, const uint8_t *run) {
    if (s->dense_prefetch) {
        UNROLL for (size_t at = 0; at < 3 * SLICE * RUN; at += KSI_CACHE_LINE) {
            __builtin_prefetch(run + at, 0, 2);
        }
    } else {
        UNROLL for (size_t at = 0; at < 3 * SLICE * RUN; at += SPARSE_PREFETCH_STRIDE) {
            __builtin_prefetch(run + at, 0, 2);
        }
    }
}

INLINE vec join(vec low, vec high) {
    return VEC(add_epi32)(low, VEC(slli_epi32)(high, 16));
}

/* `sum` is the probe's dot product, but for the bias. */
INLINE bool passes(const state *s, test t, uint32_t sum) {
    const uint32_t product = sum + s->trapdoors[TRAPDOOR(t)].bias[PROBE(t)];
    return ksi_sieve_passes(ciphertext_of(s, CIPHERTEXT(t)) + 3 * s->n, PROBE(t), product,
                            s->bound);
}

INLINE void enqueue_if(state *s, test t, bool wanted) {
    s->queue[s->tail % QUEUE] = t;
    s->tail += wanted;
}

INLINE void probe_tile(state *s, size_t trapdoor) {
    const size_t n = s->n;
    const slice *a = s->a;
    const int16_t *words = s->words + trapdoor * 2 * n;
    const int8_t *bytes = s->bytes + trapdoor * 2 * n;
    vec low[TILE], high[TILE];
    UNROLL for (size_t k = 0; k < TILE; k++) {
        low[k] = high[k] = VEC(set1_epi32)(0);
    }
#pragma GCC unroll 1
    for (size_t i = 0; i < n / SLICE; i++, a++, words += SLICE, bytes += SLICE) {
        t_slice t[TILE_TRAPDOORS];
        UNROLL for (size_t j = 0; j < TILE_TRAPDOORS; j++) {
            t[j] = load_t(words + j * 2 * n, bytes + j * 2 * n);
        }
        UNROLL for (size_t k = 0; k < TILE; k++) {
            multiply_add(&low[k], &low[k], &high[k], a + k / TILE_TRAPDOORS * (n / SLICE),
                         &t[k % TILE_TRAPDOORS]);
        }
    }
    uint32_t sums[TILE];
    UNROLL for (size_t k = 0; k < TILE; k++) {
        low[k] = join(low[k], high[k]);
    }
    UNROLL for (size_t k = 0; k < TILE; k += 4) {
        _mm_storeu_si128((__m128i *)(sums + k), vec_sum4(low + k));
    }
    UNROLL for (size_t k = 0; k < TILE; k++) {
        const size_t j = trapdoor + k % TILE_TRAPDOORS, c = k / TILE_TRAPDOORS;
        const bool passed = ksi_sieve_passes(ciphertext_of(s, c) + 3 * n, 0,
                                             sums[k] + s->trapdoors[j].bias[0], s->bound);
        enqueue_if(s, TEST(trapdoor, 0, 1) + TEST(k % TILE_TRAPDOORS, c, 0), passed);
    }
    s->probes += TILE;
}

/* Judges t's next PROBES_AT_ONCE probes, and queues the rest of the test. */
INLINE void judge(state *s, test t, __m128i sums) {
    bool passed = passes(s, t, (uint32_t)_mm_cvtsi128_si32(sums));
    s->probes++;
    if (PROBE(++t) < PROBES && PROBES_AT_ONCE == 2) {
        s->probes += passed;
        passed &= passes(s, t++, (uint32_t)_mm_extract_epi32(sums, 1));
    }
    if (PROBE(t) < PROBES) {
        enqueue_if(s, t, passed);
    } else {
        s->job->survivors[TRAPDOOR(t)] |= (uint8_t)(passed << (s->first + CIPHERTEXT(t)));
    }
}

INLINE void probe_queued(state *s, test t, bool packed) {
    const size_t n = s->n, spacing = n / PROBES / SLICE;
    const ptrdiff_t window = (ptrdiff_t)((TRAPDOOR(t) * 2 * PROBES - PROBE(t)) * (n / PROBES));
    const int16_t *words = s->words + window;
    const int8_t *bytes = s->bytes + window;
    const uint8_t *ciphertext = ciphertext_of(s, CIPHERTEXT(t)), *next = upcoming(s, ciphertext);
    const slice *unpacked = s->a + CIPHERTEXT(t) * (n / SLICE);

    vec even[2] = {0}, odd[2] = {0}, high[2] = {0};
    t_slice earlier[MAX_SPACING];
    UNROLL for (size_t i = 0; PROBES_AT_ONCE == 2 && i < spacing; i++) {
        earlier[i] = load_t(words - (spacing - i) * SLICE, bytes - (spacing - i) * SLICE);
    }
#pragma GCC unroll 2
    for (size_t run = 0; run < n / SLICE; run += RUN) {
        if (packed) {
            prefetch_run(s, next + 3 * SLICE * run);
        }
        UNROLL for (size_t j = 0; j < RUN; j++) {
            const size_t i = run + j;
            const slice a = packed ? unpack_slice(ciphertext + 3 * SLICE * i) : unpacked[i];
            t_slice *entries = &earlier[j % spacing];
            if (PROBES_AT_ONCE == 2) {
                multiply_add(&even[1], &odd[1], &high[1], &a, entries);
            }
            *entries = load_t(words + SLICE * i, bytes + SLICE * i);
            multiply_add(&even[0], &odd[0], &high[0], &a, entries);
        }
    }
    const vec first = join(VEC(add_epi32)(even[0], odd[0]), high[0]);
    const vec second = join(VEC(add_epi32)(even[1], odd[1]), high[1]);
    judge(s, t, vec_sum4((vec[]){first, second, first, second}));
}

/* Runs the queue up to `stop`, which may be its growing tail. */
INLINE void drain(state *s, const size_t *stop, bool packed) {
    while (s->head != *stop) {
        probe_queued(s, s->queue[s->head++ % QUEUE], packed);
    }
}

INLINE void sieve_packed(state *s) {
    for (size_t c = 0; c < s->job->ciphertext_count; c++) {
        enqueue_if(s, TEST(0, c, 0), true);
        drain(s, &s->tail, true);
    }
}

INLINE void unpack(state *s, size_t count) {
    const size_t slices = s->n / SLICE;
    for (size_t c = 0; c < count; c++) {
        const uint8_t *ciphertext = ciphertext_of(s, c), *next = upcoming(s, ciphertext);
#pragma GCC unroll 1
        for (size_t i = 0; i < slices; i++) {
            if (i % RUN == 0) {
                prefetch_run(s, next + 3 * SLICE * i);
            }
            s->a[c * slices + i] = unpack_slice(ciphertext + 3 * SLICE * i);
        }
    }
}

INLINE void sieve_unpacked(state *s, size_t count) {
    const size_t trapdoors = s->job->trapdoor_count;
    /* The next ciphertexts are fetched a share to a tile. */
    const uint8_t *next = ciphertext_of(s, count);
    const size_t share =
        ksi_min(MAX_PREFETCHES_PER_TILE * KSI_CACHE_LINE, TILE * s->ciphertext_bytes / trapdoors);
    const size_t beyond = (size_t)(s->job->end - next);

    for (size_t trapdoor = 0, fetched = 0; trapdoor < trapdoors; trapdoor += TILE_TRAPDOORS) {
        for (size_t end = ksi_min(fetched + share, beyond); fetched < end;
             fetched += KSI_CACHE_LINE) {
            __builtin_prefetch(next + fetched, 0, 2);
        }
        const size_t width = ksi_min(TILE_TRAPDOORS, trapdoors - trapdoor), earlier = s->tail;
        if (width * count == TILE) {
            probe_tile(s, trapdoor);
        } else {
            for (size_t k = 0; k < width * count; k++) {
                enqueue_if(s, TEST(trapdoor + k / count, k % count, 0), true);
            }
        }
        /* Running one tile behind hides its latency, if the cache has room for both. */
        const size_t stop = s->n < KSI_PEKS_MAX_N ? earlier : s->tail;
        drain(s, trapdoor + width == trapdoors ? &s->tail : &stop, false);
    }
}

/* `n` is a constant here, so that strides become displacements. */
INLINE size_t sieve_at_size(const ksi_sieve *sieve, const ksi_sieve_job *job, size_t n) {
    slice a[TILE_CIPHERTEXTS * (KSI_PEKS_MAX_N / SLICE)];
    test queue[QUEUE];
    const size_t window = job->first_trapdoor * 2 * n + n;
    state s = {
        .job = job,
        .n = n,
        .ciphertext_bytes = ks_peks_ciphertext_bytes(sieve->params->id),
        .bound = sieve->params->bound,
        .dense_prefetch = !__builtin_cpu_is("amd"),
        .ciphertexts = job->ciphertexts,
        .words = sieve->words + window,
        .bytes = sieve->bytes + window,
        .trapdoors = sieve->trapdoors + job->first_trapdoor,
        .a = a,
        .queue = queue,
    };
    if (job->trapdoor_count == 1) {
        sieve_packed(&s);
        return s.probes;
    }
    for (; s.first < job->ciphertext_count; s.first += TILE_CIPHERTEXTS) {
        const size_t count = ksi_min(TILE_CIPHERTEXTS, job->ciphertext_count - s.first);
        s.ciphertexts = job->ciphertexts + s.first * s.ciphertext_bytes;
        unpack(&s, count);
        sieve_unpacked(&s, count);
    }
    return s.probes;
}

static size_t run(const ksi_sieve *sieve, const ksi_sieve_job *job) {
    return sieve->params->n == 1024 ? sieve_at_size(sieve, job, 1024)
                                    : sieve_at_size(sieve, job, 2048);
}

const ksi_sieve_kernel SIEVE_KERNEL = {run, SLICE};
