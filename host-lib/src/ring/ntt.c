/* The portable transform, which is the reference, and the choice of kernels. */
#include "core/cpu.h"
#include "ring/ntt_kernels.h"

/* Any x times twiddle i, in [0, q). */
static uint32_t twiddle(uint32_t x, ksi_twiddles table, size_t i, uint32_t q) {
    const uint32_t estimate = (uint32_t)((uint64_t)x * table.quotient[i] >> 32);
    return ksi_mod_fold(x * table.factor[i] - estimate * q, q);
}

/* Cooley-Tukey butterflies. */
static void forward(const ksi_ntt *ntt, uint32_t *a) {
    const uint32_t q = ntt->modulus.q;
    for (size_t blocks = 1, half = ntt->n / 2; half; blocks *= 2, half /= 2) {
        for (size_t block = 0; block < blocks; block++) {
            uint32_t *x = a + 2 * half * block, *y = x + half;
            for (size_t i = 0; i < half; i++) {
                const uint32_t product = twiddle(y[i], ntt->forward, blocks + block, q);
                y[i] = ksi_mod_fold(x[i] + q - product, q);
                x[i] = ksi_mod_fold(x[i] + product, q);
            }
        }
    }
}

/* Gentleman-Sande butterflies. */
static void inverse(const ksi_ntt *ntt, uint32_t *a) {
    const uint32_t q = ntt->modulus.q;
    for (size_t blocks = ntt->n / 2, half = 1; blocks; blocks /= 2, half *= 2) {
        for (size_t block = 0; block < blocks; block++) {
            uint32_t *x = a + 2 * half * block, *y = x + half;
            for (size_t i = 0; i < half; i++) {
                const uint32_t difference = x[i] + q - y[i];
                x[i] = ksi_mod_fold(x[i] + y[i], q);
                y[i] = twiddle(difference, ntt->inverse, blocks + block, q);
            }
        }
    }
    for (size_t i = 0; i < ntt->n / 2; i++) { /* the last twiddle scaled the other half */
        a[i] = twiddle(a[i], ntt->inverse, 0, q);
    }
}

static void multiply(const ksi_ntt *ntt, uint32_t *out, const uint32_t *a, const uint32_t *b,
                     const uint32_t *addend) {
    const ksi_modulus m = ntt->modulus;
    for (size_t i = 0; i < ntt->n; i++) {
        const uint32_t product = ksi_mod_multiply(a[i], b[i], m);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only `addend` may be NULL */
        out[i] = ksi_mod_fold(product + (addend ? addend[i] : 0), m.q);
    }
}

static void lift(const ksi_ntt *ntt, uint32_t *out, const int32_t *a) {
    const uint32_t q = ntt->modulus.q;
    for (size_t i = 0; i < ntt->n; i++) {
        out[i] = ksi_mod_lift(a[i], q);
    }
}

static const ksi_ntt_kernels *kernels(const ksi_ntt *ntt) {
    static const ksi_ntt_kernels portable = {forward, inverse, multiply, lift};
    (void)ntt; /* the AVX-512 kernels take 128 coefficients at a time */
    return KSI_CPU_PICK(&portable, &ksi_ntt_avx2, ntt->n < 128 ? &ksi_ntt_avx2 : &ksi_ntt_avx512);
}

void ksi_ntt_forward(const ksi_ntt *ntt, uint32_t *a) {
    kernels(ntt)->forward(ntt, a);
}

void ksi_ntt_inverse(const ksi_ntt *ntt, uint32_t *a) {
    kernels(ntt)->inverse(ntt, a);
}

void ksi_ntt_multiply(const ksi_ntt *ntt, uint32_t *out, const uint32_t *a, const uint32_t *b) {
    kernels(ntt)->multiply(ntt, out, a, b, NULL);
}

void ksi_ntt_multiply_add(const ksi_ntt *ntt, uint32_t *sum, const uint32_t *a, const uint32_t *b) {
    kernels(ntt)->multiply(ntt, sum, a, b, sum);
}

void ksi_ntt_forward_signed(const ksi_ntt *ntt, uint32_t *out, const int32_t *a) {
    kernels(ntt)->lift(ntt, out, a);
    ksi_ntt_forward(ntt, out);
}
