/* The sieve over sieve_probe.h and what the including file defined:
 *
 * split() makes a slice from packed coefficients, and may read KSI_SIEVE_OVERREAD bytes after them.
 * take_packed() and finish_packed() are take() and finish() for one packed ciphertext. Their totals
 * need no further bias. */
#include "peks/sieve_many.h"
#include "peks/sieve_one.h"

INLINE size_t sieve_at_size(const ksi_sieve *sieve, const ksi_sieve_job *job, size_t n) {
    const state s = {
        .job = job,
        .n = n,
        .bound = sieve->params->bound,
        .prefetch = sieve->prefetch,
        .entries = (const slice *)sieve->entries + (2 * job->first_trapdoor + 1) * (n / SLICE),
        .trapdoors = sieve->trapdoors + job->first_trapdoor,
    };
    return job->trapdoor_count == 1 ? sieve_one(&s) : sieve_many(&s);
}

static size_t run(const ksi_sieve *sieve, const ksi_sieve_job *job) {
    return sieve->params->n == 1024 ? sieve_at_size(sieve, job, 1024)
                                    : sieve_at_size(sieve, job, 2048);
}

static void lay_out(uint8_t *entries, const uint8_t *packed, size_t count) {
    for (size_t i = 0; i < count / SLICE; i++) {
        ((slice *)entries)[i] = split(packed + i * sizeof(slice));
    }
}

const ksi_sieve_kernel SIEVE_KERNEL = {run, lay_out};
