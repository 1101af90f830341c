/* Between residues modulo q and values of `bits` bits. Constant-time; `bits` is at most q_bits,
 * where nothing is lost. */
#ifndef KSI_PEKS_ROUNDING_H
#define KSI_PEKS_ROUNDING_H

#include "ring/modular.h"

/* x is in [0, q). The result may be 2^bits, which packing wraps to 0. */
static inline uint32_t ksi_compress(uint32_t x, unsigned bits, ksi_modulus m) {
    return ksi_mod_divide(((uint64_t)x << bits) + m.q / 2, m);
}

/* y is below 2^bits. The result is in [0, q). */
static inline uint32_t ksi_expand(uint32_t y, unsigned bits, uint32_t q) {
    return (uint32_t)(((uint64_t)y * q + (UINT32_C(1) << (bits - 1))) >> bits);
}

#endif
