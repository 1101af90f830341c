/* The machine's limits, for `keysieve bench` to time. Not part of the stable interface. */
#ifndef KSI_BENCH_LIMITS_BENCH_H
#define KSI_BENCH_LIMITS_BENCH_H

#include <keysieve/base.h>

/* Reads each byte of the whole 256-byte blocks once, with the widest loads, and returns a sum. */
uint32_t ks_bench_read(const uint8_t *data, size_t size);
/* The same with a prefetch of every line, which some processors prefer. */
uint32_t ks_bench_read_densely(const uint8_t *data, size_t size);

/* Runs independent multiply-adds of 16-bit lanes, from registers. Returns the number of products
 * summed. */
uint64_t ks_bench_multiply_add(uint64_t rounds);

/* The multiply-add instructions that a probe of length n is allowed, counted as such products. */
size_t ks_bench_probe_products(size_t n);

/* Runs `count` forward or inverse transforms of one polynomial. */
KS_CHECKED ks_status ks_bench_ntt(size_t n, uint32_t q, int inverse, size_t count);

/* Fills memory with bytes that look random, fast. */
void ks_bench_fill(uint8_t *data, size_t size);

#endif
