/* The vector operations that kernels are written in, on AVX2. vector_avx512.h has the same names,
 * and a kernel's template is built once over each. Lanes are 32 bits unless a name says otherwise.
 */
#ifndef KSI_CORE_VECTOR_AVX2_H
#define KSI_CORE_VECTOR_AVX2_H

#include <immintrin.h>
#include <stdint.h>

#define VEC_LANES 8
#define VEC(operation) _mm256_##operation
typedef __m256i vec;

/* Holds a loaded value in a register, where the compiler would load it again for each use. */
#define VEC_KEEP(value) __asm__ volatile("" : "+x"(value))

static inline vec vec_load(const void *in) {
    return _mm256_loadu_si256(in);
}

static inline void vec_store(void *out, vec value) {
    _mm256_storeu_si256(out, value);
}

/* Lane i of the result is lane indices[i] of `value`. */
static inline vec vec_permute(vec value, vec indices) {
    return _mm256_permutevar8x32_epi32(value, indices);
}

/* The even lanes of one vector with the odd lanes of another. */
static inline vec vec_merge(vec even, vec odd) {
    return _mm256_blend_epi32(even, odd, 0xaa);
}

/* In blocks of `width` lanes, swaps the odd blocks of x with the even blocks of y. */
static inline void vec_exchange(vec *x, vec *y, unsigned width) {
    const vec a = *x, b = *y;
    if (width == 4) {
        *x = _mm256_inserti128_si256(a, _mm256_castsi256_si128(b), 1);
        *y = _mm256_permute2x128_si256(a, b, 0x31);
    } else if (width == 2) {
        *x = _mm256_unpacklo_epi64(a, b);
        *y = _mm256_unpackhi_epi64(a, b);
    } else {
        *x = vec_merge(a, _mm256_slli_epi64(b, 32));
        *y = vec_merge(_mm256_srli_epi64(a, 32), b);
    }
}

/* Adds to each lane the two products of its signed 16-bit halves. */
static inline vec vec_dot16(vec sum, vec a, vec b) {
    /* With the intrinsic, GCC copies each sum in and out, and spills a register tile. */
    __asm__("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16(a, b)));
    return sum;
}

/* Lane i of the result is the sum of the lanes of values[i]. */
static inline __m128i vec_sum4(const vec values[4]) {
    const vec sums = _mm256_hadd_epi32(_mm256_hadd_epi32(values[0], values[1]),
                                       _mm256_hadd_epi32(values[2], values[3]));
    return _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
}

static inline vec vec_repeat128(__m128i value) {
    return _mm256_broadcastsi128_si256(value);
}

/* The 128-bit part i starts with the 12 bytes at in + 24 i. Reads under 6 VEC_LANES bytes. */
static inline vec vec_load_every_24(const uint8_t *in) {
    return _mm256_loadu2_m128i((const __m128i *)(in + 24), (const __m128i *)in);
}

#endif
