#include "research/adjugate.h"

#include <stdlib.h>
#include <string.h>

/* MAX_N products of two residues sum to less than 2^64. */
enum { MAX_N = KS_RESEARCH_GGH_MAX_N, PRIME_BITS = 27 };
_Static_assert(MAX_N <= 1 << (64 - 2 * PRIME_BITS), "a dot product would overflow");

static bool has_ntt(size_t n) {
    return n >= KSI_NTT_MIN_N && (n & (n - 1)) == 0;
}

static size_t root_order(const ksi_split_primes *primes) {
    return primes->negacyclic || has_ntt(primes->n) ? 2 * primes->n : primes->n;
}

static bool has_order(uint32_t root, size_t order, ksi_modulus m) {
    for (size_t p = 2, rest = order; rest > 1; p++) {
        if (rest % p == 0 && ksi_mod_power(root, (uint32_t)(order / p), m) == 1) {
            return false;
        }
        while (rest % p == 0) {
            rest /= p;
        }
    }
    return true;
}

static uint32_t find_root(size_t order, ksi_modulus m) {
    for (uint32_t base = 2;; base++) {
        const uint32_t root = ksi_mod_power(base, (m.q - 1) / (uint32_t)order, m);
        if (has_order(root, order, m)) {
            return root;
        }
    }
}

ks_status ksi_split_primes_init(ksi_split_primes *primes, size_t n, bool negacyclic, size_t bits) {
    /* Thousands of primes of each order have PRIME_BITS bits, so each adds PRIME_BITS - 1. */
    const size_t count = (bits + 1) / (PRIME_BITS - 1) + 1;
    *primes = (ksi_split_primes){.n = n, .negacyclic = negacyclic};
    mpz_init_set_ui(primes->product, 1);
    primes->primes = calloc(count, sizeof *primes->primes);
    if (!primes->primes) {
        return KS_ERR_MEMORY;
    }
    const uint32_t order = (uint32_t)root_order(primes);
    for (uint32_t q = ((1U << PRIME_BITS) - 2) / order * order + 1;
         mpz_sizeinbase(primes->product, 2) <= bits + 1; q -= order) {
        const mp_limb_t limb = q;
        mpz_t view;
        if (mpz_probab_prime_p(mpz_roinit_n(view, &limb, 1), 24)) { /* exact below 2^64 */
            ksi_split_prime *prime = &primes->primes[primes->count++];
            prime->m = ksi_modulus_of(q);
            prime->root = find_root(order, prime->m);
            mpz_init(prime->cofactor);
            mpz_mul_ui(primes->product, primes->product, q);
        }
    }
    for (size_t i = 0; i < primes->count; i++) {
        ksi_split_prime *prime = &primes->primes[i];
        const ksi_modulus m = prime->m;
        const ks_status status = has_ntt(n) ? ksi_ntt_new(&prime->ntt, n, m.q) : KS_OK;
        if (status != KS_OK) {
            return status;
        }
        mpz_divexact_ui(prime->cofactor, primes->product, m.q);
        prime->scale = ksi_mod_power((uint32_t)mpz_fdiv_ui(prime->cofactor, m.q), m.q - 2, m);
    }
    return KS_OK;
}

void ksi_split_primes_free(ksi_split_primes *primes) {
    for (size_t i = 0; i < primes->count; i++) {
        mpz_clear(primes->primes[i].cofactor);
        ksi_ntt_free(primes->primes[i].ntt);
    }
    free(primes->primes);
    mpz_clear(primes->product);
}

/* One prime's view of the ring. The NTT evaluates at the roots of x^n + 1, and `transform` at
 * the powers of a w of order n. A twist carries either to the roots of the other ring. */
typedef struct {
    size_t n;
    ksi_modulus m;
    uint32_t twist[MAX_N], untwist[MAX_N]; /* [i] = root^i and root^-i, or else all ones */
    uint32_t chirp[2 * MAX_N];             /* [t] = w^(t (t - 1) / 2) */
    uint32_t unchirp[MAX_N];               /* the inverses of those */
} field;

