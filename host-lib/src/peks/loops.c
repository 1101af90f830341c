#include "core/cpu.h"

#define LOOPS ksi_peks_loops_portable
#include "peks/loops_body.h"

const ksi_peks_loops *ksi_peks_best_loops(void) {
    return KSI_CPU_PICK(&ksi_peks_loops_portable, &ksi_peks_loops_avx2, &ksi_peks_loops_avx512);
}
