#include "pir/residue.h"

#include "core/bytes.h"
#include "core/memory.h"

static size_t residue_bytes(const ksi_residues *ring) {
    return (size_t)ring->width * KSI_LIMB_BYTES;
}

/* From [0, 2m), with `carry` as the top bit, to [0, m). Returns whether m was taken away. */
static mp_limb_t fold(const ksi_residues *ring, mp_limb_t *x, mp_limb_t carry) {
    const mp_limb_t too_small = mpn_sub_n(x, x, ring->modulus, ring->limbs) & ~carry;
    mpn_cnd_add_n(too_small, x, x, ring->modulus, ring->limbs);
    return too_small ^ 1;
}

/* Adds 0 or 1 to a number, and returns the carry. */
static mp_limb_t increment(mp_limb_t *x, mp_size_t limbs, mp_limb_t bit) {
    mp_limb_t scratch[KSI_MAX_LIMBS];
    return mpn_sec_add_1(x, x, limbs, bit, scratch);
}

/* Montgomery's reduction of t below m R: finds the `quotient` that makes t + quotient m a multiple
 * of R, and leaves that multiple, below 2m, in `out` and the returned carry. Destroys t. */
static mp_limb_t reduce(const ksi_residues *ring, mp_limb_t *out, mp_limb_t *quotient,
                        mp_limb_t *t) {
    for (mp_size_t i = 0; i < ring->limbs; i++) {
        quotient[i] = t[i] * ring->inverse;
        t[i] = mpn_addmul_1(t + i, ring->modulus, ring->limbs, quotient[i]);
    }
    return mpn_add_n(out, t + ring->limbs, t, ring->limbs);
}

/* The schoolbook products, which need no scratch; mpn_mul's faster ones branch on their data. */
static void product(mp_limb_t *out, const mp_limb_t *x, const mp_limb_t *y, mp_size_t limbs) {
    mp_limb_t scratch[2 * KSI_MAX_LIMBS];
    if (x == y) {
        mpn_sec_sqr(out, x, limbs, scratch);
    } else {
        mpn_sec_mul(out, x, limbs, y, limbs, scratch);
    }
}

void ksi_residue_add(const ksi_residues *ring, mp_limb_t *out, const mp_limb_t *x,
                     const mp_limb_t *y) {
    const mp_size_t n = ring->limbs;
    const mp_limb_t overflow = fold(ring, out, mpn_add_n(out, x, y, n));
    if (ring->width > n) {
        const mp_limb_t carry = mpn_add_n(out + n, x + n, y + n, n);
        fold(ring, out + n, carry | increment(out + n, n, overflow));
    }
}

/* With x = a + b m and y = c + d m, the reduction gives a c = u R - quotient m. So modulo m^2,
 * x y / R = u + m (a d + b c - quotient) / R, and the bracket matters only modulo m. */
void ksi_residue_multiply(const ksi_residues *ring, mp_limb_t *out, const mp_limb_t *x,
                          const mp_limb_t *y) {
    const mp_size_t n = ring->limbs;
    ksi_residue t, cross, quotient;
    if (ring->width > n) {
        product(cross, x, y + n, n);
        if (x != y) {
            product(t, x + n, y, n);
        }
        fold(ring, cross + n, mpn_add_n(cross, cross, x == y ? cross : t, 2 * n));
    }
    product(t, x, y, n);
    const mp_limb_t overflow = fold(ring, out, reduce(ring, out, quotient, t));
    if (ring->width > n) {
        mpn_zero(quotient + n, n);
        const mp_limb_t borrow = mpn_sub_n(cross, cross, quotient, 2 * n);
        mpn_cnd_add_n(borrow, cross + n, cross + n, ring->modulus, n);
        fold(ring, out + n, reduce(ring, out + n, quotient, cross));
        fold(ring, out + n, increment(out + n, n, overflow));
    }
}

void ksi_residues_init(ksi_residues *ring, const mp_limb_t *m, mp_size_t limbs, int digits) {
    *ring = (ksi_residues){.limbs = limbs, .width = digits * limbs};
    mpn_copyi(ring->modulus, m, limbs);
    mp_limb_t inverse = m[0]; /* right in 3 bits; each of Newton's steps doubles that */
    for (int step = 0; step < 5; step++) {
        inverse *= 2 - m[0] * inverse;
    }
    ring->inverse = -inverse;

    mpn_sub_n(ring->one, ring->one, m, limbs); /* R = (R - m) + 1 m */
    ring->one[limbs] = 1;
    mpn_copyi(ring->radix, ring->one, ring->width);
    for (mp_size_t i = 0; i < limbs; i++) {
        ksi_residue_add(ring, ring->radix, ring->radix, ring->radix);
    }
    for (int power = 1; power < GMP_NUMB_BITS; power *= 2) { /* (2^limbs)^64 = R */
        ksi_residue_multiply(ring, ring->radix, ring->radix, ring->radix);
    }
}

