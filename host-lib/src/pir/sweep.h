/* The inner loop over a prepared block: one pass through memory, with no reduction on the way. */
#ifndef KSI_PIR_SWEEP_H
#define KSI_PIR_SWEEP_H

#include <keysieve/base.h>

#include "spec/pir.h"

enum { KSI_SWEEP_MAX_LANES = 16, KSI_SWEEP_COLUMNS = 4 };

_Static_assert(KSI_PIR_RLWE_MAX_TERMS <= UINT64_C(1) << (64 - 2 * KSI_PIR_RLWE_Q_BITS),
               "a sum of products must fit 64 bits");

/* A tile is `lanes` coefficients of `width` columns, which share each load of the selection:
 *
 *     sums[column][lane] = the sum over terms of tile[term][column][lane] selection[term][lane]
 *
 * The width is 1 or KSI_SWEEP_COLUMNS. */
typedef struct ksi_sweep_kernel {
    size_t lanes;
    void (*run)(uint64_t *sums, const uint32_t *tile, const uint32_t *selection, size_t terms,
                size_t width);
} ksi_sweep_kernel;

extern const ksi_sweep_kernel ksi_sweep_avx2, ksi_sweep_avx512;

#endif
