#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "core/memory.h"
#include "ring/ntt.h"

/* A vector load may start at the last twiddle. */
#define TABLE_SLACK 16

static uint32_t least_factor(uint32_t x) {
    for (uint32_t p = 2; p * p <= x; p++) {
        if (x % p == 0) {
            return p;
        }
    }
    return x;
}

static bool is_primitive_root(uint32_t g, ksi_modulus m) {
    for (uint32_t rest = m.q - 1; rest > 1;) {
        const uint32_t p = least_factor(rest);
        if (ksi_mod_power(g, (m.q - 1) / p, m) == 1) {
            return false;
        }
        while (rest % p == 0) {
            rest /= p;
        }
    }
    return true;
}

static void set_twiddle(ksi_twiddles table, size_t i, uint32_t factor, uint32_t q) {
    table.factor[i] = factor;
    table.quotient[i] = (uint32_t)(((uint64_t)factor << 32) / q);
}

/* Entry half + i is entry i times root^(n / 2 half), which is bit-reversed order. */
static void fill(ksi_twiddles table, size_t n, uint32_t root, ksi_modulus m) {
    set_twiddle(table, 0, 1, m.q);
    for (size_t half = 1; half < n; half *= 2) {
        const uint32_t step = ksi_mod_power(root, (uint32_t)(n / (2 * half)), m);
        for (size_t i = 0; i < half; i++) {
            set_twiddle(table, half + i, ksi_mod_multiply(table.factor[i], step, m), m.q);
        }
    }
}

ks_status ksi_ntt_new(ksi_ntt **ntt, size_t n, uint32_t q) {
    *ntt = NULL;
    if (n < KSI_NTT_MIN_N || n > KSI_NTT_MAX_N || (n & (n - 1)) || q >> 8 == 0 || q >> 28 ||
        q % (2 * n) != 1 || least_factor(q) != q) {
        return KS_ERR_ARGUMENT;
    }
    const size_t stride = n + TABLE_SLACK;
    ksi_ntt *made = malloc(sizeof *made);
    uint32_t *tables = ksi_allocate(4 * stride, sizeof *tables);
    if (!made || !tables) {
        free(made);
        free(tables);
        return KS_ERR_MEMORY;
    }

    const ksi_modulus m = ksi_modulus_of(q);
    uint32_t g = 2;
    while (!is_primitive_root(g, m)) {
        g++;
    }
    *made = (ksi_ntt){
        .n = n,
        .modulus = m,
        .psi = ksi_mod_power(g, (q - 1) / (uint32_t)(2 * n), m),
        .forward = {tables, tables + stride},
        .inverse = {tables + 2 * stride, tables + 3 * stride},
    };
    fill(made->forward, n, made->psi, m);
    fill(made->inverse, n, ksi_mod_power(made->psi, q - 2, m), m);
    const uint32_t scale = q - (q - 1) / (uint32_t)n; /* 1/n */
    set_twiddle(made->inverse, 0, scale, q);
    set_twiddle(made->inverse, 1, ksi_mod_multiply(made->inverse.factor[1], scale, m), q);
    *ntt = made;
    return KS_OK;
}

void ksi_ntt_free(ksi_ntt *ntt) {
    if (ntt) {
        free(ntt->forward.factor);
        free(ntt);
    }
}

typedef struct shared_ring {
    ksi_ntt *ntt;
    struct shared_ring *next;
} shared_ring;

const ksi_ntt *ksi_ntt_shared(size_t n, uint32_t q) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static shared_ring *rings;

    pthread_mutex_lock(&lock);
    shared_ring *ring = rings;
    while (ring && (ring->ntt->n != n || ring->ntt->modulus.q != q)) {
        ring = ring->next;
    }
    if (!ring) {
        ring = malloc(sizeof *ring);
        if (ring && ksi_ntt_new(&ring->ntt, n, q) == KS_OK) {
            ring->next = rings;
            rings = ring;
        } else {
            free(ring);
            ring = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return ring ? ring->ntt : NULL;
}
