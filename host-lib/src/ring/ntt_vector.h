/* The transform over the vector operations that the including file chose.
 *
 * Butterflies reduce lazily, after Harvey: values may reach 16q, which fits since q < 2^28. A pass
 * over memory does two stages that pair whole vectors. The stages that pair coefficients less than
 * a vector apart share one pass, with an exchange between stages that brings each pair into the
 * same lane. n is at least GROUP. */
#include "ring/ntt_kernels.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")
/* Of vectors in hand, to hide latency: a quarter of the registers. */
#define PAIRS (VEC_LANES / 4)
#define GROUP ((size_t)2 * PAIRS * VEC_LANES)

typedef struct {
    vec factor, quotient;
} twiddles;

static const uint32_t lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

INLINE vec splat(uint32_t value) {
    return VEC(set1_epi32)((int)value);
}

INLINE vec add(vec a, vec b) {
    return VEC(add_epi32)(a, b);
}

INLINE vec subtract(vec a, vec b) {
    return VEC(sub_epi32)(a, b);
}

/* From [0, 2 bound) to [0, bound). */
INLINE vec fold(vec x, vec bound) {
    return VEC(min_epu32)(x, subtract(x, bound));
}

/* Moves the odd lanes down, where 32 by 32-bit multiplications read. */
INLINE vec odd(vec x) {
    return VEC(srli_epi64)(x, 32);
}

INLINE twiddles one_twiddle(ksi_twiddles table, size_t i) {
    return (twiddles){splat(table.factor[i]), splat(table.quotient[i])};
}

/* Twiddles from i on, each in `width` lanes. */
INLINE twiddles spread_twiddles(ksi_twiddles table, size_t i, unsigned width) {
    const twiddles run = {vec_load(table.factor + i), vec_load(table.quotient + i)};
    if (width == 1) {
        return run;
    }
    const vec from = VEC(srli_epi32)(vec_load(lane_numbers), __builtin_ctz(width));
    return (twiddles){vec_permute(run.factor, from), vec_permute(run.quotient, from)};
}

/* Any x times w, in [0, 2q). With `paired`, each odd lane of w equals the one before it. */
INLINE vec times(vec x, twiddles w, vec q, bool paired) {
    const vec estimate = vec_multiply_high(x, w.quotient, paired);
    return subtract(VEC(mullo_epi32)(x, w.factor), VEC(mullo_epi32)(estimate, q));
}

/* Any x to [0, 2q), given floor(2^32 / q). */
INLINE vec reduce(vec x, vec reciprocal, vec q) {
    return subtract(x, VEC(mullo_epi32)(vec_multiply_high(x, reciprocal, true), q));
}

INLINE vec doubled(vec x, int doublings) {
    return VEC(slli_epi32)(x, doublings);
}

/* y may be anything. Both results are below x + 2q, or equal to it. If x is `raised` to 2q or more,
 * both are within 2q of it. */
INLINE void forward_butterfly(vec *x, vec *y, twiddles w, vec q, bool paired, bool raised) {
    const vec product = times(*y, w, q, paired);
    *y = subtract(raised ? *x : add(*x, doubled(q, 1)), product);
    *x = add(*x, product);
}

/* From below `bound`, a multiple of q, x comes out below twice that and y below 2q. */
INLINE void inverse_butterfly(vec *x, vec *y, twiddles w, vec q, vec bound, bool paired) {
    const vec difference = subtract(add(*x, bound), *y);
    *x = add(*x, *y);
    *y = times(difference, w, q, paired);
}

INLINE void load_spaced(vec *v, const uint32_t *a, size_t count, size_t spacing) {
    UNROLL for (size_t k = 0; k < count; k++) {
        v[k] = vec_load(a + k * spacing);
    }
}

INLINE void store_spaced(uint32_t *a, const vec *v, size_t count, size_t spacing) {
    UNROLL for (size_t k = 0; k < count; k++) {
        vec_store(a + k * spacing, v[k]);
    }
}

static bool has_odd_wide_stages(size_t n) {
    return __builtin_ctzl(n / VEC_LANES) % 2;
}

/* The two stages that have `blocks` and twice as many blocks. Unless raised, values stay below 12q.
 */
