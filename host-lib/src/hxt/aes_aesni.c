/* AES-256 on the AES-NI instructions. */
#include "hxt/aes.h"

#if defined(__x86_64__)

#include <immintrin.h>

/* Two AES units with a latency of four cycles need eight blocks in flight. */
enum { IN_FLIGHT = 8 };

uint32_t ksi_aes_sub_word_aesni(uint32_t word) {
    /* With four equal columns ShiftRows does nothing, so the last round is SubBytes alone. */
    __m128i columns = _mm_set1_epi32((int)word);
    return (uint32_t)_mm_cvtsi128_si32(_mm_aesenclast_si128(columns, _mm_setzero_si128()));
}

static inline __m128i load(const uint8_t *block) {
    return _mm_loadu_si128((const __m128i *)block);
}

/* `count` is a constant at each call, so that the states stay in registers. */
static inline __attribute__((always_inline)) void encrypt_together(const ksi_aes *aes,
                                                                   uint8_t *blocks, size_t count) {
    __m128i state[IN_FLIGHT];
    for (size_t i = 0; i < count; i++) {
        state[i] = _mm_xor_si128(load(blocks + i * KSI_AES_BLOCK_BYTES), load(aes->round_keys[0]));
    }
    for (size_t round = 1; round < KSI_AES_ROUNDS; round++) {
        __m128i key = load(aes->round_keys[round]);
        for (size_t i = 0; i < count; i++) {
            state[i] = _mm_aesenc_si128(state[i], key);
        }
    }
    for (size_t i = 0; i < count; i++) {
        _mm_storeu_si128((__m128i *)(blocks + i * KSI_AES_BLOCK_BYTES),
                         _mm_aesenclast_si128(state[i], load(aes->round_keys[KSI_AES_ROUNDS])));
    }
}

void ksi_aes_encrypt_aesni(const ksi_aes *aes, uint8_t *blocks, size_t count) {
    size_t done = 0;
    for (; count - done >= IN_FLIGHT; done += IN_FLIGHT) {
        encrypt_together(aes, blocks + done * KSI_AES_BLOCK_BYTES, IN_FLIGHT);
    }
    for (; done < count; done++) {
        encrypt_together(aes, blocks + done * KSI_AES_BLOCK_BYTES, 1);
    }
}

#endif
