#include <sodium.h>
#include <stdlib.h>

#include "bench/limits_bench.h"
#include "bench/limits_kernels.h"
#include "core/bytes.h"
#include "core/cpu.h"
#include "core/memory.h"
#include "core/random.h"
#include "ring/ntt.h"

static uint32_t read_portably(const uint8_t *data, size_t size, bool densely) {
    (void)densely;
    uint32_t sum = 0;
    for (size_t i = 0; i < size / 256 * 256; i += sizeof sum) {
        sum += ksi_load32(data + i);
    }
    return sum;
}

uint32_t ks_bench_read(const uint8_t *data, size_t size) {
    return KSI_CPU_PICK(read_portably, ksi_bench_read_avx2, ksi_bench_read_avx512)(data, size,
                                                                                   false);
}

uint32_t ks_bench_read_densely(const uint8_t *data, size_t size) {
    return KSI_CPU_PICK(read_portably, ksi_bench_read_avx2, ksi_bench_read_avx512)(data, size,
                                                                                   true);
}

uint64_t ks_bench_multiply_add(uint64_t rounds) {
    (void)rounds; /* the portable code has no such instruction, and counts nothing */
    return KSI_CPU_PICK(0, ksi_bench_multiply_add_avx2(rounds),
                        ksi_bench_multiply_add_avx512(rounds));
}

size_t ks_bench_probe_products(size_t n) {
    /* A's low 16 bits take n. Its high 8 take as many again, or half that with AVX-512's bytes. */
    return ksi_cpu_level() == KSI_CPU_AVX512 ? n + n / 2 : 2 * n;
}

ks_status ks_bench_ntt(size_t n, uint32_t q, int inverse, size_t count) {
    const ksi_ntt *ntt = ksi_ntt_shared(n, q);
    if (!ntt) {
        return KS_ERR_ARGUMENT;
    }
    uint32_t *a = ksi_allocate(n, sizeof *a); /* zeros will do: the transform is constant-time */
    if (!a) {
        return KS_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        (inverse ? ksi_ntt_inverse : ksi_ntt_forward)(ntt, a);
    }
    free(a);
    return KS_OK;
}

void ks_bench_fill(uint8_t *data, size_t size) {
    uint8_t seed[randombytes_SEEDBYTES] = {0};
    const size_t piece = 1 << 24;
    if (ksi_sodium_start() == KS_OK) {
        for (size_t done = 0; done < size; done += piece) {
            ksi_store64(seed, done);
            randombytes_buf_deterministic(data + done, ksi_min(piece, size - done), seed);
        }
    }
}
