/* The sieve over the slices and the multiply-add that the including file defined.
 *
 * A coefficient of A is low + 2^16 high, with low a signed 16-bit number. A few ciphertexts are
 * unpacked into the first-level cache, and the trapdoors stream past them. Every pair needs the
 * first probe, so that is done in register tiles. The later ones are sparse: they wait in a queue
 * and run in batches, while their trapdoor is still in that cache. */
#include "core/bytes.h"
#include "peks/sieve.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define STEP ((size_t)4 * VEC_LANES) /* coefficients in a slice */
#define TILE_TRAPDOORS 2
#define TILE (TILE_CIPHERTEXTS * TILE_TRAPDOORS)
#define QUEUE 64 /* a power of two, above one round of tiles and a batch */
#define PREFETCH_BYTES 8192
#define PROBES KSI_PEKS_SETS_MAX_PROBES

typedef struct {
    uint16_t trapdoor; /* from the job's first */
    uint8_t ciphertext, probe;
} test;

typedef struct {
    const ksi_sieve *sieve;
    const ksi_sieve_job *job;
    size_t n, ciphertext_bytes;
    uint32_t bound;
    size_t first;               /* of the ciphertexts that are unpacked */
    const uint8_t *ciphertexts; /* from there */
    const int16_t *words;       /* of the first trapdoor's first probe */
    const int8_t *bytes;
    const bool *overflows;
    slice *a;
    test *queue;
    size_t head, tail, probes;
} state;

/* Reads a few bytes past A, which are B's. */
INLINE void unpack(slice *a, const uint8_t *ciphertext, const uint8_t *upcoming, size_t n) {
    const vec split =
        vec_repeat128(_mm_setr_epi8(0, 1, 3, 4, 6, 7, 9, 10, 2, -1, 5, -1, 8, -1, 11, -1));
    for (size_t i = 0; i < n / STEP; i++) {
        vec low[2], high[2];
        UNROLL for (size_t half = 0; half < 2; half++) {
            const uint8_t *in = ciphertext + 3 * (STEP * i + STEP / 2 * half);
            const vec first = VEC(shuffle_epi8)(vec_load_every_24(in), split);
            const vec second = VEC(shuffle_epi8)(vec_load_every_24(in + 12), split);
            low[half] = VEC(unpacklo_epi64)(first, second);
            high[half] =
                VEC(add_epi16)(VEC(unpackhi_epi64)(first, second), VEC(srli_epi16)(low[half], 15));
        }
        a[i] = make_slice(low, high);
        UNROLL for (size_t byte = 0; byte < 3 * STEP; byte += 64) {
            __builtin_prefetch(upcoming + 3 * STEP * i + byte, 0, 2);
        }
    }
    __builtin_prefetch(upcoming + 3 * n, 0, 2);
    __builtin_prefetch(upcoming + 3 * n + 64, 0, 2);
}

/* Each dot product is spread over the lanes of two vectors. `count` is 1 or a multiple of 4. */
INLINE void gather_sums(uint32_t *products, const vec *low, const vec *high, size_t count) {
    UNROLL for (size_t i = 0; i < count; i += 4) {
        vec sums[4];
        UNROLL for (size_t j = 0; j < 4; j++) {
            const size_t from = (i + j) % count;
            sums[j] = VEC(add_epi32)(low[from], VEC(slli_epi32)(high[from], 16));
        }
        _mm_storeu_si128((__m128i *)(products + i), vec_sum4(sums));
    }
}

/* Queues the next probe if this one passed. */
INLINE void judge(state *s, test t, uint32_t product) {
    const uint8_t *ciphertext = s->ciphertexts + t.ciphertext * s->ciphertext_bytes;
    if (__builtin_expect(s->overflows[t.trapdoor], false)) {
        product =
            ksi_sieve_product(s->sieve, ciphertext, s->job->first_trapdoor + t.trapdoor, t.probe);
    }
    const bool passed = ksi_sieve_passes(ciphertext + 3 * s->n, t.probe++, product, s->bound);
    if (__builtin_expect(t.probe == PROBES, false)) {
        s->job->survivors[t.trapdoor] |= (uint8_t)(passed << (s->first + t.ciphertext));
    } else {
        s->queue[s->tail % QUEUE] = t;
        s->tail += passed;
    }
    s->probes++;
}

