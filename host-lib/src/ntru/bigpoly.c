#include "ntru/bigpoly.h"

#include <stdlib.h>

#include "core/memory.h"

_Static_assert(GMP_NAIL_BITS == 0, "limbs must be whole words");

struct ksi_bigpoly_block {
    struct ksi_bigpoly_block *older;
    size_t limbs;
    mp_limb_t data[];
};

static ksi_bigpoly zero(ksi_bigpoly_pool *pool, size_t n, size_t limbs) {
    struct ksi_bigpoly_block *block =
        pool->failed ? NULL : calloc(1, sizeof *block + n * limbs * sizeof(mp_limb_t));
    if (block == NULL) {
        pool->failed = true;
        return (ksi_bigpoly){0};
    }
    block->older = pool->blocks;
    block->limbs = n * limbs;
    pool->blocks = block;
    return (ksi_bigpoly){n, limbs, block->data};
}

/* Frees what was made after `kept`. */
static void release(ksi_bigpoly_pool *pool, const struct ksi_bigpoly_block *kept) {
    while (pool->blocks != kept) {
        struct ksi_bigpoly_block *block = pool->blocks;
        pool->blocks = block->older;
        ksi_wipe(block->data, block->limbs * sizeof(mp_limb_t));
        free(block);
    }
}

void ksi_bigpoly_pool_free(ksi_bigpoly_pool *pool) {
    release(pool, NULL);
}

/* Room for a signed number in [-2^bits, 2^bits). */
static size_t limbs_for(size_t bits) {
    return bits / GMP_LIMB_BITS + 1;
}

static mp_limb_t *coefficient(ksi_bigpoly a, size_t i) {
    return a.data + i * a.limbs;
}

static mp_limb_t sign_of(ksi_bigpoly a, size_t i) {
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a coefficient has at least one limb */
    return coefficient(a, i)[a.limbs - 1] >> (GMP_LIMB_BITS - 1);
}

/* Limb k of coefficient i, extended by its sign without end. */
static mp_limb_t limb_of(ksi_bigpoly a, size_t i, size_t k) {
    return k < a.limbs ? coefficient(a, i)[k] : 0 - sign_of(a, i);
}

/* out_i = a_j, or its negative, which must fit. */
static void assign(ksi_bigpoly out, size_t i, ksi_bigpoly a, size_t j, bool negate) {
    mp_limb_t *limbs = coefficient(out, i);
    for (size_t k = 0; k < out.limbs; k++) {
        limbs[k] = limb_of(a, j, k);
    }
    if (negate) {
        mpn_neg(limbs, limbs, (mp_size_t)out.limbs);
    }
}

ksi_bigpoly ksi_bigpoly_from_int16(ksi_bigpoly_pool *pool, const int16_t *values, size_t n) {
    const ksi_bigpoly out = zero(pool, n, 1);
    for (size_t i = 0; i < out.n; i++) {
        out.data[i] = (mp_limb_t)(mp_limb_signed_t)values[i];
    }
    return out;
}

ksi_bigpoly ksi_bigpoly_from_mpz(ksi_bigpoly_pool *pool, const mpz_t constant) {
    const ksi_bigpoly out = zero(pool, 1, mpz_size(constant) + 1);
    for (size_t k = 0; k < out.limbs; k++) {
        out.data[k] = mpz_getlimbn(constant, (mp_size_t)k);
    }
    if (out.n != 0 && mpz_sgn(constant) < 0) {
        mpn_neg(out.data, out.data, (mp_size_t)out.limbs);
    }
    return out;
}

bool ksi_bigpoly_to_int16(int16_t *out, ksi_bigpoly a) {
    for (size_t i = 0; i < a.n; i++) {
        out[i] = (int16_t)*coefficient(a, i);
    }
    return ksi_bigpoly_bits(a) <= 15;
}

size_t ksi_bigpoly_bits(ksi_bigpoly a) {
    for (size_t k = a.limbs; k-- > 0;) {
        mp_limb_t used = 0;
        for (size_t i = 0; i < a.n; i++) {
            used |= coefficient(a, i)[k] ^ (0 - sign_of(a, i));
        }
        if (used != 0) {
            return k * GMP_LIMB_BITS + mpn_sizeinbase(&used, 1, 2);
        }
    }
    return 0;
}

static ksi_bigpoly add_or_subtract(ksi_bigpoly_pool *pool, ksi_bigpoly a, ksi_bigpoly b,
                                   bool subtract) {
    const size_t a_bits = ksi_bigpoly_bits(a);
    const size_t b_bits = ksi_bigpoly_bits(b);
    const ksi_bigpoly out = zero(pool, a.n, limbs_for((a_bits > b_bits ? a_bits : b_bits) + 1));
    const ksi_bigpoly term = zero(pool, 1, out.limbs);
    for (size_t i = 0; i < out.n && !pool->failed; i++) {
        assign(out, i, a, i, false);
        assign(term, 0, b, i, subtract);
        mpn_add_n(coefficient(out, i), coefficient(out, i), term.data, (mp_size_t)out.limbs);
    }
    return pool->failed ? term : out;
}

ksi_bigpoly ksi_bigpoly_add(ksi_bigpoly_pool *pool, ksi_bigpoly a, ksi_bigpoly b) {
    return add_or_subtract(pool, a, b, false);
}

ksi_bigpoly ksi_bigpoly_sub(ksi_bigpoly_pool *pool, ksi_bigpoly a, ksi_bigpoly b) {
    return add_or_subtract(pool, a, b, true);
}

