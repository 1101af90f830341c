#include "pir/factors.h"

#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "pir/backend.h"

/* A random composite of 1,024 bits or more passes this many with a chance far below 2^-128. */
#define MILLER_RABIN_ROUNDS 10
#define TOP_TWO_BITS (UINT64_C(3) << 62)

void ksi_residue_random(const ksi_residues *ring, mp_limb_t *out, const uint8_t seed[KS_SEED_BYTES],
                        uint64_t stream) {
    uint8_t bytes[sizeof(ksi_residue) + KS_SEED_BYTES]; /* the excess makes the bias negligible */
    const size_t size = (size_t)ring->width * KSI_LIMB_BYTES + KS_SEED_BYTES;
    ksi_pir_stream(bytes, size, seed, stream);
    ksi_residue_import(ring, out, bytes, size);
    ksi_wipe(bytes, size);
}

static mp_limb_t differ(const mp_limb_t *x, const mp_limb_t *y, mp_size_t limbs) {
    mp_limb_t difference = 0;
    for (mp_size_t i = 0; i < limbs; i++) {
        difference |= x[i] ^ y[i];
    }
    return (difference | -difference) >> 63;
}

/* As the candidate is 3 modulo 4, a round asks only whether base^((p - 1) / 2) is 1 or -1. */
static bool passes_miller_rabin(const mp_limb_t *candidate, mp_size_t limbs,
                                const uint8_t seed[KS_SEED_BYTES], uint64_t *stream) {
    struct {
        ksi_residues ring;
        ksi_residue exponent, minus_one, power;
    } s;
    ksi_residues_init(&s.ring, candidate, limbs, 1);
    mpn_rshift(s.exponent, candidate, limbs, 1);
    mpn_sub_n(s.minus_one, candidate, s.ring.one, limbs);
    mp_limb_t composite = 0;
    for (int round = 0; round < MILLER_RABIN_ROUNDS && !composite; round++) {
        ksi_residue_random(&s.ring, s.power, seed, (*stream)++);
        ksi_residue_power(&s.ring, s.power, s.power, s.exponent, (size_t)limbs * KSI_LIMB_BYTES);
        composite = differ(s.power, s.ring.one, limbs) & differ(s.power, s.minus_one, limbs);
        KSI_DECLASSIFY(&composite, sizeof composite); /* a composite is thrown away */
    }
    ksi_wipe(&s, sizeof s);
    return !composite;
}

/* Each candidate is drawn afresh, so the time spent on the rejected ones shows nothing. */
void ksi_factors_generate(uint8_t *primes, size_t size, const uint8_t seed[KS_SEED_BYTES]) {
    const size_t prime_bytes = size / 2;
    const mp_size_t limbs = (mp_size_t)(prime_bytes / KSI_LIMB_BYTES);
    mp_limb_t small_primes[KSI_MAX_LIMBS] = {0}, candidate[KSI_MAX_LIMBS];
    mpz_t primorial; /* of x has under 1.5 x bits */
    mpz_init(primorial);
    mpz_primorial_ui(primorial, 8 * prime_bytes * 2 / 3);
    mpn_copyi(small_primes, mpz_limbs_read(primorial), (mp_size_t)mpz_size(primorial));
    mpz_clear(primorial);

    uint64_t stream = 0;
    for (size_t found = 0; found < 2;) {
        ksi_pir_stream((uint8_t *)candidate, prime_bytes, seed, stream++);
        candidate[0] |= 3;
        candidate[limbs - 1] |= TOP_TWO_BITS;
        int coprime = ksi_jacobi(small_primes, candidate, limbs) & 1;
        KSI_DECLASSIFY(&coprime, sizeof coprime); /* as above */
        if (coprime && passes_miller_rabin(candidate, limbs, seed, &stream)) {
            memcpy(primes + found++ * prime_bytes, candidate, prime_bytes);
        }
    }
    ksi_wipe(candidate, sizeof candidate);
}

ks_status ksi_factors_load(ksi_factors *factors, const uint8_t *primes, size_t size, int digits) {
    const mp_size_t limbs = (mp_size_t)(size / 2 / KSI_LIMB_BYTES);
    ksi_residue both, n, scratch;
    memcpy(both, primes, size);
    const mp_limb_t *p = both, *q = both + limbs;
    mp_limb_t flaws = (~(p[0] & q[0]) & 3) | (~(p[limbs - 1] & q[limbs - 1]) & TOP_TWO_BITS) |
                      (differ(p, q, limbs) ^ 1);
    KSI_DECLASSIFY(&flaws, sizeof flaws); /* zero for every valid key */
    if (!flaws) {
        ksi_residues_init(&factors->primes[0].ring, p, limbs, digits);
        ksi_residues_init(&factors->primes[1].ring, q, limbs, digits);
        mpn_sec_mul(n, p, limbs, q, limbs, scratch);
        KSI_DECLASSIFY(n, size); /* the public key */
        ksi_residues_init(&factors->ring, n, 2 * limbs, digits);
    }
    ksi_wipe(both, sizeof both);
    return flaws ? KS_ERR_BAD_KEY : KS_OK;
}

ks_status ksi_public_ring(ksi_residues *ring, const uint8_t *modulus, size_t size, int digits) {
    if (!(modulus[0] & 1) || !(modulus[size - 1] & 0x80)) {
        return KS_ERR_MALFORMED;
    }
    mp_limb_t n[KSI_MAX_LIMBS];
    memcpy(n, modulus, size);
    ksi_residues_init(ring, n, (mp_size_t)(size / KSI_LIMB_BYTES), digits);
    return KS_OK;
}

bool ksi_ciphertexts_valid(const ksi_residues *ring, const uint8_t *ciphertexts, size_t count) {
    const size_t size = (size_t)ring->width * KSI_LIMB_BYTES;
    const bool squared = ring->width > ring->limbs;
    ksi_residue bound, limbs;
    mpn_copyi(bound, ring->modulus, ring->limbs);
    if (squared) {
        mpn_sqr(bound, ring->modulus, ring->limbs);
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(limbs, ciphertexts + i * size, size);
        mpz_t ciphertext, n;
        const int symbol = mpz_jacobi(mpz_roinit_n(ciphertext, limbs, ring->width),
                                      mpz_roinit_n(n, ring->modulus, ring->limbs));
        if (mpn_cmp(limbs, bound, ring->width) >= 0 || symbol == 0 || (symbol < 0 && !squared)) {
            return false;
        }
    }
    return true;
}
