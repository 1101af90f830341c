/* The operations of vector_avx2.h, which documents them, on AVX-512. */
#ifndef KSI_CORE_VECTOR_AVX512_H
#define KSI_CORE_VECTOR_AVX512_H

#ifdef KSI_EMULATE_AVX512
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#define VEC_KEEP(value) ((void)0)
#define VEC_ACCUMULATE(name, sum, a, b) ((sum) = _mm512_##name##_epi32(sum, a, b))
#else
#include <immintrin.h>
#define VEC_KEEP(value) __asm__ volatile("" : "+v"(value))
/* With the intrinsics, GCC copies each sum in and out, and spills a register tile. */
#define VEC_ACCUMULATE(name, sum, a, b)                                                            \
    __asm__("vp" #name " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b))
#endif
#include <stdint.h>

#define VEC_LANES 16
#define VEC(operation) _mm512_##operation
typedef __m512i vec;

static inline vec vec_load(const void *in) {
    return _mm512_loadu_si512(in);
}

static inline void vec_store(void *out, vec value) {
    _mm512_storeu_si512(out, value);
}

static inline vec vec_permute(vec value, vec indices) {
    return _mm512_permutexvar_epi32(indices, value);
}

static inline vec vec_merge(vec even, vec odd) {
    return _mm512_mask_blend_epi32(0xaaaa, even, odd);
}

static inline void vec_exchange(vec *x, vec *y, unsigned width) {
    /* An index of 16 or more picks from y. With `width` constant, this folds to two constants. */
    const vec lane = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const vec step = _mm512_set1_epi32((int)width);
    const __mmask16 odd_block = _mm512_test_epi32_mask(lane, step);
    const vec to_x =
        _mm512_mask_add_epi32(lane, odd_block, lane, _mm512_set1_epi32(16 - (int)width));
    const vec a = *x, b = *y;
    *x = _mm512_permutex2var_epi32(a, to_x, b);
    *y = _mm512_permutex2var_epi32(a, _mm512_add_epi32(to_x, step), b);
}

static inline vec vec_dot16(vec sum, vec a, vec b) {
    VEC_ACCUMULATE(dpwssd, sum, a, b);
    return sum;
}

/* Adds to each lane the four products of its bytes: a's unsigned, b's signed. Not on AVX2. */
static inline vec vec_dot8(vec sum, vec a, vec b) {
    VEC_ACCUMULATE(dpbusd, sum, a, b);
    return sum;
}

static inline __m128i vec_sum4(const vec values[4]) {
    const vec a = _mm512_add_epi32(_mm512_unpacklo_epi32(values[0], values[1]),
                                   _mm512_unpackhi_epi32(values[0], values[1]));
    const vec b = _mm512_add_epi32(_mm512_unpacklo_epi32(values[2], values[3]),
                                   _mm512_unpackhi_epi32(values[2], values[3]));
    const vec sums = _mm512_add_epi32(_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b));
    const __m256i half =
        _mm256_add_epi32(_mm512_castsi512_si256(sums), _mm512_extracti64x4_epi64(sums, 1));
    return _mm_add_epi32(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
}

static inline vec vec_repeat128(__m128i value) {
    return _mm512_broadcast_i32x4(value);
}

static inline vec vec_load_every_24(const uint8_t *in) {
    /* The second load is 6 lanes on, so lane 18 of the data is index 16 + 12. */
    const vec from = _mm512_setr_epi32(0, 1, 2, 3, 6, 7, 8, 9, 12, 13, 14, 15, 28, 29, 30, 31);
    return _mm512_permutex2var_epi32(vec_load(in), from, vec_load(in + 24));
}

#endif
