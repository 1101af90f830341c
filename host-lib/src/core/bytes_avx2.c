/* Eight values fill `bits` bytes, and each half of a vector deals with four of them. */
#include "core/bytes_kernels.h"
#include "core/vector_avx2.h"

#define HALF_BYTES 16
#define MAX_UNPACKED_BITS 28 /* four values, and one byte more, lie within a half */

/* The values in whole groups whose second half ends within the packed bytes. */
static size_t within_bounds(size_t count, unsigned bits) {
    const size_t size = count / 8 * bits, reach = bits / 2 + HALF_BYTES;
    return size < reach ? 0 : ksi_min(count / 8, (size - reach) / bits + 1) * 8;
}

size_t ksi_pack_avx2(uint8_t *out, const uint32_t *values, size_t count, unsigned bits) {
    if (bits % 8) {
        return 0;
    }
    uint8_t kept[HALF_BYTES] = {0};
    for (unsigned i = 0; i < bits / 2; i++) {
        kept[i] = (uint8_t)(i / (bits / 8) * 4 + i % (bits / 8));
    }
    const vec order = vec_repeat128(_mm_loadu_si128((const __m128i *)kept));
    const size_t done = within_bounds(count, bits);
    for (size_t i = 0; i < done; i += 8, out += bits) {
        const vec packed = _mm256_shuffle_epi8(vec_load(values + i), order);
        _mm_storeu_si128((__m128i *)out, _mm256_castsi256_si128(packed));
        _mm_storeu_si128((__m128i *)(out + bits / 2), _mm256_extracti128_si256(packed, 1));
    }
    return done;
}

size_t ksi_unpack_avx2(uint32_t *values, const uint8_t *in, size_t count, unsigned bits) {
    if (bits > MAX_UNPACKED_BITS) {
        return 0;
    }
    /* A value is the four bytes where it begins, shifted down, and the four one byte on. */
    const int b = (int)bits, odd = b % 2 * 4;
    const vec starts =
        _mm256_setr_epi32(0, b, 2 * b, 3 * b, odd, odd + b, odd + 2 * b, odd + 3 * b);
    const vec ones = _mm256_set1_epi8(1), mask = _mm256_set1_epi32((1 << bits) - 1);
    const vec first = _mm256_add_epi8(_mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), ones),
                                      _mm256_set1_epi32(0x03020100));
    const vec second = _mm256_add_epi8(first, ones), down = starts & _mm256_set1_epi32(7);
    const vec up = _mm256_sub_epi32(_mm256_set1_epi32(8), down);
    const size_t done = within_bounds(count, bits);
    for (size_t i = 0; i < done; i += 8, in += bits) {
        const vec bytes =
            _mm256_loadu2_m128i((const __m128i *)(in + bits / 2), (const __m128i *)in);
        const vec low = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, first), down);
        const vec high = _mm256_sllv_epi32(_mm256_shuffle_epi8(bytes, second), up);
        vec_store(values + i, (low | high) & mask);
    }
    return done;
}
