/* Vector forms of ksi_pack and ksi_unpack. Each does as many of the first values as it can without
 * touching a byte past the packed ones, and returns that number, a multiple of 8. */
#ifndef KSI_CORE_BYTES_KERNELS_H
#define KSI_CORE_BYTES_KERNELS_H

#include "core/bytes.h"

size_t ksi_pack_avx2(uint8_t *out, const uint32_t *values, size_t count, unsigned bits);
size_t ksi_unpack_avx2(uint32_t *values, const uint8_t *in, size_t count, unsigned bits);

#endif
