/* The parts of SHVE that HXT shares. The word of a position is F(key, (position, symbol)). A lock
 * opens for the sum of the words that a pattern names; a token is a lock and those positions. */
#ifndef KSI_HXT_SHVE_H
#define KSI_HXT_SHVE_H

#include <stdbool.h>

#include "hxt/aes.h"
#include "spec/hxt.h"

#define KSI_SHVE_WORD_BYTES KSI_AES_BLOCK_BYTES

/* The words of the positions from `first` on. */
void ksi_shve_words(const ksi_aes *key, uint8_t *out, uint64_t first, const uint8_t *symbols,
                    size_t count);

/* Adds the words of distinct positions to a sum. With NULL for `vector`, each symbol is 1. */
void ksi_shve_add(const ksi_aes *key, uint8_t *sum, const uint64_t *positions, size_t count,
                  const uint8_t *vector);

/* `fresh` is one word of secret randomness. */
void ksi_shve_lock(uint8_t *lock, const uint8_t *sum, const uint8_t *fresh);
bool ksi_shve_opens(const uint8_t *lock, const uint8_t *sum);

#endif
