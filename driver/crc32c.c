/* Payloads can hold keys, so there are no tables here: time depends on the length alone. */
#include "driver/crc32c.h"

#include "core/bytes.h"
#include "spec/protocol.h"

static uint32_t absorb_portable(uint32_t state, const uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        state ^= bytes[i];
        for (int bit = 0; bit < 8; bit++) {
            state = state >> 1 ^ (KSI_PROTOCOL_CRC_POLYNOMIAL & -(state & 1));
        }
    }
    return state;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t absorb_words(uint32_t state, const uint8_t *bytes,
                                                               size_t words) {
    for (size_t i = 0; i < words; i++) {
        state = (uint32_t)__builtin_ia32_crc32di(state, ksi_load64(bytes + 8 * i));
    }
    return state;
}
#endif

uint32_t ksi_crc32c(uint32_t crc, const uint8_t *bytes, size_t length) {
    uint32_t state = ~crc;
#ifdef __x86_64__
    if (length >= 8 && __builtin_cpu_supports("sse4.2")) {
        state = absorb_words(state, bytes, length / 8);
        bytes += length - length % 8;
        length %= 8;
    }
#endif
    return ~absorb_portable(state, bytes, length);
}
