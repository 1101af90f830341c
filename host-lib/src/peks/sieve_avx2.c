/* The sieve's arithmetic on AVX2: 8 multiply-adds for 64 coefficients. */
#include "core/vector_avx2.h"

#define SIEVE_KERNEL ksi_sieve_avx2
#define TILE_CIPHERTEXTS 2
#define BATCH 4

/* The high part of A stays in 16-bit lanes: AVX2's product of bytes saturates. */
typedef struct {
    vec low[2], high[2];
} slice;

typedef struct {
    vec words[2];
} t_slice;

static inline slice make_slice(const vec low[2], const vec high[2]) {
    return (slice){{low[0], low[1]}, {high[0], high[1]}};
}

static inline t_slice load_t(const int16_t *words, const int8_t *bytes) {
    (void)bytes;
    t_slice t = {{vec_load(words), vec_load(words + 2 * VEC_LANES)}};
    VEC_KEEP(t.words[0]);
    VEC_KEEP(t.words[1]);
    return t;
}

static inline void multiply_add(vec *low, vec *high, const slice *a, const t_slice *t) {
    for (unsigned half = 0; half < 2; half++) {
        *low = vec_dot16(*low, a->low[half], t->words[half]);
        *high = vec_dot16(*high, a->high[half], t->words[half]);
    }
}

#include "peks/sieve_vector.h"
