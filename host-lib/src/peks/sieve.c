/* The portable sieve, which is the reference for the vector kernels and the RTL. */
#include "peks/sieve.h"

#include "core/bytes.h"
#include "core/cpu.h"

/* Coefficient `at` of A*t in Z[x]/(x^n + 1), modulo 2^32. t_j is reversed[n - 1 - j]. */
static uint32_t product_at(const uint32_t *a, const int16_t *reversed, size_t n, size_t at) {
    uint32_t sum = 0;
    for (size_t i = 0; i <= at; i++) {
        sum += a[i] * (uint32_t)reversed[n - 1 - at + i];
    }
    for (size_t i = at + 1; i < n; i++) {
        sum -= a[i] * (uint32_t)reversed[i - at - 1];
    }
    return sum;
}

static size_t portable(const ksi_sieve *sieve, const uint8_t *ciphertext, const uint8_t *upcoming,
                       uint32_t *candidates, size_t count, uint64_t *probes) {
    (void)upcoming;
    const ksi_peks_params *params = sieve->params;
    const size_t n = params->n;
    uint32_t a[KSI_PEKS_MAX_N];
    ksi_unpack(a, ciphertext, n, params->a_bits);

    size_t survivors = 0;
    for (size_t c = 0; c < count; c++) {
        const int16_t *reversed = sieve->reversed + candidates[c] * n;
        bool passed = true;
        for (size_t probe = 0; passed && probe < params->probes; probe++, ++*probes) {
            const uint32_t product = product_at(a, reversed, n, probe * n / params->probes);
            passed = ksi_sieve_passes(ksi_sieve_target(params, ciphertext, probe) - product,
                                      params->bound);
        }
        if (passed) {
            candidates[survivors++] = candidates[c];
        }
    }
    return survivors;
}

ksi_sieve_kernel *ksi_sieve_best_kernel(void) {
    return KSI_CPU_PICK(portable, ksi_sieve_avx2, ksi_sieve_avx512);
}
