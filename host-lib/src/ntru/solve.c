/* The NTRU equation by the tower of field norms (Pornin and Prest, 2019). Each level's reduction
 * is one fixed-point division with a proven error, so there is no floating point and no loop. */

#include "core/memory.h"
#include "ntru/basis.h"
#include "ntru/bigpoly.h"

typedef ksi_bigpoly poly;

/* Each coefficient of a quotient errs by less than 2^-GUARD_BITS before it is rounded. */
enum { GUARD_BITS = 32 };

/* Multiplying by a makes no error more than 2^gain(a) times as large. */
static size_t gain(poly a) {
    size_t bits = ksi_bigpoly_bits(a);
    for (size_t terms = a.n; terms > 1; terms /= 2) {
        bits++;
    }
    return bits;
}

static void wipe_and_clear(mpz_t x) {
    const size_t limbs = mpz_size(x);
    if (limbs != 0) {
        ksi_wipe(mpz_limbs_modify(x, (mp_size_t)limbs), limbs * sizeof(mp_limb_t));
    }
    mpz_clear(x);
}

/* A read-only view of a constant that is not negative, as every norm down to the integers is. */
static mpz_srcptr as_integer(mpz_t view, poly constant) {
    return mpz_roinit_n(view, constant.data, (mp_size_t)constant.limbs);
}

/* 2^precision / d with every coefficient within 1, from 1/d(x) = d(-x) / norm(d)(x^2). */
static poly invert(ksi_bigpoly_pool *pool, poly d, size_t precision) {
    if (pool->failed) {
        return (poly){0};
    }
    if (d.n > 1) {
        const size_t extra = gain(d) + 1;
        const poly lower = invert(pool, ksi_bigpoly_norm(pool, d), precision + extra);
        return ksi_bigpoly_round(pool, ksi_bigpoly_lift(pool, lower, d), extra);
    }
    mpz_t view, power, quotient;
    mpz_inits(power, quotient, NULL);
    mpz_setbit(power, precision);
    mpz_tdiv_q(quotient, power, as_integer(view, d));
    const poly inverse = ksi_bigpoly_from_mpz(pool, quotient);
    wipe_and_clear(quotient);
    mpz_clear(power);
    return inverse;
}

/* a*b + c*d */
static poly dot(ksi_bigpoly_pool *pool, poly a, poly b, poly c, poly d) {
    const poly first = ksi_bigpoly_mul(pool, a, b);
    return ksi_bigpoly_add(pool, first, ksi_bigpoly_mul(pool, c, d));
}

/* Babai's rounding: subtracts the multiple of (f, g) that is nearest to (F, G). */
static void reduce(ksi_bigpoly_pool *pool, poly f, poly g, poly *F, poly *G) {
    const poly f_adjoint = ksi_bigpoly_adjoint(pool, f);
    const poly g_adjoint = ksi_bigpoly_adjoint(pool, g);
    const poly numerator = dot(pool, *F, f_adjoint, *G, g_adjoint);
    const size_t precision = gain(numerator) + GUARD_BITS;
    const poly inverse = invert(pool, dot(pool, f, f_adjoint, g, g_adjoint), precision);
    const poly k = ksi_bigpoly_round(pool, ksi_bigpoly_mul(pool, numerator, inverse), precision);
    *F = ksi_bigpoly_sub(pool, *F, ksi_bigpoly_mul(pool, k, f));
    *G = ksi_bigpoly_sub(pool, *G, ksi_bigpoly_mul(pool, k, g));
}

static bool solve_integers(ksi_bigpoly_pool *pool, uint32_t q, poly f, poly g, poly *F, poly *G) {
    mpz_t f_view, g_view, gcd, u, v, scaled_u, scaled_v;
    mpz_inits(gcd, u, v, scaled_u, scaled_v, NULL);
    mpz_gcdext(gcd, u, v, as_integer(f_view, f), as_integer(g_view, g));
    const bool coprime = mpz_cmp_ui(gcd, 1) == 0;
    mpz_mul_si(scaled_u, u, (long)q);
    mpz_mul_si(scaled_v, v, -(long)q);
    *G = ksi_bigpoly_from_mpz(pool, scaled_u);
    *F = ksi_bigpoly_from_mpz(pool, scaled_v);
    wipe_and_clear(u);
    wipe_and_clear(v);
    wipe_and_clear(scaled_u);
    wipe_and_clear(scaled_v);
    mpz_clear(gcd);
    return coprime;
}

static bool solve(ksi_bigpoly_pool *pool, uint32_t q, poly f, poly g, poly *F, poly *G) {
    if (pool->failed) {
        return false;
    }
    if (f.n == 1) {
        return solve_integers(pool, q, f, g, F, G);
    }
    const poly f_norm = ksi_bigpoly_norm(pool, f);
    if (!solve(pool, q, f_norm, ksi_bigpoly_norm(pool, g), F, G)) {
        return false;
    }
    *F = ksi_bigpoly_lift(pool, *F, g);
    *G = ksi_bigpoly_lift(pool, *G, f);
    reduce(pool, f, g, F, G);
    return true;
}

ks_status ksi_ntru_solve(ksi_ntru_basis *basis) {
    ksi_bigpoly_pool pool = {0};
    const poly f = ksi_bigpoly_from_int16(&pool, basis->f, basis->n);
    const poly g = ksi_bigpoly_from_int16(&pool, basis->g, basis->n);
    poly F;
    poly G;
    const bool solved = solve(&pool, basis->q, f, g, &F, &G) && ksi_bigpoly_to_int16(basis->F, F) &&
                        ksi_bigpoly_to_int16(basis->G, G);
    ksi_bigpoly_pool_free(&pool);
    if (pool.failed) {
        return KS_ERR_MEMORY;
    }
    return solved ? KS_OK : KS_ERR_BAD_KEY;
}
