#include "peks/ternary.h"

#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "peks/loops.h"

#define BYTE_LIMIT 243 /* 3^KSI_TERNARY_DIGITS */
#define RUN_BYTES (KSI_TERNARY_RUN / KSI_TERNARY_DIGITS)

/* Writes each accepted byte once for each of its digits, and returns how many were accepted. */
static size_t spread_accepted(uint8_t *out, const uint8_t *bytes, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t accepted = ((size_t)bytes[i] + 256 - BYTE_LIMIT) >> 8 ^ 1;
        KSI_DECLASSIFY(&accepted, sizeof accepted); /* independent of the accepted values */
        ksi_store64(out + KSI_TERNARY_DIGITS * kept, bytes[i] * UINT64_C(0x0101010101010101));
        kept += accepted;
    }
    return kept;
}

void ksi_sample_ternary_after(ks_bytes *squeezed, ksi_shake *stream, int32_t *out, size_t count) {
    struct {
        uint8_t fresh[RUN_BYTES], spread[KSI_TERNARY_RUN + sizeof(uint64_t)];
    } work;
    for (size_t done = 0; done < count; done += KSI_TERNARY_RUN) {
        const size_t values = ksi_min(count - done, KSI_TERNARY_RUN);
        const size_t wanted = (values + KSI_TERNARY_DIGITS - 1) / KSI_TERNARY_DIGITS;
        for (size_t kept = 0; kept < wanted;) {
            if (!squeezed->size) {
                ksi_shake_squeeze(stream, work.fresh, wanted - kept);
                *squeezed = (ks_bytes){work.fresh, wanted - kept};
            }
            const size_t taken = ksi_min(wanted - kept, squeezed->size);
            kept += spread_accepted(work.spread + KSI_TERNARY_DIGITS * kept, squeezed->data, taken);
            squeezed->size -= taken;
            squeezed->data = squeezed->size ? squeezed->data + taken : NULL;
        }
        ksi_peks_best_loops()->digits(out + done, work.spread, values);
    }
    ksi_wipe(&work, sizeof work);
}

void ksi_sample_ternary(ksi_shake *stream, int32_t *out, size_t count) {
    ksi_sample_ternary_after(&(ks_bytes){0}, stream, out, count);
}