INLINE void probe_tile(state *s, size_t ciphertext, size_t trapdoor) {
    const size_t n = s->n;
    const slice *a = s->a + ciphertext * (n / STEP);
    const int16_t *words = s->words + trapdoor * 2 * n;
    const int8_t *bytes = s->bytes + trapdoor * 2 * n;
    vec low[TILE], high[TILE];
    UNROLL for (size_t k = 0; k < TILE; k++) {
        low[k] = high[k] = VEC(set1_epi32)(0);
    }
    for (size_t i = 0; i < n / STEP; i++, a++, words += STEP, bytes += STEP) {
        t_slice t[TILE_TRAPDOORS];
        UNROLL for (size_t j = 0; j < TILE_TRAPDOORS; j++) {
            t[j] = load_t(words + j * 2 * n, bytes + j * 2 * n);
        }
        UNROLL for (size_t k = 0; k < TILE; k++) {
            multiply_add(&low[k], &high[k], a + k / TILE_TRAPDOORS * (n / STEP),
                         &t[k % TILE_TRAPDOORS]);
        }
    }
    uint32_t products[TILE];
    gather_sums(products, low, high, TILE);
    UNROLL for (size_t k = 0; k < TILE; k++) {
        const test t = {(uint16_t)(trapdoor + k % TILE_TRAPDOORS),
                        (uint8_t)(ciphertext + k / TILE_TRAPDOORS), 0};
        judge(s, t, products[k]);
    }
}

/* Runs the `count` oldest probes in the queue: 1 or BATCH. */
INLINE void probe_queued(state *s, size_t count) {
    const size_t n = s->n;
    test tests[BATCH];
    const slice *a[BATCH];
    const int16_t *words[BATCH];
    const int8_t *bytes[BATCH];
    vec low[BATCH], high[BATCH];
    UNROLL for (size_t k = 0; k < count; k++) {
        tests[k] = s->queue[s->head++ % QUEUE];
        const ptrdiff_t window = (tests[k].trapdoor * 2 * PROBES - tests[k].probe) * (n / PROBES);
        a[k] = s->a + tests[k].ciphertext * (n / STEP);
        words[k] = s->words + window;
        bytes[k] = s->bytes + window;
        low[k] = high[k] = VEC(set1_epi32)(0);
    }
    UNROLL for (size_t i = 0; i < n / STEP; i++) {
        UNROLL for (size_t k = 0; k < count; k++) {
            const t_slice t = load_t(words[k] + STEP * i, bytes[k] + STEP * i);
            multiply_add(&low[k], &high[k], a[k] + i, &t);
        }
    }
    uint32_t products[BATCH];
    gather_sums(products, low, high, count);
    UNROLL for (size_t k = 0; k < count; k++) {
        judge(s, tests[k], products[k]);
    }
}

INLINE void sieve_unpacked(state *s, size_t count) {
    const size_t trapdoors = s->job->trapdoor_count;
    for (size_t trapdoor = 0; trapdoor < trapdoors; trapdoor += TILE_TRAPDOORS) {
        const size_t width = ksi_min(TILE_TRAPDOORS, trapdoors - trapdoor);
        size_t c = 0;
        for (; width == TILE_TRAPDOORS && c + TILE_CIPHERTEXTS <= count; c += TILE_CIPHERTEXTS) {
            probe_tile(s, c, trapdoor);
        }
        for (; c < count; c++) {
            for (size_t j = 0; j < width; j++) {
                s->queue[s->tail++ % QUEUE] = (test){(uint16_t)(trapdoor + j), (uint8_t)c, 0};
            }
        }
        while (s->tail - s->head >= BATCH) {
            probe_queued(s, BATCH);
        }
    }
    while (s->tail != s->head) {
        probe_queued(s, 1);
    }
}

/* `n` is a constant here, so that strides become displacements. */
INLINE size_t sieve_at_size(const ksi_sieve *sieve, const ksi_sieve_job *job, size_t n) {
    slice a[TILE_CIPHERTEXTS * (KSI_PEKS_MAX_N / STEP)];
    test queue[QUEUE];
    const size_t window = job->first_trapdoor * 2 * n + n;
    const size_t block =
        job->trapdoor_count < TILE_TRAPDOORS ? 1 : TILE_CIPHERTEXTS * KSI_PEKS_MAX_N / n;
    state s = {
        .sieve = sieve,
        .job = job,
        .n = n,
        .ciphertext_bytes = ks_peks_ciphertext_bytes(sieve->params->id),
        .bound = sieve->params->bound,
        .words = sieve->words + window,
        .bytes = sieve->bytes + window,
        .overflows = sieve->overflows + job->first_trapdoor,
        .a = a,
        .queue = queue,
    };
    for (; s.first < job->ciphertext_count; s.first += block) {
        const size_t count = ksi_min(block, job->ciphertext_count - s.first);
        s.ciphertexts = job->ciphertexts + s.first * s.ciphertext_bytes;
        for (size_t c = 0; c < count; c++) {
            const uint8_t *ciphertext = s.ciphertexts + c * s.ciphertext_bytes;
            const size_t beyond = (size_t)(job->end - ciphertext) - s.ciphertext_bytes;
            unpack(a + c * (n / STEP), ciphertext, ciphertext + ksi_min(PREFETCH_BYTES, beyond), n);
        }
        sieve_unpacked(&s, count);
    }
    return s.probes;
}

size_t SIEVE_KERNEL(const ksi_sieve *sieve, const ksi_sieve_job *job) {
    return sieve->params->n == 1024 ? sieve_at_size(sieve, job, 1024)
                                    : sieve_at_size(sieve, job, 2048);
}
