#include "pir/paillier.h"

#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "core/message.h"
#include "core/random.h"
#include "core/try.h"
#include "pir/backend.h"

static size_t digit_bytes(const ksi_residues *ring) {
    return (size_t)ring->limbs * KSI_LIMB_BYTES;
}

void ksi_paillier_prepare(ksi_factors *factors) {
    for (int i = 0; i < 2; i++) {
        ksi_prime *p = &factors->primes[i];
        const mp_limb_t *q = factors->primes[1 - i].ring.modulus;
        const size_t size = digit_bytes(&p->ring);
        ksi_residue_import(&factors->ring, p->spacing, q, size);
        ksi_residue_multiply(&factors->ring, p->spacing, p->spacing, p->spacing);

        /* The group modulo p^2 has order p (p - 1), and that less 2 has the digits (p - 2, p - 2).
         */
        ksi_residue exponent;
        mpn_copyi(exponent, p->ring.modulus, p->ring.limbs);
        exponent[0] -= 2; /* no borrow, as p is 3 modulo 4 */
        mpn_copyi(exponent + p->ring.limbs, exponent, p->ring.limbs);
        ksi_residue_join(&p->ring, exponent, exponent);
        ksi_residue_import(&p->ring, p->scale, q, size);
        ksi_residue_power(&p->ring, p->scale, p->scale, exponent, 2 * size);
        ksi_wipe(exponent, sizeof exponent);
    }
}

void ksi_paillier_zero(const ksi_residues *ring, mp_limb_t *out, const uint8_t *seed,
                       uint64_t stream) {
    ksi_residue_random(ring, out, seed, stream);
    ksi_residue_power(ring, out, out, ring->modulus, digit_bytes(ring));
}

/* Modulo p^2 the n-th powers are the p-th powers, as q is prime to p - 1. */
void ksi_paillier_zero_by_factors(const ksi_factors *factors, mp_limb_t *out, const uint8_t *seed,
                                  uint64_t stream) {
    ksi_residue part;
    mpn_zero(out, factors->ring.width);
    for (unsigned i = 0; i < 2; i++) {
        const ksi_prime *p = &factors->primes[i];
        ksi_paillier_zero(&p->ring, part, seed, 2 * stream + i);
        ksi_residue_multiply(&p->ring, part, part, p->scale);
        ksi_residue_digits(&p->ring, part, part);
        ksi_residue_join(&p->ring, part, part);
        ksi_residue_import(&factors->ring, part, part, digit_bytes(&factors->ring));
        ksi_residue_multiply(&factors->ring, part, part, p->spacing);
        ksi_residue_add(&factors->ring, out, out, part);
    }
    ksi_wipe(part, sizeof part);
}

/* 1 + m n has the plain digits (1, m), and a product with plain digits leaves Montgomery's form. */
void ksi_paillier_seal(const ksi_residues *ring, uint8_t *ciphertext, const mp_limb_t *encrypted,
                       const mp_limb_t *plaintext) {
    ksi_residue digits = {1};
    mpn_copyi(digits + ring->limbs, plaintext, ring->limbs);
    ksi_residue_multiply(ring, digits, digits, encrypted);
    ksi_residue_join(ring, ciphertext, digits);
}

/* Modulo p^2, c^(p - 1) = 1 + m (p - 1) n has the digits (1, -m q). So -m is the sum, over both
 * primes, of q times (high digit / q^2 modulo p). */
