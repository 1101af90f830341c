/* The sieve's arithmetic on AVX-512: 3 multiply-adds for 64 coefficients. */
#include "core/vector_avx512.h"
#include "peks/sieve_slice.h"

#define SIEVE_KERNEL ksi_sieve_avx512
#define PROBES_AT_ONCE 2
#define TILE_CIPHERTEXTS 4

/* Of A, and of t. The high part of A matters only modulo 256, so it meets t's low bytes. */
typedef split_slice slice, t_slice;

INLINE slice unpack_slice(const uint8_t *packed) {
    return split(packed);
}

INLINE t_slice load_t(const int16_t *words, const int8_t *bytes) {
    return (t_slice){{vec_load(words), vec_load(words + SLICE / 2)}, vec_load(bytes)};
}

/* `even` and `odd` may be one sum. */
INLINE void multiply_add(vec *even, vec *odd, vec *high, const slice *a, const t_slice *t) {
    *even = vec_dot16(*even, a->low[0], t->low[0]);
    *high = vec_dot8(*high, a->high, t->high);
    *odd = vec_dot16(*odd, a->low[1], t->low[1]);
}

#include "peks/sieve_vector.h"
