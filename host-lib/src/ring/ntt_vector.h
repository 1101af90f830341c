/* The transform over the vector operations that the including file chose.
 *
 * Butterflies reduce lazily (Harvey): values stay below 4q going forward and below 2q going back.
 * Stages that pair coefficients less than a vector apart work on two vectors, with an exchange
 * between stages that brings each pair into the same lane. */
#include "ring/ntt_kernels.h"

#define INLINE static inline __attribute__((always_inline))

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
INLINE vec times(vec x, twiddles w, vec q, int paired) {
    const vec even_estimate = VEC(mul_epu32)(x, w.quotient);
    const vec odd_estimate = VEC(mul_epu32)(odd(x), paired ? w.quotient : odd(w.quotient));
    const vec estimate = vec_merge(odd(even_estimate), odd_estimate);
    return subtract(VEC(mullo_epi32)(x, w.factor), VEC(mullo_epi32)(estimate, q));
}

INLINE void forward_butterfly(vec *x, vec *y, twiddles w, vec q, int paired) {
    const vec twice_q = add(q, q), base = fold(*x, twice_q), product = times(*y, w, q, paired);
    *x = add(base, product);
    *y = subtract(add(base, twice_q), product);
}

INLINE void inverse_butterfly(vec *x, vec *y, twiddles w, vec q, int paired) {
    const vec twice_q = add(q, q), difference = subtract(add(*x, twice_q), *y);
    *x = fold(add(*x, *y), twice_q);
    *y = times(difference, w, q, paired);
}

/* One stage whose pairs are `half` apart, a vector or more. */
INLINE void wide_stage(const ksi_ntt *ntt, uint32_t *a, size_t half, int is_forward) {
    const vec q = splat(ntt->modulus.q);
    const ksi_twiddles table = is_forward ? ntt->forward : ntt->inverse;
    const size_t blocks = ntt->n >> __builtin_ctzl(2 * half);
    for (size_t block = 0; block < blocks; block++, a += 2 * half) {
        const twiddles w = one_twiddle(table, blocks + block);
        for (size_t i = 0; i < half; i += VEC_LANES) {
            vec x = vec_load(a + i), y = vec_load(a + half + i);
            (is_forward ? forward_butterfly : inverse_butterfly)(&x, &y, w, q, 1);
            vec_store(a + i, x);
            vec_store(a + half + i, y);
        }
    }
}

/* One stage whose pairs are `width` apart, within a vector. A pass of its own keeps dependency
 * chains short. Between such stages, the array is in exchanged order. */
INLINE void narrow_stage(const ksi_ntt *ntt, uint32_t *a, unsigned width, int is_forward) {
    const vec q = splat(ntt->modulus.q);
    const ksi_twiddles table = is_forward ? ntt->forward : ntt->inverse;
    const size_t n = ntt->n;
    for (size_t i = 0; i < n; i += 2 * VEC_LANES) {
        const twiddles w = spread_twiddles(table, (n + i) / (2 * width), width);
        vec x = vec_load(a + i), y = vec_load(a + i + VEC_LANES);
        if (is_forward) {
            vec_exchange(&x, &y, width);
            forward_butterfly(&x, &y, w, q, width > 1);
        } else {
            inverse_butterfly(&x, &y, w, q, width > 1);
            vec_exchange(&x, &y, width);
        }
        vec_store(a + i, x);
        vec_store(a + i + VEC_LANES, y);
    }
}

static void forward(const ksi_ntt *ntt, uint32_t *a) {
    for (size_t half = ntt->n / 2; half >= VEC_LANES; half /= 2) {
        wide_stage(ntt, a, half, 1);
    }
#pragma GCC unroll 4
    for (unsigned width = VEC_LANES / 2; width; width /= 2) {
        narrow_stage(ntt, a, width, 1);
    }
    const vec q = splat(ntt->modulus.q), twice_q = add(q, q);
    for (size_t i = 0, n = ntt->n; i < n; i += 2 * VEC_LANES) {
        vec x = vec_load(a + i), y = vec_load(a + i + VEC_LANES);
#pragma GCC unroll 4
        for (unsigned width = 1; width < VEC_LANES; width *= 2) {
            vec_exchange(&x, &y, width);
        }
        vec_store(a + i, fold(fold(x, twice_q), q));
        vec_store(a + i + VEC_LANES, fold(fold(y, twice_q), q));
    }
}

static void inverse(const ksi_ntt *ntt, uint32_t *a) {
    const size_t n = ntt->n;
    for (size_t i = 0; i < n; i += 2 * VEC_LANES) {
        vec x = vec_load(a + i), y = vec_load(a + i + VEC_LANES);
#pragma GCC unroll 4
        for (unsigned width = VEC_LANES / 2; width; width /= 2) {
            vec_exchange(&x, &y, width);
        }
        vec_store(a + i, x);
        vec_store(a + i + VEC_LANES, y);
    }
#pragma GCC unroll 4
    for (unsigned width = 1; width < VEC_LANES; width *= 2) {
        narrow_stage(ntt, a, width, 0);
    }
    for (size_t half = VEC_LANES; half < n / 2; half *= 2) {
        wide_stage(ntt, a, half, 0);
    }
    /* The last stage also divides by n. */
    const vec q = splat(ntt->modulus.q), twice_q = add(q, q);
    const twiddles scale = one_twiddle(ntt->inverse, 0), w = one_twiddle(ntt->inverse, 1);
    for (size_t i = 0; i < n / 2; i += VEC_LANES) {
        const vec x = vec_load(a + i), y = vec_load(a + n / 2 + i);
        vec_store(a + i, fold(times(add(x, y), scale, q, 1), q));
        vec_store(a + n / 2 + i, fold(times(subtract(add(x, twice_q), y), w, q, 1), q));
    }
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
