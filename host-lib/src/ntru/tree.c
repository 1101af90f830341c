/* The part of the sampler that depends on the key alone. */

#include "core/memory.h"
#include "ntru/real.h"
#include "ntru/sampler.h"

static void transform(double *spectrum, const int16_t *coefficients, size_t n) {
    for (size_t i = 0; i < n; i++) {
        spectrum[i] = coefficients[i];
    }
    ksi_fft_forward(spectrum, n);
}

/* |f|^2 + |g|^2 at root j. */
static double row_weight(const double *f, const double *g, size_t j, size_t count) {
    const size_t k = count + j;
    return (f[j] * f[j] + f[k] * f[k]) + (g[j] * g[j] + g[k] * g[k]);
}

/* The longest Gram-Schmidt vectors are the first of each row. Their squared lengths are the
 * means of the weights d and of q^2 / d. */
bool ksi_sampler_is_short(const ksi_ntru_basis *basis) {
    const size_t count = basis->n / 2;
    const double q = basis->q;
    double spectra[2][KSI_FFT_MAX_N];
    transform(spectra[0], basis->f, basis->n);
    transform(spectra[1], basis->g, basis->n);

    double sums[2] = {0, 0};
    for (size_t j = 0; j < count; j++) {
        const double weight = row_weight(spectra[0], spectra[1], j, count);
        sums[0] += weight;
        sums[1] += q * q * ksi_real_reciprocal(weight);
    }
    ksi_wipe(spectra, sizeof spectra);
    const double limit = KSI_NTRU_QUALITY * q * (double)count;
    return !ksi_ntru_rejected(ksi_real_exceeds(sums[0], limit) | ksi_real_exceeds(sums[1], limit));
}

/* Turns the weights of a row into its squared Gram-Schmidt lengths, and fills its tree.
 * Returns 1 if a length exceeds the bound. */
static uint64_t grow(ksi_sampler_tree *tree, double *weights, size_t count, double q,
                     double sigma) {
    size_t level = 0;
    for (size_t half = count / 2; half > 0; half /= 2, level++) {
        for (size_t at = 0; at < count; at += 2 * half) {
            for (size_t j = 0; j < half; j++) {
                const double a = weights[at + j];
                const double b = weights[at + half + j];
                const double inverse_sum = ksi_real_reciprocal(a + b);
                tree->lambda[level][at / 2 + j] = (a - b) * inverse_sum;
                weights[at + j] = 0.5 * (a + b);
                weights[at + half + j] = 2.0 * (a * b) * inverse_sum;
            }
        }
    }
    const double inverse_variance = ksi_real_reciprocal(sigma * sigma);
    uint64_t failure = 0;
    for (size_t j = 0; j < count; j++) {
        failure |= ksi_real_exceeds(weights[j], KSI_NTRU_QUALITY * q);
        tree->leaves[j] = ksi_gaussian_make_width(weights[j] * inverse_variance);
    }
    return failure;
}

bool ksi_sampler_init(ksi_sampler *sampler, const ksi_ntru_basis *basis, uint32_t sigma) {
    const size_t count = basis->n / 2;
    const double q = basis->q;
    struct {
        double g[KSI_FFT_MAX_N];
        double G[KSI_FFT_MAX_N];
        double weights[2][KSI_FFT_MAX_N / 2];
    } work;
    sampler->n = basis->n;
    sampler->inverse_q = ksi_real_reciprocal(q);
    transform(sampler->f, basis->f, basis->n);
    transform(sampler->F, basis->F, basis->n);
    transform(work.g, basis->g, basis->n);
    transform(work.G, basis->G, basis->n);
    const double *f = sampler->f;
    const double *F = sampler->F;
    const double *g = work.g;
    const double *G = work.G;

    uint64_t failure = 0;
    for (size_t j = 0; j < count; j++) {
        const size_t k = count + j;
        const double weight = row_weight(f, g, j, count);
        const double inverse = ksi_real_reciprocal(weight);
        work.weights[0][j] = weight;
        work.weights[1][j] = q * q * inverse;
        sampler->projection[j] =
            ((F[j] * f[j] + F[k] * f[k]) + (G[j] * g[j] + G[k] * g[k])) * inverse;
        sampler->projection[k] =
            ((F[k] * f[j] - F[j] * f[k]) + (G[k] * g[j] - G[j] * g[k])) * inverse;

        /* An exact test: f*G - g*F - q has integer coefficients, so it is zero if it is below 1
         * at every root. For a short (f, g), rounding moves these values by less than 1/4. */
        const double error_re = (f[j] * G[j] - f[k] * G[k]) - (g[j] * F[j] - g[k] * F[k]) - q;
        const double error_im = (f[j] * G[k] + f[k] * G[j]) - (g[j] * F[k] + g[k] * F[j]);
        failure |= ksi_real_exceeds(error_re * error_re + error_im * error_im, 0.25);
    }
    for (size_t row = 0; row < 2; row++) {
        failure |= grow(&sampler->trees[row], work.weights[row], count, q, sigma);
    }
    ksi_wipe(&work, sizeof work);
    return !ksi_ntru_rejected(failure);
}
