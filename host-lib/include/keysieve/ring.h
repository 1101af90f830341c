/* The card's engines, for your own schemes: batches of transforms, products and hashes.
 *
 * Each call gives the same values on every device, in time that depends on lengths alone. Lengths
 * count array elements. Polynomials lie end to end, and `out` may be one of the inputs. If a card
 * fails, some of `out` may have been written. */
#ifndef KEYSIEVE_RING_H
#define KEYSIEVE_RING_H

#include <keysieve/device.h>
#include <keysieve/spec/peks.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Z_q[x] / (x^N + 1), with the N and q of a PEKS set. Coefficients must be in [0, q). ---- */

/* 0 for an unknown set. */
size_t ks_ring_degree(ks_peks_set ring);
uint32_t ks_ring_modulus(ks_peks_set ring);

/* out[i] = a(psi^(2 brv(i) + 1)), where brv reverses log2(N) bits and docs/peks.md lists psi. */
KS_CHECKED ks_status ks_ring_forward(ks_device *device, ks_peks_set ring, uint32_t *out,
                                     const uint32_t *a, size_t length);
KS_CHECKED ks_status ks_ring_inverse(ks_device *device, ks_peks_set ring, uint32_t *out,
                                     const uint32_t *a, size_t length);

/* The product of each pair of polynomials. */
KS_CHECKED ks_status ks_ring_convolve(ks_device *device, ks_peks_set ring, uint32_t *out,
                                      const uint32_t *a, const uint32_t *b, size_t length);

#define KS_RING_MAX_PRODUCTS 65535

/* Adds products, coefficient by coefficient, as transforms are multiplied. Each sum takes the next
 * factors_length / sums_length polynomials of a and b. */
KS_CHECKED ks_status ks_ring_multiply_add(ks_device *device, ks_peks_set ring, uint32_t *sums,
                                          size_t sums_length, const uint32_t *a, const uint32_t *b,
                                          size_t factors_length);

/* ---- Z[x] / (x^n + 1, 2^bits), for a power of two n from 64 to 2048 and 1 to 12 bits ---- */

#define KS_RING_MAX_WEIGHT 512
#define KS_RING_NEGATIVE 0x8000

/* Multiplies each dense polynomial by its equal share of the terms: 1 to KS_RING_MAX_WEIGHT. A term
 * is a position below n, plus KS_RING_NEGATIVE for -1. */
KS_CHECKED ks_status ks_ring_ternary_multiply(ks_device *device, size_t n, unsigned bits,
                                              uint16_t *out, const uint16_t *dense, size_t length,
                                              const uint16_t *terms, size_t terms_length);

/* ---- SHAKE ---- */

#define KS_SHAKE_MAX_MESSAGE 0x40000000
#define KS_SHAKE_MAX_OUTPUT 65536

/* `strength` is 128 or 256. Each message gets out_size / count bytes of `out`. */
KS_CHECKED ks_status ks_shake(ks_device *device, unsigned strength, const ks_bytes *messages,
                              size_t count, uint8_t *out, size_t out_size);

#ifdef __cplusplus
}
#endif
#endif