/* Writes |a(2^w)| across all of `packed`, whose coefficients are w bits wide. Returns its sign. */
static mp_limb_t evaluate(ksi_bigpoly packed, ksi_bigpoly a) {
    mp_limb_t borrow = 0;
    for (size_t i = 0; i < a.n; i++) {
        assign(packed, i, a, i, false);
        mpn_sub_1(coefficient(packed, i), coefficient(packed, i), (mp_size_t)packed.limbs, borrow);
        borrow = sign_of(packed, i);
    }
    if (borrow) {
        mpn_neg(packed.data, packed.data, (mp_size_t)(packed.n * packed.limbs));
    }
    return borrow;
}

/* Kronecker substitution: one integer product, with the coefficients far enough apart. */
ksi_bigpoly ksi_bigpoly_mul(ksi_bigpoly_pool *pool, ksi_bigpoly a, ksi_bigpoly b) {
    const size_t n = a.n;
    size_t bits = ksi_bigpoly_bits(a) + ksi_bigpoly_bits(b) + 1;
    for (size_t terms = n; terms > 1; terms /= 2) {
        bits++;
    }
    const size_t limbs = limbs_for(bits);
    const ksi_bigpoly out = zero(pool, n, limbs);
    const struct ksi_bigpoly_block *kept = pool->blocks;
    const ksi_bigpoly left = zero(pool, n, limbs);
    const ksi_bigpoly right = zero(pool, n, limbs);
    const ksi_bigpoly wide = zero(pool, 2 * n, limbs);
    if (pool->failed) {
        return wide;
    }

    const mp_limb_t negative = evaluate(left, a) ^ evaluate(right, b);
    mpn_mul_n(wide.data, left.data, right.data, (mp_size_t)(n * limbs));
    /* A negative coefficient borrowed one from the next. Going down reads each sign unchanged. */
    for (size_t i = 2 * n - 1; i > 0; i--) {
        mpn_add_1(coefficient(wide, i), coefficient(wide, i), (mp_size_t)limbs,
                  sign_of(wide, i - 1));
    }
    for (size_t i = 0; i < n; i++) {
        mpn_sub_n(coefficient(out, i), coefficient(wide, negative ? n + i : i),
                  coefficient(wide, negative ? i : n + i), (mp_size_t)limbs);
    }
    release(pool, kept);
    return out;
}

ksi_bigpoly ksi_bigpoly_round(ksi_bigpoly_pool *pool, ksi_bigpoly a, size_t shift) {
    const size_t bits = ksi_bigpoly_bits(a);
    const ksi_bigpoly out = zero(pool, a.n, limbs_for(bits > shift ? bits - shift + 1 : 1));
    const size_t skipped = shift / GMP_LIMB_BITS;
    const size_t offset = shift % GMP_LIMB_BITS;
    for (size_t i = 0; i < out.n; i++) {
        mp_limb_t *limbs = coefficient(out, i);
        for (size_t k = 0; k < out.limbs; k++) {
            const mp_limb_t above = limb_of(a, i, skipped + k + 1) << 1;
            limbs[k] = limb_of(a, i, skipped + k) >> offset | above << (GMP_LIMB_BITS - 1 - offset);
        }
        const mp_limb_t half =
            limb_of(a, i, (shift - 1) / GMP_LIMB_BITS) >> (shift - 1) % GMP_LIMB_BITS;
        mpn_add_1(limbs, limbs, (mp_size_t)out.limbs, half & 1);
    }
    return out;
}

/* Room for n coefficients of a, of either sign. */
static ksi_bigpoly zero_like(ksi_bigpoly_pool *pool, size_t n, ksi_bigpoly a) {
    return zero(pool, n, limbs_for(ksi_bigpoly_bits(a) + 1));
}

ksi_bigpoly ksi_bigpoly_adjoint(ksi_bigpoly_pool *pool, ksi_bigpoly a) {
    const ksi_bigpoly out = zero_like(pool, a.n, a);
    for (size_t i = 0; i < out.n; i++) {
        assign(out, i, a, i == 0 ? 0 : a.n - i, i != 0);
    }
    return out;
}

static ksi_bigpoly times_x(ksi_bigpoly_pool *pool, ksi_bigpoly a) {
    const ksi_bigpoly out = zero_like(pool, a.n, a);
    for (size_t i = 0; i < out.n; i++) {
        assign(out, i, a, i == 0 ? a.n - 1 : i - 1, i == 0);
    }
    return out;
}

/* The even (parity 0) or odd (parity 1) coefficients. */
static ksi_bigpoly half_of(ksi_bigpoly_pool *pool, ksi_bigpoly a, size_t parity) {
    const ksi_bigpoly out = zero_like(pool, a.n / 2, a);
    for (size_t i = 0; i < out.n; i++) {
        assign(out, i, a, 2 * i + parity, false);
    }
    return out;
}

ksi_bigpoly ksi_bigpoly_norm(ksi_bigpoly_pool *pool, ksi_bigpoly a) {
    const ksi_bigpoly even = half_of(pool, a, 0);
    const ksi_bigpoly odd = half_of(pool, a, 1);
    const ksi_bigpoly even_squared = ksi_bigpoly_mul(pool, even, even);
    return ksi_bigpoly_sub(pool, even_squared, times_x(pool, ksi_bigpoly_mul(pool, odd, odd)));
}

ksi_bigpoly ksi_bigpoly_lift(ksi_bigpoly_pool *pool, ksi_bigpoly lower, ksi_bigpoly a) {
    const ksi_bigpoly even = ksi_bigpoly_mul(pool, lower, half_of(pool, a, 0));
    const ksi_bigpoly odd = ksi_bigpoly_mul(pool, lower, half_of(pool, a, 1));
    const ksi_bigpoly out = zero(pool, a.n, even.limbs > odd.limbs ? even.limbs : odd.limbs);
    for (size_t i = 0; i < out.n; i++) {
        assign(out, i, i % 2 ? odd : even, i / 2, i % 2);
    }
    return out;
}
