#include "core/cpu.h"

#include <keysieve/device.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const char *const level_names[] = {"portable", "avx2", "avx512"};

static pthread_once_t chosen = PTHREAD_ONCE_INIT;
static _Atomic ksi_cpu current_level;
static ks_status choice_status;

#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
#else
#define HAS(feature) false
#endif

__attribute__((weak)) bool ksi_cpu_has_avx512(void) {
    return HAS("avx512f") && HAS("avx512bw") && HAS("avx512vl") && HAS("avx512vnni");
}

ksi_prefetch ksi_cpu_prefetch(void) {
#ifdef __x86_64__
    if (__builtin_cpu_is("intel")) {
        return KSI_PREFETCH_STAGED;
    }
    /* Zen 5 is the first of AMD's with this extension. */
    if (__builtin_cpu_is("amd") && !HAS("avx512vp2intersect")) {
        return KSI_PREFETCH_SPARSE;
    }
#endif
    return KSI_PREFETCH_DENSE;
}

static ksi_cpu best_level(void) {
    if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt") && HAS("aes"))) {
        return KSI_CPU_PORTABLE;
    }
    return ksi_cpu_has_avx512() ? KSI_CPU_AVX512 : KSI_CPU_AVX2;
}

static void choose(void) {
    const char *wanted = getenv("KEYSIEVE_CPU"); // NOLINT(concurrency-mt-unsafe): read once
    if (!wanted || !*wanted) {
        current_level = best_level();
        return;
    }
    for (ksi_cpu level = KSI_CPU_PORTABLE; level <= best_level(); level++) {
        if (strcmp(wanted, level_names[level]) == 0) {
            current_level = level;
            return;
        }
    }
    choice_status = KS_ERR_CPU;
}

ks_status ksi_cpu_check(void) {
    pthread_once(&chosen, choose);
    return choice_status;
}

ksi_cpu ksi_cpu_level(void) {
    pthread_once(&chosen, choose);
    return current_level;
}

ks_status ksi_cpu_force(ksi_cpu level) {
    pthread_once(&chosen, choose);
    if (level > best_level()) {
        return KS_ERR_CPU;
    }
    current_level = level;
    return KS_OK;
}

const char *ks_cpu_kernels(void) {
    return level_names[ksi_cpu_level()];
}
