#include "peks/tester.h"

#include <stdlib.h>

#include "core/bytes.h"
#include "core/memory.h"
#include "peks/confirm.h"

/* Trapdoors meet the ciphertexts a block at a time, sized to stay in a 512 KiB second-level cache.
 */
#define BLOCK_COEFFICIENTS (128 << 10)
#define MAX_BLOCK 256
/* How many ciphertexts ahead of the sieve the prefetches run. */
#define PREFETCH_DISTANCE 2

struct ksi_tester {
    const ksi_peks_params *params;
    const ksi_ntt *ntt;
    size_t count;
    int16_t *reversed;    /* for the sieve; NULL without it */
    uint32_t *transforms; /* NTT(t), for Confirm */
};

ks_status ksi_tester_new(ksi_tester **tester, const ksi_peks_params *params,
                         const uint8_t *trapdoors, size_t count, bool exact) {
    const size_t n = params->n;
    const bool sieves = params->probes && !exact;
    ksi_tester *made = *tester = malloc(sizeof *made);
    if (!made) {
        return KS_ERR_MEMORY;
    }
    *made = (ksi_tester){
        .params = params,
        .ntt = ksi_ntt_shared(n, params->q),
        .count = count,
        .reversed = sieves ? ksi_allocate(count * n, sizeof(int16_t)) : NULL,
        .transforms = ksi_allocate(count * n, sizeof(uint32_t)),
    };
    if (!made->ntt || !made->transforms || (sieves && !made->reversed)) {
        ksi_tester_free(made);
        *tester = NULL;
        return KS_ERR_MEMORY;
    }

    int32_t t[KSI_PEKS_MAX_N]; /* every set has 2^(t_bits - 1) < q */
    for (size_t i = 0; i < count; i++) {
        ksi_unpack_signed(t, trapdoors + i * ks_peks_trapdoor_bytes(params->id), n, params->t_bits);
        ksi_ntt_forward_signed(made->ntt, made->transforms + i * n, t);
        for (size_t j = 0; sieves && j < n; j++) {
            made->reversed[i * n + j] = (int16_t)t[n - 1 - j];
        }
    }
    ksi_wipe(t, sizeof t);
    return KS_OK;
}

void ksi_tester_free(ksi_tester *tester) {
    if (tester) {
        const size_t coefficients = tester->count * tester->params->n;
        ksi_wipe_and_free(tester->reversed, coefficients * sizeof(int16_t));
        ksi_wipe_and_free(tester->transforms, coefficients * sizeof(uint32_t));
        free(tester);
    }
}

ks_status ksi_tester_run(const ksi_tester *tester, const uint8_t *ciphertexts, size_t count,
                         uint64_t first, ksi_matches *matches, ks_peks_stats *stats) {
    const size_t n = tester->params->n, size = ks_peks_ciphertext_bytes(tester->params->id);
    const size_t block = ksi_min(MAX_BLOCK, BLOCK_COEFFICIENTS / n);
    const ksi_sieve sieve = {tester->params, tester->reversed};
    ksi_sieve_kernel *const kernel = ksi_sieve_best_kernel();
    uint64_t probes = 0, confirms = 0;
    ksi_confirmer confirmer;
    ksi_confirm_start(&confirmer, tester->params, tester->ntt, matches);

    for (size_t base = 0; base < tester->count; base += block) {
        for (size_t c = 0; c < count; c++) {
            const uint8_t *ciphertext = ciphertexts + c * size;
            const uint8_t *upcoming =
                ciphertexts + ksi_min(c + PREFETCH_DISTANCE, count - 1) * size;
            uint32_t candidates[MAX_BLOCK];
            size_t left = ksi_min(block, tester->count - base);
            for (size_t i = 0; i < left; i++) {
                candidates[i] = (uint32_t)(base + i);
            }
            if (tester->reversed) {
                left = kernel(&sieve, ciphertext, upcoming, candidates, left, &probes);
            }
            if (left) {
                ksi_confirm_load(&confirmer, ciphertext, first + c);
            }
            for (size_t i = 0; i < left; i++, confirms++) {
                const ks_status status =
                    ksi_confirm(&confirmer, tester->transforms + candidates[i] * n, candidates[i]);
                if (status != KS_OK) {
                    return status;
                }
            }
        }
    }
    stats->probes += probes;
    stats->confirms += confirms;
    return ksi_confirm_flush(&confirmer);
}
