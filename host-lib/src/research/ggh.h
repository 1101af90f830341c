/* The inside of a GGH-YK-M key. The lattice is the ideal of a = gamma + p, with p in {-1, 0}^n.
 * Modulo that ideal the ring is Z/d, in which x is -1/u. */
#ifndef KSI_RESEARCH_GGH_H
#define KSI_RESEARCH_GGH_H

#include <gmp.h>
#include <keysieve/research/ggh.h>
#include <stdbool.h>

#include "research/adjugate.h"
#include "spec/ggh.h"

/* Of (2n + 1)^n, which is under 2^12n. */
#define KSI_GGH_MAX_INTEGER_BYTES 1536

struct ks_research_ggh_key {
    ks_research_ggh_info info;
    mpz_t u, d;
    mpz_t weights[KS_RESEARCH_GGH_MAX_N];            /* [i] = (-u)^(n - 1 - i) mod d */
    uint8_t integers[2 * KSI_GGH_MAX_INTEGER_BYTES]; /* u, then d */

    /* The private half, if info.row is set. */
    int16_t row[KS_RESEARCH_GGH_MAX_N];
    mpz_t adjugate[KS_RESEARCH_GGH_MAX_N];
};

static inline bool ksi_ggh_is_negacyclic(const ks_research_ggh_key *key) {
    return key->info.params.ring == KS_RESEARCH_GGH_NEGACYCLIC;
}

/* A key that has only its parameters and sizes. */
KS_CHECKED ks_status ksi_ggh_allocate(ks_research_ggh_key **key,
                                      const ks_research_ggh_params *params);

/* Frees the key unless `status`, which it returns, is KS_OK. */
KS_CHECKED ks_status ksi_ggh_finish(ks_research_ggh_key **key, ks_status status);

/* The primes for keys of these parameters. Free them even after a failure. */
KS_CHECKED ks_status ksi_ggh_primes(ksi_split_primes *primes, const ks_research_ggh_key *key);

/* Derives the whole key from the n bits of -p. KS_ERR_BAD_KEY if they fail a condition. */
KS_CHECKED ks_status ksi_ggh_derive(ks_research_ggh_key *key, const ksi_split_primes *primes,
                                    const uint8_t *bits);

/* Derives the weights from u and d. KS_ERR_BAD_KEY if those are not of an ideal of this ring. */
KS_CHECKED ks_status ksi_ggh_expand_public(ks_research_ggh_key *key);

/* Little-endian integers of info.integer_bytes. */
void ksi_ggh_store(const ks_research_ggh_key *key, uint8_t *out, const mpz_t x);
void ksi_ggh_load(const ks_research_ggh_key *key, mpz_t x, const uint8_t *in);

#endif
