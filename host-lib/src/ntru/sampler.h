/* Fast Fourier sampling (Ducas and Prest, 2016) over an NTRU basis, in constant time.
 *
 * A ring element x has the squared length mean_j d_j |x(z_j)|^2 along a row of the basis, for
 * positive weights d. Write x(z) = even + z odd, and let a and b be the weights at z and -z:
 *
 *     a |x(z)|^2 + b |x(-z)|^2 = (a + b) |even + lambda z odd|^2 + 4ab / (a + b) |odd|^2
 *
 * with lambda = (a - b) / (a + b). So odd is sampled first, under the harmonic means of the
 * weights, and then even, shifted by lambda z odd, under their arithmetic means. The tree is real
 * and its weights come from sums and products of positive numbers, which lose no precision.
 *
 * Frozen: docs/trapdoors.md fixes every operation here, and their order. */
#ifndef KSI_NTRU_SAMPLER_H
#define KSI_NTRU_SAMPLER_H

#include <stdbool.h>

#include "ntru/basis.h"
#include "ntru/gaussian.h"

#define KSI_SAMPLER_MAX_LEVELS 10 /* log2(KSI_FFT_MAX_N / 2) */

typedef struct {
    /* By level from the root. The node that covers values [at, at + 2 half) starts at at / 2. */
    double lambda[KSI_SAMPLER_MAX_LEVELS][KSI_FFT_MAX_N / 4];
    ksi_gaussian_width leaves[KSI_FFT_MAX_N / 2];
} ksi_sampler_tree;

typedef struct {
    size_t n;
    double inverse_q;
    double f[KSI_FFT_MAX_N]; /* spectra */
    double F[KSI_FFT_MAX_N];
    double projection[KSI_FFT_MAX_N]; /* of row 1 on row 0 */
    ksi_sampler_tree trees[2];        /* of row 0, and of the part of row 1 orthogonal to it */
} ksi_sampler;

/* Whether (f, g) meets the Gram-Schmidt bound, which does not depend on F and G. */
bool ksi_sampler_is_short(const ksi_ntru_basis *basis);

/* False unless the basis satisfies the NTRU equation and the Gram-Schmidt bound. The deviation
 * `sigma` must lie between 1.28 * 1.17 sqrt(q) and 1.8 / 1.17 sqrt(q). */
bool ksi_sampler_init(ksi_sampler *sampler, const ksi_ntru_basis *basis, uint32_t sigma);

/* Draws a Gaussian (s, t) from the coset of (x0 row0 + x1 row1) / q, and writes t. The
 * coefficients of x0 and x1 are at most q/2 in size. Unless `centres` is NULL, it gets the 2n
 * centres that were given to the integer sampler, in order. */
void ksi_sampler_draw(const ksi_sampler *sampler, ksi_gaussian *stream, const int32_t *x0,
                      const int32_t *x1, int32_t *t, double *centres);

#endif
