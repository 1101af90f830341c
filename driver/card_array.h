/* Cards that share one search. */
#ifndef KSI_DRIVER_CARD_ARRAY_H
#define KSI_DRIVER_CARD_ARRAY_H

#include "driver/card.h"

#define KSI_MAX_CARDS 16

typedef struct ksi_card_array {
    ksi_card *cards[KSI_MAX_CARDS];
    size_t count;
} ksi_card_array;

/* `names` is links of one kind, separated by commas, which must all open. "pcie" alone is every
 * PCIe card that can be opened, and fails as the first did if none can. A failure leaves it empty.
 */
KS_CHECKED ks_status ksi_card_array_open(ksi_card_array *array, const char *names);
void ksi_card_array_close(ksi_card_array *array);

#endif
