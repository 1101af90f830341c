/* The negacyclic number-theoretic transform: Z_q[x] / (x^n + 1) at the odd powers of psi.
 *
 * Coefficients are in [0, q) going in and coming out. The forward transform takes natural order
 * to out[i] = a(psi^(2 brv(i) + 1)), where brv reverses log2(n) bits. All of it is constant-time,
 * needs no alignment, and lets an output be one of the inputs. */
#ifndef KSI_RING_NTT_H
#define KSI_RING_NTT_H

#include <keysieve/base.h>

#include "ring/modular.h"

#define KSI_NTT_MIN_N 32
#define KSI_NTT_MAX_N 65536

/* Factors w, each beside floor(w 2^32 / q) for Shoup's multiplication. */
typedef struct ksi_twiddles {
    uint32_t *factor;
    uint32_t *quotient;
} ksi_twiddles;

typedef struct ksi_ntt {
    size_t n;
    ksi_modulus modulus;
    uint32_t psi;
    ksi_twiddles forward; /* [i] = psi^brv(i) */
    ksi_twiddles inverse; /* [i] = psi^-brv(i), but [0] = 1/n and [1] includes 1/n */
} ksi_ntt;

/* Tables for a power of two n and a prime q = 1 mod 2n between 2^8 and 2^28, with
 * psi = g^((q - 1) / 2n) for the least primitive root g. KS_ERR_ARGUMENT for any other. */
KS_CHECKED ks_status ksi_ntt_new(ksi_ntt **ntt, size_t n, uint32_t q);
void ksi_ntt_free(ksi_ntt *ntt);

/* The same, made once and kept for the life of the process: for a scheme's fixed rings. NULL if
 * ksi_ntt_new fails. */
const ksi_ntt *ksi_ntt_shared(size_t n, uint32_t q);

void ksi_ntt_forward(const ksi_ntt *ntt, uint32_t *a);
void ksi_ntt_inverse(const ksi_ntt *ntt, uint32_t *a);

/* out = a b, and sum += a b, coefficient by coefficient. */
void ksi_ntt_multiply(const ksi_ntt *ntt, uint32_t *out, const uint32_t *a, const uint32_t *b);
void ksi_ntt_multiply_add(const ksi_ntt *ntt, uint32_t *sum, const uint32_t *a, const uint32_t *b);

/* The transform of a polynomial with coefficients in [-q, q). */
void ksi_ntt_forward_signed(const ksi_ntt *ntt, uint32_t *out, const int32_t *a);

#endif
