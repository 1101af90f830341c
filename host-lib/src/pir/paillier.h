/* Paillier's scheme with g = n + 1: m is encrypted as (1 + m n) r^n modulo n^2. */
#ifndef KSI_PIR_PAILLIER_H
#define KSI_PIR_PAILLIER_H

#include "pir/factors.h"

/* Completes factors that were loaded with two digits. */
void ksi_paillier_prepare(ksi_factors *factors);

/* A random r^n, which is an encryption of 0. The second is about four times as fast, and uses the
 * streams 2 stream and 2 stream + 1. */
void ksi_paillier_zero(const ksi_residues *ring, mp_limb_t *out, const uint8_t *seed,
                       uint64_t stream);
void ksi_paillier_zero_by_factors(const ksi_factors *factors, mp_limb_t *out, const uint8_t *seed,
                                  uint64_t stream);

/* Adds a plaintext, below n, to an encrypted residue and writes the ciphertext as an integer. */
void ksi_paillier_seal(const ksi_residues *ring, uint8_t *ciphertext, const mp_limb_t *encrypted,
                       const mp_limb_t *plaintext);

/* The ciphertext has passed ksi_ciphertexts_valid. */
void ksi_paillier_open(const ksi_factors *factors, uint8_t *plaintext, const uint8_t *ciphertext);

#endif
