/* Little-endian integers and bit packing. Time depends on lengths only. */
#ifndef KSI_CORE_BYTES_H
#define KSI_CORE_BYTES_H

#include <keysieve/base.h>
#include <stdbool.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "keysieve needs a little-endian host");

/* `size` is at most 8. */
static inline uint64_t ksi_load(const uint8_t *in, size_t size) {
    uint64_t value = 0;
    memcpy(&value, in, size);
    return value;
}

static inline void ksi_store(uint8_t *out, uint64_t value, size_t size) {
    memcpy(out, &value, size);
}

static inline uint16_t ksi_load16(const uint8_t *in) {
    return (uint16_t)ksi_load(in, 2);
}

static inline uint32_t ksi_load32(const uint8_t *in) {
    return (uint32_t)ksi_load(in, 4);
}

static inline uint64_t ksi_load64(const uint8_t *in) {
    return ksi_load(in, 8);
}

static inline void ksi_store16(uint8_t *out, uint16_t value) {
    ksi_store(out, value, 2);
}

static inline void ksi_store32(uint8_t *out, uint32_t value) {
    ksi_store(out, value, 4);
}

static inline void ksi_store64(uint8_t *out, uint64_t value) {
    ksi_store(out, value, 8);
}

/* A field of a generated layout, such as KSI_GET(header, KSI_FILES_HEADER_COUNT). */
#define KSI_GET(in, field) ksi_load((in) + field##_OFFSET, field##_BYTES)
#define KSI_PUT(out, field, value) ksi_store((out) + field##_OFFSET, (value), field##_BYTES)

static inline size_t ksi_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t ksi_packed_bytes(size_t count, unsigned bits) {
    return (count * bits + 7) / 8;
}

/* Whether a buffer is exactly `count` items of `item` bytes, without overflow. */
static inline bool ksi_holds(const void *buffer, size_t size, size_t count, size_t item) {
    size_t needed;
    return !__builtin_mul_overflow(count, item, &needed) && size == needed && (buffer || !size);
}

/* Whether each of `count` strings has data or is empty. */
bool ksi_strings_valid(const ks_bytes *strings, size_t count);

/* The low `bits` (1 to 32) of each value, value 0 first, least significant bit first. */
void ksi_pack(uint8_t *out, const uint32_t *values, size_t count, unsigned bits);
void ksi_unpack(uint32_t *values, const uint8_t *in, size_t count, unsigned bits);
/* As two's complement. */
void ksi_unpack_signed(int32_t *values, const uint8_t *in, size_t count, unsigned bits);

#endif
