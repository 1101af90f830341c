/* The cards that are plugged into this machine. */
#ifndef KEYSIEVE_CARDS_H
#define KEYSIEVE_CARDS_H

#include <keysieve/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ks_card_info {
    char name[64];     /* for ks_device_open, such as "pcie:0000:03:00.0" */
    char board[32];    /* such as "u50" */
    ks_status status;  /* KS_OK if nothing is seen to be missing, else what opening it would give */
    char problem[512]; /* what is missing and how to supply it; empty with KS_OK */
} ks_card_info;

/* Describes the first `capacity` cards, in order of name, and sets `*count` to how many there are.
 * It opens none, so it neither disturbs a card that is in use nor sees that it is. */
KS_CHECKED ks_status ks_cards_find(ks_card_info *cards, size_t capacity, size_t *count);

#ifdef __cplusplus
}
#endif
#endif
