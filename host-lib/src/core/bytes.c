#include "core/bytes_kernels.h"
#include "core/cpu.h"

bool ksi_strings_valid(const ks_bytes *strings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!strings || (!strings[i].data && strings[i].size)) {
            return false;
        }
    }
    return true;
}

void ksi_pack(uint8_t *out, const uint32_t *values, size_t count, unsigned bits) {
    const uint64_t mask = (UINT64_C(1) << bits) - 1;
    const size_t done = KSI_CPU_PICK2(0, ksi_pack_avx2(out, values, count, bits));
    out += done / 8 * bits;
    uint64_t pending = 0;
    unsigned filled = 0; /* below 32 between values */
    for (size_t i = done; i < count; i++) {
        pending |= (values[i] & mask) << filled;
        filled += bits;
        if (filled >= 32) {
            ksi_store32(out, (uint32_t)pending);
            out += 4;
            pending >>= 32;
            filled -= 32;
        }
    }
    ksi_store(out, pending, (filled + 7) / 8);
}

void ksi_unpack(uint32_t *values, const uint8_t *in, size_t count, unsigned bits) {
    const uint64_t mask = (UINT64_C(1) << bits) - 1;
    const size_t size = ksi_packed_bytes(count, bits);
    const size_t whole = size < 8 ? 0 : (size - 8) * 8 / bits; /* an 8-byte load stays inside */
    size_t i = KSI_CPU_PICK2(0, ksi_unpack_avx2(values, in, count, bits));
    for (; i < whole; i++) {
        values[i] = (uint32_t)((ksi_load64(in + i * bits / 8) >> (i * bits % 8)) & mask);
    }
    for (; i < count; i++) {
        const size_t at = i * bits / 8;
        values[i] = (uint32_t)((ksi_load(in + at, ksi_min(8, size - at)) >> (i * bits % 8)) & mask);
    }
}

void ksi_unpack_signed(int32_t *values, const uint8_t *in, size_t count, unsigned bits) {
    const uint32_t sign = UINT32_C(1) << (bits - 1);
    ksi_unpack((uint32_t *)values, in, count, bits);
    for (size_t i = 0; i < count; i++) {
        values[i] = (int32_t)(((uint32_t)values[i] ^ sign) - sign);
    }
}