INLINE void forward_wide(ksi_twiddles table, vec q, uint32_t *a, size_t blocks, size_t quarter,
                         bool raised) {
    for (size_t block = blocks; block < 2 * blocks; block++, a += 4 * quarter) {
        const twiddles outer = one_twiddle(table, block);
        const twiddles left = one_twiddle(table, 2 * block),
                       right = one_twiddle(table, 2 * block + 1);
        for (size_t i = 0; i < quarter; i += VEC_LANES) {
            vec v[4];
            load_spaced(v, a + i, 4, quarter);
            v[0] = raised ? v[0] : fold(v[0], doubled(q, 3));
            forward_butterfly(&v[0], &v[2], outer, q, true, raised);
            forward_butterfly(&v[1], &v[3], outer, q, true, raised);
            forward_butterfly(&v[0], &v[1], left, q, true, raised);
            forward_butterfly(&v[2], &v[3], right, q, true, raised);
            store_spaced(a + i, v, 4, quarter);
        }
    }
}

INLINE void forward_narrow(ksi_twiddles table, vec q, uint32_t *a, size_t n, bool raised) {
    const vec reciprocal = splat(table.quotient[0]);
    for (size_t i = 0; i < n; i += GROUP) {
        vec v[2 * PAIRS];
        load_spaced(v, a + i, 2 * PAIRS, VEC_LANES);
        UNROLL for (unsigned width = VEC_LANES / 2; width; width /= 2) {
            UNROLL for (size_t k = 0; k < 2 * PAIRS; k += 2) {
                const twiddles w =
                    spread_twiddles(table, (n + i + k * VEC_LANES) / (2 * width), width);
                vec_exchange(&v[k], &v[k + 1], width);
                v[k] = width == VEC_LANES / 2 && !raised ? fold(v[k], doubled(q, 3)) : v[k];
                forward_butterfly(&v[k], &v[k + 1], w, q, width > 1, raised);
            }
        }
        UNROLL for (size_t k = 0; k < 2 * PAIRS; k += 2) {
            v[k] = fold(reduce(v[k], reciprocal, q), q);
            v[k + 1] = fold(reduce(v[k + 1], reciprocal, q), q);
            vec_interleave(&v[k], &v[k + 1]);
        }
        store_spaced(a + i, v, 2 * PAIRS, VEC_LANES);
    }
}

INLINE void forward_stages(const ksi_ntt *ntt, uint32_t *a, bool raised) {
    const size_t n = ntt->n;
    const ksi_twiddles table = ntt->forward;
    const vec q = splat(ntt->modulus.q);
    size_t blocks = 1, size = n;
    if (has_odd_wide_stages(n)) {
        const twiddles w = one_twiddle(table, 1);
        blocks = 2, size = n / 2;
        for (size_t i = 0; i < size; i += VEC_LANES) {
            vec v[2];
            load_spaced(v, a + i, 2, size);
            forward_butterfly(&v[0], &v[1], w, q, true, raised);
            store_spaced(a + i, v, 2, size);
        }
    }
    for (; size > VEC_LANES; blocks *= 4, size /= 4) {
        forward_wide(table, q, a, blocks, size / 4, raised);
    }
    forward_narrow(table, q, a, n, raised);
}

/* A small q leaves room to add at the start all that the stages can subtract, and never to fold.
 * The first stage hands that on from the first half to the second. */
static void forward(const ksi_ntt *ntt, uint32_t *a) {
    const uint64_t q = ntt->modulus.q, drift = 2 * q * (uint64_t)__builtin_ctzl(ntt->n);
    if (q + 2 * drift > UINT32_MAX) {
        forward_stages(ntt, a, false);
        return;
    }
    for (size_t i = 0, half = ntt->n / 2; i < half; i += VEC_LANES) {
        vec_store(a + i, add(vec_load(a + i), splat((uint32_t)drift)));
    }
    forward_stages(ntt, a, true);
}

/* Leaves values below 2q, or below 4q if it goes on to the first stage of whole vectors. */
INLINE void inverse_narrow(ksi_twiddles table, vec q, vec reciprocal, uint32_t *a, size_t n,
                           bool goes_on) {
    for (size_t i = 0; i < n; i += GROUP) {
        vec v[2 * PAIRS];
        load_spaced(v, a + i, 2 * PAIRS, VEC_LANES);
        UNROLL for (size_t k = 0; k < 2 * PAIRS; k += 2) {
            vec_deinterleave(&v[k], &v[k + 1]);
        }
        UNROLL for (unsigned width = 1; width < VEC_LANES; width *= 2) {
            UNROLL for (size_t k = 0; k < 2 * PAIRS; k += 2) {
                const twiddles w =
                    spread_twiddles(table, (n + i + k * VEC_LANES) / (2 * width), width);
                inverse_butterfly(&v[k], &v[k + 1], w, q, doubled(q, __builtin_ctz(width)),
                                  width > 1);
                v[k] = width == VEC_LANES / 2 ? reduce(v[k], reciprocal, q) : v[k];
                vec_exchange(&v[k], &v[k + 1], width);
            }
        }
        UNROLL for (size_t k = 0; goes_on && k < 2 * PAIRS; k += 2) {
            const twiddles w = one_twiddle(table, (n + i + k * VEC_LANES) / (2 * VEC_LANES));
            inverse_butterfly(&v[k], &v[k + 1], w, q, doubled(q, 1), true);
        }
        store_spaced(a + i, v, 2 * PAIRS, VEC_LANES);
    }
}

