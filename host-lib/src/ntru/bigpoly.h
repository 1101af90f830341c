/* Polynomials of Z[x]/(x^n + 1) with large coefficients, on GMP's limb functions. Variable-time.
 *
 * Polynomials are immutable values that live in a pool and are wiped with it. Once memory runs
 * out the pool is `failed`, and every later result is the empty polynomial (n = 0), so a whole
 * computation needs one check at its end. */
#ifndef KSI_NTRU_BIGPOLY_H
#define KSI_NTRU_BIGPOLY_H

#include <gmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct ksi_bigpoly_block *blocks;
    bool failed;
} ksi_bigpoly_pool;

typedef struct {
    size_t n;
    size_t limbs;    /* of each coefficient */
    mp_limb_t *data; /* two's complement, least significant limb first */
} ksi_bigpoly;

void ksi_bigpoly_pool_free(ksi_bigpoly_pool *pool);

ksi_bigpoly ksi_bigpoly_from_int16(ksi_bigpoly_pool *pool, const int16_t *values, size_t n);
ksi_bigpoly ksi_bigpoly_from_mpz(ksi_bigpoly_pool *pool, const mpz_t constant);

/* False if a coefficient does not fit. */
bool ksi_bigpoly_to_int16(int16_t *out, ksi_bigpoly a);

/* The least b with every coefficient in [-2^b, 2^b). */
size_t ksi_bigpoly_bits(ksi_bigpoly a);

ksi_bigpoly ksi_bigpoly_add(ksi_bigpoly_pool *pool, ksi_bigpoly a, ksi_bigpoly b);
ksi_bigpoly ksi_bigpoly_sub(ksi_bigpoly_pool *pool, ksi_bigpoly a, ksi_bigpoly b);
ksi_bigpoly ksi_bigpoly_mul(ksi_bigpoly_pool *pool, ksi_bigpoly a, ksi_bigpoly b);

/* a / 2^shift, rounded to nearest, for shift >= 1. */
ksi_bigpoly ksi_bigpoly_round(ksi_bigpoly_pool *pool, ksi_bigpoly a, size_t shift);

/* a(1/x), whose values at the roots are the complex conjugates of those of a. */
ksi_bigpoly ksi_bigpoly_adjoint(ksi_bigpoly_pool *pool, ksi_bigpoly a);

/* The field norm, of half the degree: norm(x^2) = a(x) a(-x). */
ksi_bigpoly ksi_bigpoly_norm(ksi_bigpoly_pool *pool, ksi_bigpoly a);

/* lower(x^2) a(-x), where `lower` has half the degree of a. */
ksi_bigpoly ksi_bigpoly_lift(ksi_bigpoly_pool *pool, ksi_bigpoly lower, ksi_bigpoly a);

#endif
