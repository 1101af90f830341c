#include "ntru/basis.h"

#include <string.h>

#include "core/memory.h"
#include "ntru/gaussian.h"

void ksi_ntru_draw(ksi_ntru_basis *basis, const uint8_t key[32]) {
    const size_t n = basis->n;
    int16_t both[2 * KSI_FFT_MAX_N];
    ksi_gaussian_fill(both, 2 * n, KSI_NTRU_QUALITY * basis->q / (double)(2 * n), key);
    memcpy(basis->f, both, n * sizeof both[0]);
    memcpy(basis->g, both + n, n * sizeof both[0]);
    ksi_wipe(both, sizeof both);
}

void ksi_ntru_transform(const ksi_ntt *ntt, uint32_t *out, const int16_t *a) {
    for (size_t i = 0; i < ntt->n; i++) {
        out[i] = ksi_mod_lift(a[i], ntt->modulus.q);
    }
    ksi_ntt_forward(ntt, out);
}

bool ksi_ntru_quotient(const ksi_ntt *ntt, uint32_t *h, const ksi_ntru_basis *basis) {
    uint32_t power[KSI_FFT_MAX_N];
    ksi_ntru_transform(ntt, power, basis->f);
    uint32_t singular = 0;
    for (size_t i = 0; i < ntt->n; i++) {
        singular |= ksi_ct_equal(power[i], 0);
    }

    /* g f^(q - 2), at every root at once. */
    ksi_ntru_transform(ntt, h, basis->g);
    for (uint32_t exponent = ntt->modulus.q - 2; exponent != 0; exponent >>= 1) {
        if (exponent & 1) {
            ksi_ntt_multiply(ntt, h, h, power);
        }
        ksi_ntt_multiply(ntt, power, power, power);
    }
    ksi_ntt_inverse(ntt, h);
    ksi_wipe(power, sizeof power);
    KSI_DECLASSIFY(h, ntt->n * sizeof h[0]); /* the public key */
    return !ksi_ntru_rejected(singular);
}
