/* The sieve's arithmetic on AVX-512: 3 multiply-adds for 64 coefficients. */
#include "core/vector_avx512.h"

#define SIEVE_KERNEL ksi_sieve_avx512
#define TILE_CIPHERTEXTS 4
#define BATCH 4

/* Of A, and of t. The high part of A matters only modulo 256, so it meets t's low bytes. */
typedef struct {
    vec words[2], bytes;
} slice;
typedef slice t_slice;

static inline slice make_slice(const vec low[2], const vec high[2]) {
    const vec mask = _mm512_set1_epi16(0xff), order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
    const vec mixed =
        _mm512_packus_epi16(_mm512_and_si512(high[0], mask), _mm512_and_si512(high[1], mask));
    return (slice){{low[0], low[1]}, _mm512_permutexvar_epi64(order, mixed)};
}

static inline t_slice load_t(const int16_t *words, const int8_t *bytes) {
    return (t_slice){{vec_load(words), vec_load(words + 2 * VEC_LANES)}, vec_load(bytes)};
}

static inline void multiply_add(vec *low, vec *high, const slice *a, const t_slice *t) {
    *low = vec_dot16(*low, a->words[0], t->words[0]);
    *high = vec_dot8(*high, a->bytes, t->bytes);
    *low = vec_dot16(*low, a->words[1], t->words[1]);
}

#include "peks/sieve_vector.h"
