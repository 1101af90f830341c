/* Which kernels run on this processor. */
#ifndef KSI_CORE_CPU_H
#define KSI_CORE_CPU_H

#include <keysieve/base.h>
#include <stdbool.h>

/* Each level includes those before it. AVX2 comes with BMI2, POPCNT and AES-NI; AVX-512 with BW,
 * VL and VNNI. */
typedef enum ksi_cpu { KSI_CPU_PORTABLE, KSI_CPU_AVX2, KSI_CPU_AVX512 } ksi_cpu;

ksi_cpu ksi_cpu_level(void);

/* KS_ERR_CPU if KEYSIEVE_CPU cannot be obeyed; the level is then portable. */
KS_CHECKED ks_status ksi_cpu_check(void);

/* Changes the level for the whole process, if the processor has it. For tests. */
KS_CHECKED ks_status ksi_cpu_force(ksi_cpu level);

/* How to read a long stream from memory. */
typedef enum ksi_prefetch {
    /* Every line, straight into the first-level cache. */
    KSI_PREFETCH_DENSE,
    /* A few lines, to lead the hardware's own prefetcher. On AMD's cores before Zen 5, prefetching
     * every line halves the read rate. */
    KSI_PREFETCH_SPARSE,
    /* A line of each page, to start its page walk; then every line into the second-level cache, and
     * later into the first. For Intel's cores. */
    KSI_PREFETCH_STAGED,
} ksi_prefetch;

/* In bytes ahead of the read. Only KSI_PREFETCH_STAGED has the first and the last. */
#define KSI_PREFETCH_NEAR 2048
#define KSI_PREFETCH_FAR 10240
#define KSI_PREFETCH_PAGE 24576

ksi_prefetch ksi_cpu_prefetch(void);

/* Weak, so that a library built over emulated AVX-512 can replace it. */
bool ksi_cpu_has_avx512(void);

/* One of three expressions, by level. Off x86-64 the last two are not compiled. */
#ifdef __x86_64__
#define KSI_CPU_PICK(portable, avx2, avx512)                                                       \
    (ksi_cpu_level() == KSI_CPU_PORTABLE ? (portable)                                              \
     : ksi_cpu_level() == KSI_CPU_AVX2   ? (avx2)                                                  \
                                         : (avx512))
#define KSI_CPU_PICK2(portable, avx2) (ksi_cpu_level() == KSI_CPU_PORTABLE ? (portable) : (avx2))
#else
#define KSI_CPU_PICK(portable, avx2, avx512) (portable)
#define KSI_CPU_PICK2(portable, avx2) (portable)
#endif

#endif
