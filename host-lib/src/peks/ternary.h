#ifndef KSI_PEKS_TERNARY_H
#define KSI_PEKS_TERNARY_H

#include "core/keccak.h"

/* `count` values uniform in {-1, 0, 1}. Bytes of 243 or more are skipped; each other byte gives
 * five base-3 digits, least significant first, each less 1. Digits left over are dropped. Time
 * shows only which bytes were skipped, which says nothing about the values. */
void ksi_sample_ternary(ksi_shake *stream, int32_t *out, size_t count);

/* The same, for a stream whose next bytes have been `squeezed` already. It uses those up first. */
void ksi_sample_ternary_after(ks_bytes *squeezed, ksi_shake *stream, int32_t *out, size_t count);

#endif
