/* Constant-time arithmetic modulo an odd q between 2^8 and 2^28. */
#ifndef KSI_RING_MODULAR_H
#define KSI_RING_MODULAR_H

#include <stdint.h>

typedef struct ksi_modulus {
    uint32_t q;
    uint32_t shift;      /* bit length of q, less 2 */
    uint32_t reciprocal; /* floor(2^(shift + 32) / q), below 2^31 */
} ksi_modulus;

static inline ksi_modulus ksi_modulus_of(uint32_t q) {
    const uint32_t shift = 30 - (uint32_t)__builtin_clz(q);
    return (ksi_modulus){q, shift, (uint32_t)((UINT64_C(1) << (shift + 32)) / q)};
}

/* From [-q, q) to [0, q). */
static inline uint32_t ksi_mod_lift(int32_t x, uint32_t q) {
    return (uint32_t)x + (q & (uint32_t)(x >> 31));
}

/* From [0, 2q) to [0, q). */
static inline uint32_t ksi_mod_fold(uint32_t x, uint32_t q) {
    return ksi_mod_lift((int32_t)(x - q), q);
}

/* From [0, q) to (-q/2, q/2). */
static inline int32_t ksi_mod_centre(uint32_t x, uint32_t q) {
    return (int32_t)(x - (q & (uint32_t)((int32_t)(q / 2 - x) >> 31)));
}

/* Barrett's estimate of x / q, for x below 4^(bit length of q): exact, or one too small. */
static inline uint32_t ksi_mod_estimate(uint64_t x, ksi_modulus m) {
    return (uint32_t)((uint64_t)(uint32_t)(x >> m.shift) * m.reciprocal >> 32);
}

/* floor(x / q), for the same x. */
static inline uint32_t ksi_mod_divide(uint64_t x, ksi_modulus m) {
    const uint32_t estimate = ksi_mod_estimate(x, m);
    return estimate + ((m.q - 1 - ((uint32_t)x - estimate * m.q)) >> 31);
}

/* a and b in [0, q). */
static inline uint32_t ksi_mod_multiply(uint32_t a, uint32_t b, ksi_modulus m) {
    const uint64_t product = (uint64_t)a * b;
    return ksi_mod_fold((uint32_t)product - ksi_mod_estimate(product, m) * m.q, m.q);
}

/* The exponent is public. */
static inline uint32_t ksi_mod_power(uint32_t base, uint32_t exponent, ksi_modulus m) {
    uint32_t result = 1;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1) {
            result = ksi_mod_multiply(result, base, m);
        }
        base = ksi_mod_multiply(base, base, m);
    }
    return result;
}

#endif