void ksi_residue_import(const ksi_residues *ring, mp_limb_t *out, const void *integer,
                        size_t size) {
    const size_t step = (size_t)ring->limbs * KSI_LIMB_BYTES;
    ksi_residue sum = {0}, piece;
    for (size_t left = (size + step - 1) / step; left--;) { /* Horner's rule in base R */
        memset(piece, 0, sizeof piece);
        memcpy(piece, (const uint8_t *)integer + left * step, ksi_min(step, size - left * step));
        piece[ring->limbs] = fold(ring, piece, 0);
        ksi_residue_add(ring, sum, sum, piece);
        ksi_residue_multiply(ring, sum, sum, ring->radix);
    }
    mpn_copyi(out, sum, ring->width);
    ksi_wipe(sum, sizeof sum);
    ksi_wipe(piece, sizeof piece);
}

void ksi_residue_digits(const ksi_residues *ring, mp_limb_t *out, const mp_limb_t *x) {
    static const ksi_residue plain_one = {1};
    ksi_residue_multiply(ring, out, x, plain_one);
}

void ksi_residue_join(const ksi_residues *ring, void *integer, const mp_limb_t *digits) {
    const mp_size_t n = ring->limbs;
    ksi_residue sum = {0};
    if (ring->width > n) {
        product(sum, digits + n, ring->modulus, n);
    }
    increment(sum + n, n, mpn_add_n(sum, sum, digits, n));
    memcpy(integer, sum, residue_bytes(ring));
    ksi_wipe(sum, sizeof sum);
}

static mp_size_t window_at(const uint8_t *exponent, size_t size, size_t bit) {
    const uint64_t pair = ksi_load(exponent + bit / 8, ksi_min(2, size - bit / 8));
    return (mp_size_t)((pair >> bit % 8) % KSI_WINDOW_ENTRIES);
}

void ksi_residue_powers(const ksi_residues *ring, mp_limb_t *out, ksi_residue *bases,
                        const uint8_t *exponents, size_t size, size_t count, mp_limb_t *tables) {
    const size_t width = (size_t)ring->width, table_limbs = KSI_WINDOW_ENTRIES * width;
    for (size_t i = 0; i < count; i++) {
        mp_limb_t *table = tables + i * table_limbs;
        mpn_copyi(table, ring->one, ring->width);
        mpn_copyi(table + width, bases[i], ring->width);
        for (size_t e = 2; e < KSI_WINDOW_ENTRIES; e++) {
            ksi_residue_multiply(ring, table + e * width, table + e / 2 * width,
                                 table + (e - e / 2) * width);
        }
    }
    ksi_residue factor;
    mpn_copyi(out, ring->one, ring->width);
    for (size_t window = (8 * size + KSI_WINDOW_BITS - 1) / KSI_WINDOW_BITS; window--;) {
        for (size_t i = 0; i < count; i++) {
            mpn_sec_tabselect(factor, tables + i * table_limbs, ring->width, KSI_WINDOW_ENTRIES,
                              window_at(exponents + i * size, size, window * KSI_WINDOW_BITS));
            ksi_residue_multiply(ring, out, out, factor);
        }
        for (int bit = 0; window && bit < KSI_WINDOW_BITS; bit++) {
            ksi_residue_multiply(ring, out, out, out);
        }
    }
    ksi_wipe(factor, sizeof factor);
}

void ksi_residue_power(const ksi_residues *ring, mp_limb_t *out, const mp_limb_t *base,
                       const void *exponent, size_t size) {
    ksi_residue copy;
    mp_limb_t table[KSI_WINDOW_ENTRIES * 2 * KSI_MAX_LIMBS];
    mpn_copyi(copy, base, ring->width);
    ksi_residue_powers(ring, out, &copy, exponent, size, 1, table);
    ksi_wipe(copy, sizeof copy);
    ksi_wipe(table, KSI_WINDOW_ENTRIES * residue_bytes(ring));
}
