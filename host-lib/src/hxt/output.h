/* Writing the sections of an index, in order, with a checksum for each page. */
#ifndef KSI_HXT_OUTPUT_H
#define KSI_HXT_OUTPUT_H

#include "hxt/layout.h"

/* A growing array of bytes. No copy is left behind unwiped. */
typedef struct ksi_pile {
    uint8_t *data;
    size_t size, capacity;
} ksi_pile;

/* Adds `size` zero bytes and returns them, or NULL. */
void *ksi_pile_extend(ksi_pile *pile, size_t size);
void ksi_pile_free(ksi_pile *pile);

typedef struct ksi_hxt_output {
    int descriptor;
    uint64_t size; /* taken so far */
    ksi_pile checksums;
    size_t waiting;
    uint8_t pages[256 * KSI_HXT_PAGE_BYTES];
} ksi_hxt_output;

KS_CHECKED ks_status ksi_hxt_output_write(ksi_hxt_output *output, const void *data, size_t size);

/* Writes the last page, the checksums and then the head, without which the file is no index. */
KS_CHECKED ks_status ksi_hxt_output_finish(ksi_hxt_output *output, const uint8_t *head);

#endif