static void open_field(field *f, const ksi_split_primes *primes, const ksi_split_prime *prime) {
    const size_t n = primes->n, order = root_order(primes), step = order == n ? 1 : 2;
    const bool twisted = primes->negacyclic != has_ntt(n);
    uint32_t powers[2 * MAX_N + 1] = {1};
    f->n = n;
    f->m = prime->m;
    for (size_t i = 1; i <= order; i++) {
        powers[i] = ksi_mod_multiply(powers[i - 1], prime->root, f->m);
    }
    for (size_t t = 0, exponent = 0; t < 2 * n; exponent = (exponent + t++) % n) {
        f->chirp[t] = powers[step * exponent];
        if (t < n) {
            f->unchirp[t] = powers[order - step * exponent];
            f->twist[t] = powers[twisted * t];
            f->untwist[t] = powers[order - twisted * t];
        }
    }
}

/* x_j = sum_i x_i w^(i j), for any n. As i j = C(i + j, 2) - C(i, 2) - C(j, 2), each value is a
 * dot product of contiguous numbers, with one reduction. */
static void transform(const field *f, uint32_t *x) {
    uint32_t in[MAX_N];
    for (size_t i = 0; i < f->n; i++) {
        in[i] = ksi_mod_multiply(x[i], f->unchirp[i], f->m);
    }
    for (size_t j = 0; j < f->n; j++) {
        uint64_t sum = 0;
        for (size_t i = 0; i < f->n; i++) {
            sum += (uint64_t)in[i] * f->chirp[i + j];
        }
        x[j] = ksi_mod_multiply((uint32_t)(sum % f->m.q), f->unchirp[j], f->m);
    }
}

static void transform_back(const field *f, uint32_t *x) {
    const uint32_t inverse_n = ksi_mod_power((uint32_t)f->n, f->m.q - 2, f->m);
    uint32_t reversed[MAX_N];
    for (size_t j = 0; j < f->n; j++) {
        reversed[j] = ksi_mod_multiply(x[j ? f->n - j : 0], inverse_n, f->m);
    }
    transform(f, reversed);
    memcpy(x, reversed, f->n * sizeof *x);
}

/* Replaces each eigenvalue by `scale` times the product of the others, and returns `scale` times
 * the product of all. It never divides, for an eigenvalue may be zero modulo q. */
static uint32_t complement(const field *f, uint32_t *values, uint32_t scale) {
    uint32_t before[MAX_N];
    for (size_t j = 0; j < f->n; j++) {
        before[j] = scale;
        scale = ksi_mod_multiply(scale, values[j], f->m);
    }
    uint32_t after = 1;
    for (size_t j = f->n; j-- > 0;) {
        const uint32_t value = values[j];
        values[j] = ksi_mod_multiply(before[j], after, f->m);
        after = ksi_mod_multiply(after, value, f->m);
    }
    return scale;
}

static void add_residues(const ksi_split_primes *primes, const ksi_split_prime *prime,
                         const int16_t *row, mpz_t determinant, mpz_t *adjugate) {
    const size_t n = primes->n;
    field f;
    uint32_t x[MAX_N] = {0};
    open_field(&f, primes, prime);
    for (size_t i = 0; i < n; i++) {
        x[i] = ksi_mod_multiply(ksi_mod_lift(row[i], f.m.q), f.twist[i], f.m);
    }
    prime->ntt ? ksi_ntt_forward(prime->ntt, x) : transform(&f, x);
    mpz_addmul_ui(determinant, prime->cofactor, complement(&f, x, prime->scale));
    prime->ntt ? ksi_ntt_inverse(prime->ntt, x) : transform_back(&f, x);
    for (size_t i = 0; i < n; i++) {
        mpz_addmul_ui(adjugate[i], prime->cofactor, ksi_mod_multiply(x[i], f.untwist[i], f.m));
    }
}

static void centre(mpz_t x, const mpz_t modulus) {
    mpz_mod(x, x, modulus);
    if (mpz_sizeinbase(x, 2) >= mpz_sizeinbase(modulus, 2) - 1) { /* no result is so large */
        mpz_sub(x, x, modulus);
    }
}

void ksi_adjugate(const ksi_split_primes *primes, const int16_t *row, mpz_t determinant,
                  mpz_t *adjugate) {
    mpz_set_ui(determinant, 0);
    for (size_t i = 0; i < primes->n; i++) {
        mpz_set_ui(adjugate[i], 0);
    }
    for (size_t i = 0; i < primes->count; i++) {
        add_residues(primes, &primes->primes[i], row, determinant, adjugate);
    }
    centre(determinant, primes->product);
    for (size_t i = 0; i < primes->n; i++) {
        centre(adjugate[i], primes->product);
    }
}
