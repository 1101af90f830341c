#include "core/bytes.h"
#include "core/memory.h"
#include "core/vector_avx2.h"
#include "rlizard/kernels.h"

#define LANES 16 /* of 16 bits */
#define MAX_PACKED (KSI_RLIZARD_MAX_N * KSI_RLIZARD_SETS_MAX_Q_BITS / 8)
#define SLACK 16 /* the last load or store runs past the packed bytes */

static vec lane_numbers(void) {
    return _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

static vec splat(size_t value) {
    return _mm256_set1_epi16((short)value);
}

/* Settles 16 positions at a time: against all earlier vectors, then among themselves in order.
 * A replacement exceeds every earlier position, so none needs a second look. */
static void separate(uint16_t *positions, size_t weight, size_t n) {
    for (size_t first = 0; first < weight; first += LANES) {
        const vec spare = _mm256_add_epi16(splat(n - weight + first), lane_numbers());
        vec batch = vec_load(positions + first), taken = _mm256_setzero_si256();
        for (size_t earlier = 0; earlier < first; earlier++) {
            taken = _mm256_or_si256(taken, _mm256_cmpeq_epi16(batch, splat(positions[earlier])));
        }
        batch = _mm256_blendv_epi8(batch, spare, taken);
#pragma GCC unroll 15
        for (size_t lane = 0; lane < LANES - 1; lane++) {
            const vec pair = vec_permute(batch, _mm256_set1_epi32((int)lane / 2));
            const vec settled = _mm256_shuffle_epi8(pair, splat(lane % 2 ? 0x0302 : 0x0100));
            const vec later = _mm256_cmpgt_epi16(lane_numbers(), splat(lane));
            taken = _mm256_and_si256(later, _mm256_cmpeq_epi16(batch, settled));
            batch = _mm256_blendv_epi8(batch, spare, taken);
        }
        vec_store(positions + first, batch);
    }
}

/* Builds 512 two-bit coefficients at a time in four registers. A shift by 32 or more gives zero,
 * so a term lands in one lane without being compared with any. */
static void scatter(int16_t *dense, size_t n, const uint16_t *terms, size_t weight) {
    struct {
        int32_t bit[KSI_RLIZARD_MAX_WEIGHT], value[KSI_RLIZARD_MAX_WEIGHT];
        int32_t words[32];
    } work;
    for (size_t i = 0; i < weight; i++) {
        work.bit[i] = 2 * (terms[i] & (KSI_RLIZARD_TERM_NEGATIVE - 1));
        work.value[i] = 1 | (terms[i] & KSI_RLIZARD_TERM_NEGATIVE) >> 14;
    }
    const vec lane_bits = _mm256_setr_epi32(0, 32, 64, 96, 128, 160, 192, 224);
    for (size_t first = 0; first < n; first += 512) {
        vec pairs[4], start[4];
        for (size_t v = 0; v < 4; v++) {
            pairs[v] = _mm256_setzero_si256();
            start[v] = _mm256_add_epi32(lane_bits, _mm256_set1_epi32((int)(2 * first + 256 * v)));
        }
        for (size_t i = 0; i < weight; i++) {
            const vec bit = _mm256_set1_epi32(work.bit[i]),
                      value = _mm256_set1_epi32(work.value[i]);
            for (size_t v = 0; v < 4; v++) {
                const vec placed = _mm256_sllv_epi32(value, _mm256_sub_epi32(bit, start[v]));
                pairs[v] = _mm256_or_si256(pairs[v], placed);
            }
        }
        for (size_t v = 0; v < 4; v++) {
            vec_store(work.words + 8 * v, pairs[v]);
        }
        /* Each lane takes its half of a word, lifts its pair to the top and extends the sign. */
        const vec halves = _mm256_setr_m128i(_mm_set1_epi16(0x0100), _mm_set1_epi16(0x0302));
        const vec lift = vec_repeat128(_mm_setr_epi16(16384, 4096, 1024, 256, 64, 16, 4, 1));
        for (size_t w = 0; w < 32; w++) {
            const vec half = _mm256_shuffle_epi8(_mm256_set1_epi32(work.words[w]), halves);
            const vec coefficients = _mm256_srai_epi16(_mm256_mullo_epi16(half, lift), 14);
            vec_store(dense + first + LANES * w, coefficients);
        }
    }
    ksi_wipe(&work, sizeof work);
}

/* Joins neighbours three times over, until each half of a vector holds `bits` whole bytes. */
static void pack(uint8_t *out, const uint16_t *values, size_t count, unsigned bits) {
    uint8_t packed[MAX_PACKED + SLACK];
    const vec mask = splat((1U << bits) - 1), weights = _mm256_set1_epi32(1 | 1 << (16 + bits));
    const vec low_32 = _mm256_set1_epi64x(UINT32_MAX), two = _mm256_set1_epi64x(2LL * bits);
    const vec up = vec_repeat128(_mm_set_epi64x(64, 4LL * bits));
    const vec down = vec_repeat128(_mm_set_epi64x(64 - 4LL * bits, 0));
    for (size_t i = 0; i < count; i += LANES) {
        const vec twos = _mm256_madd_epi16(_mm256_and_si256(vec_load(values + i), mask), weights);
        const vec fours = _mm256_or_si256(_mm256_and_si256(twos, low_32),
                                          _mm256_sllv_epi64(_mm256_srli_epi64(twos, 32), two));
        const vec eights = _mm256_or_si256(_mm256_sllv_epi64(_mm256_bsrli_epi128(fours, 8), up),
                                           _mm256_srlv_epi64(fours, down));
        uint8_t *to = packed + i / 8 * bits;
        _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(eights));
        _mm_storeu_si128((__m128i *)(to + bits), _mm256_extracti128_si256(eights, 1));
    }
    memcpy(out, packed, count / 8 * bits);
    ksi_wipe(packed, count / 8 * bits);
}

/* Eight values share `bits` bytes: each lane gathers the four bytes that begin with its own. */
static void unpack(uint16_t *values, const uint8_t *in, size_t count, unsigned bits) {
    uint8_t packed[MAX_PACKED + SLACK];
    const size_t size = count / 8 * bits;
    memcpy(packed, in, size);
    memset(packed + size, 0, SLACK);
    const vec offsets =
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)bits));
    const vec bytes = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(offsets, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    const vec shifts = _mm256_and_si256(offsets, _mm256_set1_epi32(7));
    const vec mask = _mm256_set1_epi32((1 << bits) - 1);
    for (size_t i = 0; i < count; i += LANES) {
        vec eights[2];
        for (size_t half = 0; half < 2; half++) {
            const __m128i *from = (const __m128i *)(packed + (i / 8 + half) * bits);
            const vec gathered = _mm256_shuffle_epi8(vec_repeat128(_mm_loadu_si128(from)), bytes);
            eights[half] = _mm256_and_si256(_mm256_srlv_epi32(gathered, shifts), mask);
        }
        const vec narrowed = _mm256_packus_epi32(eights[0], eights[1]);
        vec_store(values + i, _mm256_permute4x64_epi64(narrowed, 0xd8));
    }
    ksi_wipe(packed, size);
}

const ksi_rlizard_kernels *ksi_rlizard_kernels_avx2(void) {
    static const ksi_rlizard_kernels avx2 = {separate, scatter, pack, unpack};
    return &avx2;
}
