/* The Jacobi symbol in constant time, by the binary algorithm with Pornin's batching: STEPS steps
 * run on one-word approximations of the two numbers, and their effect is then applied to the whole.
 *
 * A wrong comparison can make one number negative, but never both, so reciprocity still holds.
 * Each batch takes at least STEPS bits off the sum of the two lengths. */
#include "core/ct.h"
#include "core/memory.h"
#include "pir/residue.h"

/* An approximation has the top 33 bits and the low 31. The last step needs 3 exact bits. */
enum { EXACT_BITS = 31, STEPS = EXACT_BITS - 2 };

/* The next value of a number is (of_a a + of_b b) / 2^STEPS. Factors are two's complement. */
typedef struct {
    uint64_t value, of_a, of_b;
} combination;

static uint64_t mask_of(uint64_t bit) {
    return ksi_ct_barrier64(-bit);
}

static uint64_t is_nonzero(uint64_t x) {
    return mask_of((x | -x) >> 63);
}

static uint64_t choose(uint64_t mask, uint64_t if_set, uint64_t if_clear) {
    return if_clear ^ (mask & (if_set ^ if_clear));
}

static void swap_if(uint64_t mask, uint64_t *x, uint64_t *y) {
    const uint64_t difference = mask & (*x ^ *y);
    *x ^= difference;
    *y ^= difference;
}

/* `length` has the top bit of the longer number in each limb. Both are exact if they fit a word. */
static uint64_t approximate(const mp_limb_t *x, const mp_limb_t *length, mp_size_t limbs) {
    uint64_t high = x[0], low = 0, top = UINT64_C(1) << 63;
    for (mp_size_t i = 1; i < limbs; i++) {
        const uint64_t used = is_nonzero(length[i]);
        high = choose(used, x[i], high);
        low = choose(used, x[i - 1], low);
        top = choose(used, length[i], top);
    }
    const int shift = __builtin_clzll(top);
    return choose((UINT64_C(1) << EXACT_BITS) - 1, x[0], high << shift | low >> 1 >> (63 - shift));
}

/* Runs the steps. Bit 1 of the result says whether the symbol changed sign. */
static uint64_t run_steps(combination *a, combination *b) {
    uint64_t flips = 0;
    for (int step = 0; step < STEPS; step++) {
        const uint64_t odd = mask_of(a->value & 1), swap = odd & mask_of(a->value < b->value);
        flips ^= swap & a->value & b->value; /* reciprocity, if both are 3 modulo 4 */
        swap_if(swap, &a->value, &b->value);
        swap_if(swap, &a->of_a, &b->of_a);
        swap_if(swap, &a->of_b, &b->of_b);
        a->value = (a->value - (odd & b->value)) >> 1;
        a->of_a -= odd & b->of_a;
        a->of_b -= odd & b->of_b;
        b->of_a <<= 1;
        b->of_b <<= 1;
        flips ^= (b->value + 2) >> 1; /* (2 | b) is -1 for 3 or 5 modulo 8 */
    }
    return flips;
}

/* Writes the size of a combination, and returns a mask for whether it was negative. */
static uint64_t apply(mp_limb_t *out, combination how, const mp_limb_t *a, const mp_limb_t *b,
                      mp_size_t limbs) {
    mp_limb_t sum[KSI_MAX_LIMBS];
    __int128 carry = 0;
    for (mp_size_t i = 0; i < limbs; i++) {
        carry += (__int128)(int64_t)how.of_a * a[i] + (__int128)(int64_t)how.of_b * b[i];
        sum[i] = (uint64_t)carry;
        carry >>= 64;
    }
    const uint64_t negative = mask_of((uint64_t)carry >> 63);
    unsigned __int128 magnitude = negative & 1;
    for (mp_size_t i = 0; i < limbs; i++) {
        const uint64_t above = i + 1 < limbs ? sum[i + 1] : (uint64_t)carry;
        magnitude += (sum[i] >> STEPS | above << (64 - STEPS)) ^ negative;
        out[i] = (uint64_t)magnitude;
        magnitude >>= 64;
    }
    return negative;
}

int ksi_jacobi(const mp_limb_t *x, const mp_limb_t *odd, mp_size_t limbs) {
    mp_limb_t a[KSI_MAX_LIMBS], b[KSI_MAX_LIMBS], scratch[KSI_MAX_LIMBS];
    mpn_copyi(a, x, limbs);
    mpn_copyi(b, odd, limbs);
    uint64_t flips = 0;
    for (mp_size_t done = 0; done < 2 * limbs * GMP_NUMB_BITS; done += STEPS) {
        mpn_ior_n(scratch, a, b, limbs);
        combination next_a = {approximate(a, scratch, limbs), 1, 0};
        combination next_b = {approximate(b, scratch, limbs), 0, 1};
        flips ^= run_steps(&next_a, &next_b);
        const uint64_t negative = apply(scratch, next_a, a, b, limbs);
        apply(b, next_b, a, b, limbs);
        mpn_copyi(a, scratch, limbs);
        flips ^= negative & b[0]; /* (-1 | b) */
    }
    uint64_t common_factor = b[0] ^ 1; /* a is now 0, and b the greatest common divisor */
    for (mp_size_t i = 1; i < limbs; i++) {
        common_factor |= b[i];
    }
    ksi_wipe(b, sizeof b);
    return (int)(~is_nonzero(common_factor) & (1 - (flips & 2)));
}
