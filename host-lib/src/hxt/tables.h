/* From (word, record) pairs to the T-set and the Bloom filters, in memory. */
#ifndef KSI_HXT_TABLES_H
#define KSI_HXT_TABLES_H

#include "hxt/secrets.h"

typedef struct ksi_hxt_pair {
    ksi_hxt_hash word;
    uint32_t record;
    uint32_t place; /* in the word's list */
} ksi_hxt_pair;

/* Random bytes, by AES in counter mode. */
typedef struct ksi_hxt_coins {
    ksi_aes key;
    uint64_t counter;
} ksi_hxt_coins;

/* `size` is a whole number of blocks. */
void ksi_hxt_coins_fill(ksi_hxt_coins *coins, uint8_t *out, size_t size);

typedef struct ksi_hxt_tables {
    ksi_hxt_layout layout;
    ksi_hxt_secrets secrets;
    ksi_hxt_coins coins;
    ksi_hxt_pair *pairs; /* borrowed */
    uint64_t encrypted;  /* how many of them */
    uint8_t *slots;      /* of each pair in its bucket */
    uint8_t *tset, *hxt_filter, *oxt_filter;
} ksi_hxt_tables;

/* Sorts the pairs into lists, drops repeats, shuffles each list, completes the layout, and gives
 * each pair a slot. A bucket overflows beyond `capacity`, which only tests set below the slots. */
KS_CHECKED ks_status ksi_hxt_tables_arrange(ksi_hxt_tables *tables, ksi_hxt_pair *pairs,
                                            size_t count, unsigned capacity);

/* Encrypts the next pairs: a fraction of a second's work. */
KS_CHECKED ks_status ksi_hxt_tables_advance(ksi_hxt_tables *tables, ks_device *device);

void ksi_hxt_tables_free(ksi_hxt_tables *tables);

/* Lowers a builder's `capacity`, so that tests see the T-set begin again. */
void ksi_hxt_builder_crowd(ks_hxt_builder *builder, unsigned capacity);

#endif
