/* The sieve over the vector operations that the including file chose.
 *
 * A coefficient of A is 256 top + low. Modulo 2^24, top t matters only modulo 2^16, so both parts
 * are signed 16-bit dot products with the same t, and neither can saturate.
 *
 * A is unpacked divided by x, as (A_1, ..., A_(n-1), -A_0). Coefficient k of A*t is then
 *
 *     sum over j < k of a[j] reversed[n - k + j]  -  sum over j >= k of a[j] reversed[j - k],
 *
 * which splits between whole vectors and never negates t, where -32768 would overflow. */
#include "core/bytes.h"
#include "core/memory.h"
#include "peks/sieve.h"

#define INLINE static inline __attribute__((always_inline))
#define STEP ((size_t)2 * VEC_LANES) /* coefficients in a vector */
#define TILE 4                       /* trapdoors that share each load of A */

typedef struct {
    _Alignas(KSI_CACHE_LINE) uint16_t top[STEP];
    uint16_t low[STEP];
} slice;

typedef struct {
    vec top, low;
} sums;

/* Reads a few bytes past A, which are B's. */
INLINE void unpack(slice *a, const uint8_t *ciphertext, const uint8_t *upcoming, size_t n) {
    const vec split =
        vec_repeat128(_mm_setr_epi8(1, 2, 4, 5, 7, 8, 10, 11, 0, -1, 3, -1, 6, -1, 9, -1));
    for (size_t i = 0; i < n / STEP; i++) {
        const uint8_t *in = ciphertext + 3 * (STEP * i + 1);
        const vec first = VEC(shuffle_epi8)(vec_load_every_24(in), split);
        const vec second = VEC(shuffle_epi8)(vec_load_every_24(in + 12), split);
        vec_store(a[i].top, VEC(unpacklo_epi64)(first, second));
        vec_store(a[i].low, VEC(unpackhi_epi64)(first, second));
        for (size_t byte = 0; byte < 3 * STEP; byte += 48) {
            __builtin_prefetch(upcoming + 3 * STEP * i + byte);
        }
    }
    const uint32_t wrapped = -ksi_load32(ciphertext);
    a[n / STEP - 1].top[STEP - 1] = (uint16_t)(wrapped >> 8);
    a[n / STEP - 1].low[STEP - 1] = wrapped & 0xff;
}

INLINE void accumulate(sums *total, const slice *a, size_t slices, const int16_t *const *t,
                       size_t offset, size_t tile) {
#pragma GCC unroll 2
    for (size_t i = 0; i < slices; i++) {
        const vec top = vec_load(a[i].top), low = vec_load(a[i].low);
#pragma GCC unroll 4
        for (size_t c = 0; c < tile; c++) {
            vec coefficients = vec_load(t[c] + offset + STEP * i);
            VEC_KEEP(coefficients);
            total[c].top = vec_dot16(total[c].top, top, coefficients);
            total[c].low = vec_dot16(total[c].low, low, coefficients);
        }
    }
}

typedef struct {
    const slice *a;
    const int16_t *reversed;
    size_t n;
    size_t at; /* a multiple of STEP */
    uint32_t target, bound;
} probe;

/* Probes `tile` candidates, appends those that pass to `survivors`, and returns how many. */
INLINE size_t probe_tile(const probe *p, const uint32_t *candidates, uint32_t *survivors,
                         size_t tile) {
    const vec zero = VEC(set1_epi32)(0);
    const int16_t *t[TILE];
    sums total[TILE];
#pragma GCC unroll 4
    for (size_t c = 0; c < tile; c++) {
        t[c] = p->reversed + candidates[c] * p->n;
        total[c] = (sums){zero, zero};
    }
    accumulate(total, p->a + p->at / STEP, (p->n - p->at) / STEP, t, 0, tile);
#pragma GCC unroll 4
    for (size_t c = 0; c < tile; c++) {
        total[c] = (sums){VEC(sub_epi32)(zero, total[c].top), VEC(sub_epi32)(zero, total[c].low)};
    }
    accumulate(total, p->a, p->at / STEP, t, p->n - p->at, tile);

    __m128i parts[TILE] = {0};
#pragma GCC unroll 4
    for (size_t c = 0; c < tile; c++) {
        parts[c] = vec_fold(VEC(add_epi32)(VEC(slli_epi32)(total[c].top, 8), total[c].low));
    }
    uint32_t products[TILE];
    _mm_storeu_si128((__m128i *)products, _mm_hadd_epi32(_mm_hadd_epi32(parts[0], parts[1]),
                                                         _mm_hadd_epi32(parts[2], parts[3])));
    size_t passed = 0;
#pragma GCC unroll 4
    for (size_t c = 0; c < tile; c++) {
        survivors[passed] = candidates[c];
        passed += ksi_sieve_passes(p->target - products[c], p->bound);
    }
    return passed;
}

size_t SIEVE_KERNEL(const ksi_sieve *sieve, const uint8_t *ciphertext, const uint8_t *upcoming,
                    uint32_t *candidates, size_t count, uint64_t *probes) {
    const ksi_peks_params *params = sieve->params;
    slice a[KSI_PEKS_MAX_N / STEP];
    unpack(a, ciphertext, upcoming, params->n);
    __builtin_prefetch(upcoming + ksi_peks_a_bytes(params));

    probe p = {.a = a, .reversed = sieve->reversed, .n = params->n, .bound = params->bound};
    for (size_t number = 0; count && number < params->probes; number++) {
        p.at = number * KSI_PEKS_PROBE_STRIDE * (params->n / params->b_count);
        p.target = ksi_sieve_target(params, ciphertext, number);
        size_t done = 0, survivors = 0;
        for (; done + TILE <= count; done += TILE) {
            survivors += probe_tile(&p, candidates + done, candidates + survivors, TILE);
        }
        if (count & 2) {
            survivors += probe_tile(&p, candidates + done, candidates + survivors, 2);
        }
        if (count & 1) {
            survivors += probe_tile(&p, candidates + count - 1, candidates + survivors, 1);
        }
        *probes += count;
        count = survivors;
    }
    return count;
}
