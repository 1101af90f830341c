/* Constant-time arithmetic modulo m or m^2, on GMP's limb functions. m may be secret.
 *
 * A residue x is held in Montgomery's form x R, where R = 2^(64 limbs). Modulo m^2 it has two
 * digits in base m, low + high m. The product of the high digits then vanishes and each digit is
 * reduced modulo m alone: 3.5 half-size products for a square, where one long number takes 6. */
#ifndef KSI_PIR_RESIDUE_H
#define KSI_PIR_RESIDUE_H

#include <gmp.h>
#include <keysieve/base.h>

#include "spec/pir.h"

_Static_assert(GMP_NUMB_BITS == 64, "keysieve needs GMP with 64-bit limbs");

enum {
    KSI_LIMB_BYTES = sizeof(mp_limb_t),
    KSI_MAX_LIMBS = KSI_PIR_SCHEMES_MAX_MODULUS_BITS / GMP_NUMB_BITS,
    KSI_WINDOW_BITS = 5,
    KSI_WINDOW_ENTRIES = 1 << KSI_WINDOW_BITS,
};

/* Room for any residue or ciphertext. A ring uses the first `width` limbs, low digit first. */
typedef mp_limb_t ksi_residue[2 * KSI_MAX_LIMBS];

typedef struct ksi_residues {
    mp_size_t limbs; /* of m */
    mp_size_t width; /* of a residue: `limbs` modulo m, and twice that modulo m^2 */
    mp_limb_t modulus[KSI_MAX_LIMBS];
    mp_limb_t inverse; /* -1 / m modulo 2^64 */
    ksi_residue one, radix;
} ksi_residues;

/* The residues modulo m^digits, for 1 or 2 digits. m is odd and has its top bit set. */
void ksi_residues_init(ksi_residues *ring, const mp_limb_t *m, mp_size_t limbs, int digits);

/* Any output may be one of the inputs. */
void ksi_residue_add(const ksi_residues *ring, mp_limb_t *out, const mp_limb_t *x,
                     const mp_limb_t *y);
void ksi_residue_multiply(const ksi_residues *ring, mp_limb_t *out, const mp_limb_t *x,
                          const mp_limb_t *y);

/* From a little-endian integer of any size. */
void ksi_residue_import(const ksi_residues *ring, mp_limb_t *out, const void *integer, size_t size);

/* Leaves Montgomery's form, for plain digits; and joins those into an integer of `width` limbs. */
void ksi_residue_digits(const ksi_residues *ring, mp_limb_t *out, const mp_limb_t *x);
void ksi_residue_join(const ksi_residues *ring, void *integer, const mp_limb_t *digits);

/* The product of bases[i]^exponents[i] (Straus's method). Each exponent is `size` little-endian
 * bytes. `tables` has room for count * KSI_WINDOW_ENTRIES residues. */
void ksi_residue_powers(const ksi_residues *ring, mp_limb_t *out, ksi_residue *bases,
                        const uint8_t *exponents, size_t size, size_t count, mp_limb_t *tables);
void ksi_residue_power(const ksi_residues *ring, mp_limb_t *out, const mp_limb_t *base,
                       const void *exponent, size_t size);

/* The Jacobi symbol (x | odd): 1 or -1, or 0 if they share a factor. */
int ksi_jacobi(const mp_limb_t *x, const mp_limb_t *odd, mp_size_t limbs);

#endif
