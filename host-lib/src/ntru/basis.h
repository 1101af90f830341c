/* The secret basis: the rows (g, -f) and (G, -F), with f*G - g*F = q. */
#ifndef KSI_NTRU_BASIS_H
#define KSI_NTRU_BASIS_H

#include <stdbool.h>

#include "core/ct.h"
#include "ntru/fft.h"
#include "ring/ntt.h"

/* The Gram-Schmidt norm is at most 1.17 sqrt(q). This is 1.17^2. */
#define KSI_NTRU_QUALITY 1.3689

typedef struct {
    size_t n;
    uint32_t q;
    int16_t f[KSI_FFT_MAX_N];
    int16_t g[KSI_FFT_MAX_N];
    int16_t F[KSI_FFT_MAX_N];
    int16_t G[KSI_FFT_MAX_N];
} ksi_ntru_basis;

/* Makes public whether a candidate failed a test. A candidate that fails is never used. */
static inline bool ksi_ntru_rejected(uint64_t failure) {
    KSI_DECLASSIFY(&failure, sizeof failure);
    return failure != 0;
}

/* Draws f and g of the basis's n and q, with deviation 1.17 sqrt(q / 2n). */
void ksi_ntru_draw(ksi_ntru_basis *basis, const uint8_t key[32]);

/* The transform of a polynomial of a basis. q must exceed its coefficients in size. */
void ksi_ntru_transform(const ksi_ntt *ntt, uint32_t *out, const int16_t *a);

/* The public key h = g/f mod q. False if f has no inverse. Constant-time. */
bool ksi_ntru_quotient(const ksi_ntt *ntt, uint32_t *h, const ksi_ntru_basis *basis);

/* Finds F and G, reduced against (f, g), for non-zero f and g. KS_ERR_BAD_KEY if the resultants
 * of f and g share a factor, or if a coefficient would not fit. Variable-time. */
KS_CHECKED ks_status ksi_ntru_solve(ksi_ntru_basis *basis);

#endif
