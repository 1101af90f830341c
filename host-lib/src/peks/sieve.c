/* The portable sieve, which is the reference for the vector kernels and the RTL. */
#include "peks/sieve.h"

#include "core/bytes.h"
#include "core/cpu.h"
#include "core/memory.h"

ks_status ksi_sieve_init(ksi_sieve *sieve, const ksi_peks_params *params, size_t count) {
    *sieve = (ksi_sieve){
        .params = params,
        .count = count,
        .words = ksi_allocate(count * 2 * params->n, sizeof *sieve->words),
        .bytes = ksi_allocate(count * 2 * params->n, sizeof *sieve->bytes),
        .overflows = ksi_allocate(count, sizeof *sieve->overflows),
    };
    return sieve->words && sieve->bytes && sieve->overflows ? KS_OK : KS_ERR_MEMORY;
}

void ksi_sieve_set(ksi_sieve *sieve, size_t trapdoor, const int32_t *t) {
    const size_t n = sieve->params->n;
    int16_t *restrict words = sieve->words + trapdoor * 2 * n;
    int8_t *restrict bytes = sieve->bytes + trapdoor * 2 * n;
    bool overflows = false;
    words[n] = (int16_t)t[0];
    for (size_t j = 1; j < n; j++) {
        words[n - j] = (int16_t)t[j];
        words[2 * n - j] = (int16_t)-t[j];
        overflows |= t[j] == INT16_MIN;
    }
    for (size_t m = 0; m < 2 * n; m++) {
        bytes[m] = (int8_t)words[m];
    }
    sieve->overflows[trapdoor] = overflows;
}

void ksi_sieve_clear(ksi_sieve *sieve) {
    const size_t entries = sieve->count ? sieve->count * 2 * sieve->params->n : 0;
    ksi_wipe_and_free(sieve->words, entries * sizeof *sieve->words);
    ksi_wipe_and_free(sieve->bytes, entries * sizeof *sieve->bytes);
    ksi_wipe_and_free(sieve->overflows, sieve->count * sizeof *sieve->overflows);
}

/* Reads only the entries that are not negated: t_j is reversed[n - 1 - j]. */
static uint32_t product_of(const ksi_sieve *sieve, const uint32_t *a, size_t trapdoor,
                           size_t probe) {
    const size_t n = sieve->params->n, at = probe * n / sieve->params->probes;
    const int16_t *reversed = sieve->words + trapdoor * 2 * n + 1;
    uint32_t sum = 0;
    for (size_t i = 0; i <= at; i++) {
        sum += a[i] * (uint32_t)reversed[n - 1 - at + i];
    }
    for (size_t i = at + 1; i < n; i++) {
        sum -= a[i] * (uint32_t)reversed[i - at - 1];
    }
    return sum;
}

uint32_t ksi_sieve_product(const ksi_sieve *sieve, const uint8_t *ciphertext, size_t trapdoor,
                           size_t probe) {
    uint32_t a[KSI_PEKS_MAX_N];
    ksi_unpack(a, ciphertext, sieve->params->n, sieve->params->a_bits);
    return product_of(sieve, a, trapdoor, probe);
}

static size_t portable(const ksi_sieve *sieve, const ksi_sieve_job *job) {
    const ksi_peks_params *params = sieve->params;
    size_t probes = 0;
    for (size_t c = 0; c < job->ciphertext_count; c++) {
        const uint8_t *ciphertext = job->ciphertexts + c * ks_peks_ciphertext_bytes(params->id);
        const uint8_t *b = ciphertext + ksi_peks_a_bytes(params);
        uint32_t a[KSI_PEKS_MAX_N];
        ksi_unpack(a, ciphertext, params->n, params->a_bits);
        for (size_t i = 0; i < job->trapdoor_count; i++) {
            bool passed = true;
            for (size_t probe = 0; passed && probe < params->probes; probe++, probes++) {
                const uint32_t product = product_of(sieve, a, job->first_trapdoor + i, probe);
                passed = ksi_sieve_passes(b, probe, product, params->bound);
            }
            job->survivors[i] |= (uint8_t)(passed << c);
        }
    }
    return probes;
}

ksi_sieve_kernel *ksi_sieve_best_kernel(void) {
    return KSI_CPU_PICK(portable, ksi_sieve_avx2, ksi_sieve_avx512);
}
