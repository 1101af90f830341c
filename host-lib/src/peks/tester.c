#include "peks/tester.h"

#include <stdlib.h>

#include "core/bytes.h"
#include "core/memory.h"
#include "peks/confirm.h"

/* Trapdoors meet the ciphertexts in blocks that stay in a 512 KiB second-level cache. */
#define BLOCK_COEFFICIENTS (128 << 10)

struct ksi_tester {
    const ksi_peks_params *params;
    ksi_peks_rings rings;
    size_t count;
    ksi_sieve sieve;      /* empty if every pair goes to Confirm */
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
        .count = count,
        .transforms = ksi_allocate(count * n, sizeof(uint32_t)),
    };
    if (ksi_peks_rings_of(&made->rings, params) != KS_OK || !made->transforms ||
        (sieves && ksi_sieve_init(&made->sieve, params, count) != KS_OK)) {
        ksi_tester_free(made);
        *tester = NULL;
        return KS_ERR_MEMORY;
    }

    int32_t t[KSI_PEKS_MAX_N]; /* every set has 2^(t_bits - 1) < q */
    for (size_t i = 0; i < count; i++) {
        ksi_unpack_signed(t, trapdoors + i * ks_peks_trapdoor_bytes(params->id), n, params->t_bits);
        ksi_ntt_forward_signed(made->rings.whole, made->transforms + i * n, t);
        if (sieves) {
            ksi_sieve_set(&made->sieve, i, t);
        }
    }
    ksi_wipe(t, sizeof t);
    return KS_OK;
}

void ksi_tester_free(ksi_tester *tester) {
    if (tester) {
        const size_t coefficients = tester->count * tester->params->n;
        ksi_sieve_clear(&tester->sieve);
        ksi_wipe_and_free(tester->transforms, coefficients * sizeof(uint32_t));
        free(tester);
    }
}

/* The job's ciphertexts are numbered from `first`. */
static ks_status confirm_survivors(const ksi_tester *tester, ksi_confirmer *confirmer,
                                   const ksi_sieve_job *job, uint64_t first, uint64_t *confirms) {
    unsigned surviving = 0;
    for (size_t i = 0; i < job->trapdoor_count; i++) {
        surviving |= job->survivors[i];
    }
    ks_status status = KS_OK;
    for (; surviving; surviving &= surviving - 1) {
        const unsigned c = (unsigned)__builtin_ctz(surviving);
        const size_t size = ks_peks_ciphertext_bytes(tester->params->id);
        ksi_confirm_load(confirmer, job->ciphertexts + c * size, first + c);
        for (size_t i = 0; i < job->trapdoor_count && status == KS_OK; i++) {
            if (job->survivors[i] >> c & 1) {
                const size_t trapdoor = job->first_trapdoor + i;
                status = ksi_confirm(confirmer, tester->transforms + trapdoor * tester->params->n,
                                     (uint32_t)trapdoor);
                ++*confirms;
            }
        }
    }
    return status;
}

ks_status ksi_tester_run(const ksi_tester *tester, const uint8_t *ciphertexts, size_t count,
                         uint64_t first, ksi_matches *matches, ks_peks_stats *stats) {
    const size_t size = ks_peks_ciphertext_bytes(tester->params->id);
    const size_t block = ksi_min(KSI_SIEVE_MAX_TRAPDOORS, BLOCK_COEFFICIENTS / tester->params->n);
    uint64_t probes = 0, confirms = 0; /* not in `stats`, whose cache line a thread may share */
    uint8_t survivors[KSI_SIEVE_MAX_TRAPDOORS];
    ksi_sieve_job job = {.end = ciphertexts + count * size, .survivors = survivors};
    ksi_confirmer confirmer;
    ksi_confirm_start(&confirmer, &tester->rings, matches);

    ks_status status = KS_OK;
    for (; job.first_trapdoor < tester->count; job.first_trapdoor += block) {
        job.trapdoor_count = ksi_min(block, tester->count - job.first_trapdoor);
        for (size_t c = 0; c < count && status == KS_OK; c += KSI_SIEVE_MAX_CIPHERTEXTS) {
            job.ciphertexts = ciphertexts + c * size;
            job.ciphertext_count = ksi_min(KSI_SIEVE_MAX_CIPHERTEXTS, count - c);
            if (tester->sieve.count) {
                memset(survivors, 0, job.trapdoor_count);
                probes += ksi_sieve_run(&tester->sieve, &job);
            } else {
                memset(survivors, (1 << job.ciphertext_count) - 1, job.trapdoor_count);
            }
            status = confirm_survivors(tester, &confirmer, &job, first + c, &confirms);
        }
    }
    stats->probes += probes;
    stats->confirms += confirms;
    return status == KS_OK ? ksi_confirm_flush(&confirmer) : status;
}
