/* The modulus n = p q that Goldwasser-Micali and Paillier share. Both primes are 3 modulo 4, so -1
 * is a square modulo neither; and both have their top two bits set, so n has its full length. */
#ifndef KSI_PIR_FACTORS_H
#define KSI_PIR_FACTORS_H

#include <stdbool.h>

#include "pir/residue.h"

/* What belongs to one prime p, with q for the other. */
typedef struct ksi_prime {
    ksi_residues ring;   /* modulo p^digits */
    ksi_residue scale;   /* Paillier: 1 / q^2 in that ring */
    ksi_residue spacing; /* Paillier: q^2 modulo n^2 */
} ksi_prime;

typedef struct ksi_factors {
    ksi_residues ring; /* modulo n^digits */
    ksi_prime primes[2];
} ksi_factors;

/* Writes p and q, end to end in `size` bytes. */
void ksi_factors_generate(uint8_t *primes, size_t size, const uint8_t seed[KS_SEED_BYTES]);

/* Sets up the three rings. Checks the primes' form, but not that they are prime. */
KS_CHECKED ks_status ksi_factors_load(ksi_factors *factors, const uint8_t *primes, size_t size,
                                      int digits);

/* The ring of a modulus that came in a message. KS_ERR_MALFORMED if it is even or short. */
KS_CHECKED ks_status ksi_public_ring(ksi_residues *ring, const uint8_t *modulus, size_t size,
                                     int digits);

/* Whether `count` public ciphertexts, of the ring's width, are reduced and prime to n. Modulo n
 * alone their Jacobi symbols must also be 1, as those of Goldwasser-Micali are. */
bool ksi_ciphertexts_valid(const ksi_residues *ring, const uint8_t *ciphertexts, size_t count);

/* A uniform residue, from stream number `stream` of the seed. */
void ksi_residue_random(const ksi_residues *ring, mp_limb_t *out, const uint8_t seed[KS_SEED_BYTES],
                        uint64_t stream);

#endif
