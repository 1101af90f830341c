/* The determinant and adjugate of a circulant or negacyclic integer matrix, by the Chinese
 * remainder theorem over primes where the ring splits and the matrix is diagonal. */
#ifndef KSI_RESEARCH_ADJUGATE_H
#define KSI_RESEARCH_ADJUGATE_H

#include <gmp.h>
#include <keysieve/research/ggh.h>
#include <stdbool.h>

#include "ring/ntt.h"

typedef struct {
    ksi_modulus m;
    uint32_t root;  /* of order 2n, or of order n if the ring is circulant and has no `ntt` */
    ksi_ntt *ntt;   /* if n is a power of two that the library's transform takes */
    uint32_t scale; /* the inverse of `cofactor` modulo q */
    mpz_t cofactor; /* the product of the other primes */
} ksi_split_prime;

typedef struct {
    size_t n;
    bool negacyclic;
    mpz_t product;
    size_t count;
    ksi_split_prime *primes;
} ksi_split_primes;

/* Enough primes for results below 2^bits in size. Call _free even after a failure. */
KS_CHECKED ks_status ksi_split_primes_init(ksi_split_primes *primes, size_t n, bool negacyclic,
                                           size_t bits);
void ksi_split_primes_free(ksi_split_primes *primes);

/* For the matrix whose first row is `row`: the n integers of `adjugate`, with
 * row * adjugate = determinant in the ring. */
void ksi_adjugate(const ksi_split_primes *primes, const int16_t *row, mpz_t determinant,
                  mpz_t *adjugate);

#endif
