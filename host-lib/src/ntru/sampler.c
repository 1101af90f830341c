/* The walk down the tree. It keeps residuals (target minus lattice point), never lattice points,
 * so every number stays small and no scratch space is needed. */
#include "ntru/sampler.h"

#include "core/memory.h"
#include "ntru/real.h"

typedef struct {
    const ksi_fft_roots *roots;
    const ksi_sampler_tree *tree;
    ksi_gaussian *stream;
    double *re; /* the spectrum being rounded */
    double *im;
    double *centres;
} walk;

static void round_coordinate(walk *w, double *x, const ksi_gaussian_width *width) {
    if (w->centres != NULL) {
        *w->centres++ = *x;
    }
    *x = ksi_gaussian_residual(w->stream, *x, width);
}

/* Replaces odd by z odd, and moves the target of even by lambda times that. */
static inline void shift_even(const ksi_fft_roots *restrict z, const double *restrict lambda,
                              double *restrict re, double *restrict im, size_t half) {
    for (size_t j = 0; j < half; j++) {
        const size_t k = half + j;
        const double odd_re = re[k] * z->re[k] - im[k] * z->im[k];
        const double odd_im = re[k] * z->im[k] + im[k] * z->re[k];
        re[k] = odd_re;
        im[k] = odd_im;
        re[j] = re[j] + lambda[j] * odd_re;
        im[j] = im[j] + lambda[j] * odd_im;
    }
}

/* Takes that shift back, and joins the halves. Real and imaginary parts do not mix. */
static inline void rejoin(const double *restrict lambda, double *restrict part, size_t half) {
    for (size_t j = 0; j < half; j++) {
        const double odd = part[half + j];
        const double even = part[j] - lambda[j] * odd;
        part[j] = even + odd;
        part[half + j] = even - odd;
    }
}

/* Subtracts a Gaussian ring element from the `count` values that start at `at`. */
static void round_node(walk *w, size_t level, size_t at, size_t count) {
    double *re = w->re + at;
    double *im = w->im + at;
    if (count == 1) { /* degree 2: the value at i holds both coefficients, which are orthogonal */
        round_coordinate(w, re, &w->tree->leaves[at]);
        round_coordinate(w, im, &w->tree->leaves[at]);
        return;
    }
    const size_t half = count / 2;
    const double *lambda = &w->tree->lambda[level][at / 2];
    ksi_fft_split(w->roots, re, im, half);
    round_node(w, level + 1, at + half, half);
    shift_even(w->roots, lambda, re, im, half);
    round_node(w, level + 1, at, half);
    rejoin(lambda, re, half);
    rejoin(lambda, im, half);
}

static void round_row(walk *w, const ksi_sampler *sampler, size_t row, double *spectrum) {
    w->tree = &sampler->trees[row];
    w->re = spectrum;
    w->im = spectrum + sampler->n / 2;
    round_node(w, 0, 0, sampler->n / 2);
}

static void load_target(const ksi_sampler *sampler, double *spectrum, const int32_t *x) {
    for (size_t i = 0; i < sampler->n; i++) {
        spectrum[i] = x[i] * sampler->inverse_q;
    }
    ksi_fft_forward(spectrum, sampler->n);
}

/* Spectra: out = a*b. */
static void multiply(double *restrict out, const double *a, const double *b, size_t count) {
    for (size_t j = 0; j < count; j++) {
        const size_t k = count + j;
        out[j] = a[j] * b[j] - a[k] * b[k];
        out[k] = a[j] * b[k] + a[k] * b[j];
    }
}

void ksi_sampler_draw(const ksi_sampler *sampler, ksi_gaussian *stream, const int32_t *x0,
                      const int32_t *x1, int32_t *t, double *centres) {
    const size_t n = sampler->n;
    walk w = {.roots = ksi_fft_get_roots(), .stream = stream};
    w.centres = centres;
    double work[3 * KSI_FFT_MAX_N];
    double *r0 = work;
    double *r1 = work + n;
    double *product = work + 2 * n;
    load_target(sampler, r0, x0);
    load_target(sampler, r1, x1);

    round_row(&w, sampler, 1, r1);
    multiply(product, r1, sampler->projection, n / 2);
    for (size_t i = 0; i < n; i++) {
        r0[i] = r0[i] + product[i];
    }
    round_row(&w, sampler, 0, r0);
    for (size_t i = 0; i < n; i++) {
        r0[i] = r0[i] - product[i];
    }

    /* t = -(r0*f + r1*F) has integer coefficients, so rounding removes all the error. */
    multiply(product, r0, sampler->f, n / 2);
    multiply(r0, r1, sampler->F, n / 2);
    for (size_t i = 0; i < n; i++) {
        r0[i] = r0[i] + product[i];
    }
    ksi_fft_inverse(r0, n);
    for (size_t i = 0; i < n; i++) {
        t[i] = (int32_t)(uint32_t)ksi_real_bits(KSI_REAL_ROUNDER - r0[i]);
    }
    ksi_wipe(work, 3 * n * sizeof work[0]);
}
