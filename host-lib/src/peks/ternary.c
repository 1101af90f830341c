#include "peks/ternary.h"

#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"

#define DIGITS 5
#define BYTE_LIMIT 243 /* 3^DIGITS */
#define BATCH 128

static void squeeze_accepted(ksi_shake *stream, uint8_t *bytes, size_t count) {
    for (size_t kept = 0; kept < count;) {
        ksi_shake_squeeze(stream, bytes + kept, count - kept);
        for (size_t i = kept; i < count; i++) {
            const uint8_t byte = bytes[i];
            size_t accepted = ksi_ct_less(byte, BYTE_LIMIT) & 1;
            KSI_DECLASSIFY(&accepted, sizeof accepted); /* independent of the accepted values */
            bytes[kept] = byte;
            kept += accepted;
        }
    }
}

void ksi_sample_ternary(ksi_shake *stream, int32_t *out, size_t count) {
    uint8_t bytes[BATCH] = {0};
    int32_t values[BATCH * DIGITS];
    for (size_t done = 0; done < count; done += BATCH * DIGITS) {
        const size_t wanted = ksi_min(count - done, BATCH * DIGITS);
        const size_t byte_count = (wanted + DIGITS - 1) / DIGITS;
        squeeze_accepted(stream, bytes, byte_count);
        for (size_t i = 0; i < byte_count; i++) {
            uint32_t rest = bytes[i];
            for (size_t digit = 0; digit < DIGITS; digit++) {
                const uint32_t third = rest * 171 >> 9; /* rest / 3 below 512, with no divider */
                values[DIGITS * i + digit] = (int32_t)(rest - 3 * third) - 1;
                rest = third;
            }
        }
        memcpy(out + done, values, wanted * sizeof *out);
    }
    ksi_wipe(bytes, sizeof bytes);
    ksi_wipe(values, sizeof values);
}
