#include "rlizard/kem_bench.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/memory.h"

/* Seconds since the last lap. */
static double lap(struct timespec *last) {
    const struct timespec before = *last;
    clock_gettime(CLOCK_MONOTONIC, last);
    return (double)(last->tv_sec - before.tv_sec) + 1e-9 * (double)(last->tv_nsec - before.tv_nsec);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_of(double *times, size_t count) {
    qsort(times, count, sizeof *times, ascending);
    return times[count / 2];
}

ks_status ks_bench_kem(ks_rlizard_set set, size_t calls, size_t count,
                       ks_bench_kem_seconds *median) {
    ks_rlizard_info info;
    ks_status status = calls && count && median ? ks_rlizard_describe(set, &info) : KS_ERR_ARGUMENT;
    if (status != KS_OK) {
        return status;
    }
    const size_t public_size = info.public_key_bytes, secret_size = info.secret_key_bytes;
    const size_t sealed = count * info.ciphertext_bytes, shared = count * info.shared_secret_bytes;
    double *times = ksi_allocate(calls, 3 * sizeof *times);
    uint8_t *keys = ksi_allocate(1, public_size + secret_size);
    uint8_t *items = ksi_allocate(count, info.ciphertext_bytes + 2 * info.shared_secret_bytes);
    status = times && keys && items ? KS_OK : KS_ERR_MEMORY;
    for (size_t i = 0; status == KS_OK && i < calls; i++) {
        uint8_t *secret_key = keys + public_size, *sent = items + sealed, *received = sent + shared;
        struct timespec clock = {0};
        lap(&clock);
        status = ks_rlizard_keygen(set, NULL, keys, public_size, secret_key, secret_size);
        times[i] = lap(&clock);
        if (status == KS_OK) {
            status = ks_rlizard_encaps(NULL, set, keys, public_size, NULL, count, items, sealed,
                                       sent, shared);
        }
        times[calls + i] = lap(&clock);
        if (status == KS_OK) {
            status = ks_rlizard_decaps(NULL, set, secret_key, secret_size, 0, count, items, sealed,
                                       received, shared);
        }
        times[2 * calls + i] = lap(&clock);
        if (status == KS_OK && memcmp(sent, received, shared) != 0) {
            status = KS_ERR_SELFTEST;
        }
    }
    if (status == KS_OK) {
        *median = (ks_bench_kem_seconds){median_of(times, calls), median_of(times + calls, calls),
                                         median_of(times + 2 * calls, calls)};
    }
    free(times);
    free(keys);
    free(items);
    return status;
}