/* Undoes forward_wide. Values stay below 4q; the last pass divides by n and reduces fully. */
INLINE void inverse_wide(ksi_twiddles table, vec q, vec reciprocal, uint32_t *a, size_t blocks,
                         size_t quarter, bool is_last) {
    const twiddles scale = one_twiddle(table, 0);
    for (size_t block = blocks; block < 2 * blocks; block++, a += 4 * quarter) {
        const twiddles outer = one_twiddle(table, block);
        const twiddles left = one_twiddle(table, 2 * block),
                       right = one_twiddle(table, 2 * block + 1);
        for (size_t i = 0; i < quarter; i += VEC_LANES) {
            vec v[4];
            load_spaced(v, a + i, 4, quarter);
            inverse_butterfly(&v[0], &v[1], left, q, doubled(q, 2), true);
            inverse_butterfly(&v[2], &v[3], right, q, doubled(q, 2), true);
            inverse_butterfly(&v[0], &v[2], outer, q, doubled(q, 3), true);
            inverse_butterfly(&v[1], &v[3], outer, q, doubled(q, 1), true);
            if (is_last) {
                UNROLL for (size_t k = 0; k < 4; k++) {
                    v[k] = fold(k < 2 ? times(v[k], scale, q, true) : v[k], q);
                }
            } else {
                v[0] = reduce(v[0], reciprocal, q);
            }
            store_spaced(a + i, v, 4, quarter);
        }
    }
}

static void inverse(const ksi_ntt *ntt, uint32_t *a) {
    const size_t n = ntt->n;
    const ksi_twiddles table = ntt->inverse;
    const vec q = splat(ntt->modulus.q), reciprocal = splat(ntt->forward.quotient[0]);
    const bool odd_stage = has_odd_wide_stages(n);
    inverse_narrow(table, q, reciprocal, a, n, odd_stage);
    for (size_t quarter = VEC_LANES << odd_stage; quarter < n / 4; quarter *= 4) {
        inverse_wide(table, q, reciprocal, a, n >> __builtin_ctzl(4 * quarter), quarter, false);
    }
    inverse_wide(table, q, reciprocal, a, 1, n / 4, true);
}

/* ksi_mod_multiply on the even lanes, but left in [0, 2q). */
INLINE vec barrett(vec a, vec b, ksi_modulus m) {
    const vec product = VEC(mul_epu32)(a, b);
    const vec top = VEC(srl_epi64)(product, _mm_cvtsi32_si128((int)m.shift));
    const vec estimate = odd(VEC(mul_epu32)(top, splat(m.reciprocal)));
    return subtract(product, VEC(mul_epu32)(estimate, splat(m.q)));
}

static void multiply(const ksi_ntt *ntt, uint32_t *out, const uint32_t *a, const uint32_t *b,
                     const uint32_t *addend) {
    const ksi_modulus m = ntt->modulus;
    const vec q = splat(m.q);
    for (size_t i = 0, n = ntt->n; i < n; i += VEC_LANES) {
        const vec x = vec_load(a + i), y = vec_load(b + i);
        const vec odd_lanes = VEC(slli_epi64)(barrett(odd(x), odd(y), m), 32);
        const vec product = fold(vec_merge(barrett(x, y, m), odd_lanes), q);
        vec_store(out + i, addend ? fold(add(product, vec_load(addend + i)), q) : product);
    }
}

static void lift(const ksi_ntt *ntt, uint32_t *out, const int32_t *a) {
    const vec q = splat(ntt->modulus.q);
    for (size_t i = 0, n = ntt->n; i < n; i += VEC_LANES) {
        vec_store(out + i, fold(add(vec_load(a + i), q), q));
    }
}