void ksi_paillier_open(const ksi_factors *factors, uint8_t *plaintext, const uint8_t *ciphertext) {
    const size_t size = digit_bytes(&factors->ring);
    struct {
        ksi_residue power, exponent, digit, terms[2], scratch;
    } s = {0};
    for (int i = 0; i < 2; i++) {
        const ksi_residues *ring = &factors->primes[i].ring;
        const mp_size_t limbs = ring->limbs;
        mpn_copyi(s.exponent, ring->modulus, limbs);
        s.exponent[0] -= 1;
        ksi_residue_import(ring, s.power, ciphertext, 2 * size);
        ksi_residue_power(ring, s.power, s.power, s.exponent, size / 2);
        ksi_residue_digits(ring, s.power, s.power);
        mpn_copyi(s.digit, s.power + limbs, limbs);
        ksi_residue_multiply(ring, s.power, s.digit, factors->primes[i].scale);
        mpn_sec_mul(s.terms[i], s.power, limbs, factors->primes[1 - i].ring.modulus, limbs,
                    s.scratch);
    }
    const ksi_residues *whole = &factors->ring;
    ksi_residue_add(whole, s.power, s.terms[0], s.terms[1]);
    mpn_zero(s.terms[0], whole->limbs);
    const mp_limb_t negative = mpn_sub_n(s.power, s.terms[0], s.power, whole->limbs);
    mpn_cnd_add_n(negative, s.power, s.power, whole->modulus, whole->limbs);
    memcpy(plaintext, s.power, size);
    ksi_wipe(&s, sizeof s);
}

ks_status ks_paillier_encrypt(const uint8_t *modulus, size_t modulus_size, const uint8_t *plaintext,
                              size_t plaintext_size, const uint8_t *seed, ks_buffer *ciphertext) {
    if (ksi_buffer_clear(ciphertext) != KS_OK || !modulus || !plaintext) {
        return KS_ERR_ARGUMENT;
    }
    if (plaintext_size != modulus_size ||
        (modulus_size != ksi_pir_modulus_bytes(ksi_pir_params_of(KS_PIR_PAILLIER_2048)) &&
         modulus_size != ksi_pir_modulus_bytes(ksi_pir_params_of(KS_PIR_PAILLIER_3072)))) {
        return KS_ERR_LENGTH;
    }
    ksi_residues ring;
    if (ksi_public_ring(&ring, modulus, modulus_size, 2) != KS_OK) {
        return KS_ERR_BAD_KEY;
    }
    KSI_TRY(ksi_sodium_start());
    struct {
        uint8_t coins[KS_SEED_BYTES];
        ksi_residue message, zero;
    } s;
    memcpy(s.message, plaintext, plaintext_size);
    mp_limb_t reduced = mpn_sub_n(s.zero, s.message, ring.modulus, ring.limbs);
    KSI_DECLASSIFY(&reduced, sizeof reduced); /* true of every valid plaintext */
    ks_status status = reduced ? ksi_seed(s.coins, seed) : KS_ERR_ARGUMENT;
    if (status == KS_OK) {
        status = ksi_buffer_new(ciphertext, 2 * modulus_size);
    }
    if (status == KS_OK) {
        ksi_paillier_zero(&ring, s.zero, s.coins, 0);
        ksi_paillier_seal(&ring, ciphertext->data, s.zero, s.message);
    }
    ksi_wipe(&s, sizeof s);
    return status;
}

ks_status ks_paillier_decrypt(const ks_pir_key *key, const uint8_t *ciphertext,
                              size_t ciphertext_size, ks_buffer *plaintext) {
    if (ksi_buffer_clear(plaintext) != KS_OK || !key || !ciphertext) {
        return KS_ERR_ARGUMENT;
    }
    if (ksi_pir_backend_of(key->params) != &ksi_pir_paillier) {
        return KS_ERR_SET;
    }
    const size_t size = ksi_pir_modulus_bytes(key->params);
    if (ciphertext_size != 2 * size) {
        return KS_ERR_LENGTH;
    }
    if (!ksi_ciphertexts_valid(&key->factors.ring, ciphertext, 1)) {
        return KS_ERR_MALFORMED;
    }
    const ks_status status = ksi_buffer_new(plaintext, size);
    if (status == KS_OK) {
        ksi_paillier_open(&key->factors, plaintext->data, ciphertext);
    }
    return status;
}
