/* Constant-time building blocks. A mask is all ones for true and zero for false. */
#ifndef KSI_CORE_CT_H
#define KSI_CORE_CT_H

#include <stddef.h>
#include <stdint.h>

/* Marks a value that derives from a secret but may be public; the comment beside it says why.
 * Under Valgrind, where secrets are marked undefined, it becomes defined. */
#ifdef KSI_VALGRIND
#include <valgrind/memcheck.h>
#define KSI_DECLASSIFY(pointer, size) ((void)VALGRIND_MAKE_MEM_DEFINED(pointer, size))
#else
#define KSI_DECLASSIFY(pointer, size) ((void)(pointer), (void)(size))
#endif

/* Hides a value from the optimiser, so that it cannot turn a mask back into a branch. */
static inline uint32_t ksi_ct_barrier(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

static inline uint64_t ksi_ct_barrier64(uint64_t value) {
    __asm__("" : "+r"(value));
    return value;
}

static inline uint32_t ksi_ct_less(uint32_t a, uint32_t b) {
    return ksi_ct_barrier((uint32_t)(((uint64_t)a - b) >> 32));
}

static inline uint32_t ksi_ct_equal(uint32_t a, uint32_t b) {
    return ksi_ct_less(a ^ b, 1);
}

static inline uint32_t ksi_ct_select(uint32_t mask, uint32_t if_set, uint32_t if_clear) {
    return if_clear ^ (mask & (if_set ^ if_clear));
}

/* The mask of whether two strings differ. */
static inline uint32_t ksi_ct_differ(const uint8_t *a, const uint8_t *b, size_t size) {
    uint8_t seen = 0;
    for (size_t i = 0; i < size; i++) {
        seen |= a[i] ^ b[i];
    }
    return ~ksi_ct_equal(ksi_ct_barrier(seen), 0);
}

typedef struct ksi_ct_division {
    uint64_t quotient, remainder;
} ksi_ct_division;

/* A bit at a time: a divide instruction's time depends on x, and clang branches on its size. The
 * divisor is from 1 to 2^62. */
static inline ksi_ct_division ksi_ct_divide(uint64_t x, uint64_t divisor) {
    ksi_ct_division result = {0, 0};
    for (int bit = 63; bit >= 0; bit--) {
        result.remainder = result.remainder << 1 | (x >> bit & 1);
        const uint64_t fits = ksi_ct_barrier64(((result.remainder - divisor) >> 63) - 1);
        result.remainder -= divisor & fits;
        result.quotient = result.quotient << 1 | (fits & 1);
    }
    return result;
}

/* Copies `in` over `out` if the mask is set. */
static inline void ksi_ct_copy(uint32_t mask, uint8_t *out, const uint8_t *in, size_t size) {
    mask = ksi_ct_barrier(mask);
    for (size_t i = 0; i < size; i++) {
        out[i] = (uint8_t)ksi_ct_select(mask, in[i], out[i]);
    }
}

#endif
