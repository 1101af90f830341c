#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <string.h>

#include "../support/check.h"

typedef struct fuzz_target {
    const char *name;
    /* Makes what `read` needs, and passes valid inputs to add_seed. */
    void (*prepare)(void);
    /* Whether the library accepted the input. */
    bool (*read)(const uint8_t *data, size_t size);
} fuzz_target;

extern const fuzz_target peks_key_target, peks_scan_target, bundle_scan_target, sketch_target,
    rlizard_target, ibe_target, ese_target, ggh_target, archive_key_target, memo_target,
    segment_target, frozen_segment_target, packed_segment_target, lists_target, pir_key_target,
    pir_query_target, pir_answer_target, paillier_target, hxt_index_target, hxt_message_target,
    device_target, dma_target, lines_target;

/* Room in which to make a seed. */
extern uint8_t scratch[1 << 16];

/* Checks that the target accepts it, and adds it to the corpus. */
void add_seed(const uint8_t *data, size_t size);
/* The same for a file, which it closes. */
void add_file_seed(int fd);

/* A new file in memory. */
int file_holding(const uint8_t *data, size_t size);

/* Makes the library draw the same random bytes again. */
void restart_randomness(void);

/* Takes up to `size` bytes from the front of an input. */
static inline ks_bytes take(ks_bytes *input, size_t size) {
    const ks_bytes front = {input->data, size < input->size ? size : input->size};
    *input = (ks_bytes){input->data + front.size, input->size - front.size};
    return front;
}

/* A little-endian number, padded with zeros at the end of the input. */
static inline uint32_t take_number(ks_bytes *input, size_t size) {
    const ks_bytes bytes = take(input, size);
    uint32_t number = 0;
    memcpy(&number, bytes.data, bytes.size);
    return number;
}

#endif
