/* Timing for `keysieve bench kem`. Not part of the stable interface. */
#ifndef KSI_RLIZARD_KEM_BENCH_H
#define KSI_RLIZARD_KEM_BENCH_H

#include <keysieve/rlizard.h>

typedef struct ks_bench_kem_seconds {
    double keygen, encaps, decaps;
} ks_bench_kem_seconds;

/* The median time of `calls` calls of each public function, on one thread with the system's
 * randomness. Each encapsulation and decapsulation call does `count` items. */
KS_CHECKED ks_status ks_bench_kem(ks_rlizard_set set, size_t calls, size_t count,
                                  ks_bench_kem_seconds *median);

#endif
