#include "rlizard/kernels.h"

#include "core/bytes.h"
#include "core/cpu.h"
#include "core/ct.h"
#include "core/memory.h"

static void separate(uint16_t *positions, size_t weight, size_t n) {
    for (size_t i = 1; i < weight; i++) {
        uint32_t taken = 0;
        for (size_t earlier = 0; earlier < i; earlier++) {
            taken |= (uint32_t)(positions[earlier] ^ positions[i]) - 1;
        }
        taken = ksi_ct_barrier(0 - (taken >> 31));
        positions[i] = (uint16_t)ksi_ct_select(taken, (uint32_t)(n - weight + i), positions[i]);
    }
}

/* Every term visits every word of 32 two-bit coefficients. */
static void scatter(int16_t *dense, size_t n, const uint16_t *terms, size_t weight) {
    for (uint32_t word = 0; word < n / 32; word++) {
        uint64_t pairs = 0;
        for (size_t i = 0; i < weight; i++) {
            const uint32_t position = terms[i] & (KSI_RLIZARD_TERM_NEGATIVE - 1);
            const uint32_t value = 1 | (uint32_t)(terms[i] & KSI_RLIZARD_TERM_NEGATIVE) >> 14;
            pairs |= (uint64_t)(value & ksi_ct_equal(position / 32, word)) << 2 * (position % 32);
        }
        for (unsigned i = 0; i < 32; i++, pairs >>= 2) {
            *dense++ = (int16_t)((int)(pairs & 1) - (int)(pairs & 2));
        }
    }
}

static void pack(uint8_t *out, const uint16_t *values, size_t count, unsigned bits) {
    uint32_t wide[KSI_RLIZARD_MAX_N];
    for (size_t i = 0; i < count; i++) {
        wide[i] = values[i];
    }
    ksi_pack(out, wide, count, bits);
    ksi_wipe(wide, count * sizeof *wide);
}

static void unpack(uint16_t *values, const uint8_t *in, size_t count, unsigned bits) {
    uint32_t wide[KSI_RLIZARD_MAX_N];
    ksi_unpack(wide, in, count, bits);
    for (size_t i = 0; i < count; i++) {
        values[i] = (uint16_t)wide[i];
    }
    ksi_wipe(wide, count * sizeof *wide);
}

const ksi_rlizard_kernels *ksi_rlizard_kernels_here(void) {
    static const ksi_rlizard_kernels portable = {separate, scatter, pack, unpack};
    return KSI_CPU_PICK2(&portable, ksi_rlizard_kernels_avx2());
}
