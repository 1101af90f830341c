/* For `keysieve bench pir`. Not part of the stable interface. */
#ifndef KSI_PIR_PREPARED_BENCH_H
#define KSI_PIR_PREPARED_BENCH_H

#include <keysieve/pir.h>

/* The memory that an answer reads, so that a plain read of the very same pages can be timed. */
ks_bytes ks_bench_pir_memory(const ks_pir_prepared *prepared);

#endif
