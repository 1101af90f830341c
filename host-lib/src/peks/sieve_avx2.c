/* The sieve's arithmetic on AVX2: 8 multiply-adds for 64 coefficients. */
#include "core/vector_avx2.h"
#include "peks/sieve_slice.h"

#define SIEVE_KERNEL ksi_sieve_avx2
#define PROBES_AT_ONCE 1
#define TILE_CIPHERTEXTS 2

/* AVX2's product of bytes saturates, so the high part of A goes in 16-bit lanes, beside its low
 * part. It matters only modulo 256, so their upper bytes may hold anything. */
typedef struct {
    vec low[2], high[2];
} slice;

typedef struct {
    vec words[2];
} t_slice;

INLINE slice unpack_slice(const uint8_t *packed) {
    const split_slice a = split(packed);
    return (slice){{a.low[0], a.low[1]},
                   {VEC_ROTATE_BYTES(a.high, 2), VEC_ROTATE_BYTES(a.high, 3)}};
}

INLINE t_slice load_t(const int16_t *words, const int8_t *bytes) {
    (void)bytes;
    t_slice t = {{vec_load(words), vec_load(words + SLICE / 2)}};
    VEC_KEEP(t.words[0]);
    VEC_KEEP(t.words[1]);
    return t;
}

/* An addition takes one cycle, so one sum serves both halves. */
INLINE void multiply_add(vec *even, vec *odd, vec *high, const slice *a, const t_slice *t) {
    (void)odd;
    for (unsigned half = 0; half < 2; half++) {
        *even = vec_dot16(*even, a->low[half], t->words[half]);
        *high = vec_dot16(*high, a->high[half], t->words[half]);
    }
}

#include "peks/sieve_vector.h"
