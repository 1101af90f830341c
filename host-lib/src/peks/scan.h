#ifndef KSI_PEKS_SCAN_H
#define KSI_PEKS_SCAN_H

#include <keysieve/peks.h>

/* Sees each ciphertext once, while it is in cache and before its matches are delivered: `count` of
 * them, from number `first` of range number `range`. Called on any thread, in any order. */
typedef void (*ksi_peks_observer)(void *context, size_t range, uint64_t first,
                                  const uint8_t *ciphertexts, size_t count);

/* The arguments of ks_peks_test, and an observer, which may be NULL and shares the context. */
typedef struct ksi_peks_scan_request {
    ks_device *device;
    ks_peks_set set;
    const uint8_t *trapdoors;
    size_t trapdoors_size;
    const ks_peks_range *ranges;
    size_t range_count;
    unsigned flags;
    ks_peks_sink sink;
    ksi_peks_observer observe;
    void *context;
} ksi_peks_scan_request;

KS_CHECKED ks_status ksi_peks_scan(const ksi_peks_scan_request *request, ks_peks_stats *stats);

#endif
