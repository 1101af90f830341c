/* Each link looks for its own cards, without opening any. */
#ifndef KSI_DRIVER_DISCOVERY_H
#define KSI_DRIVER_DISCOVERY_H

#include <keysieve/cards.h>

typedef struct ksi_card_list {
    ks_card_info *cards;
    size_t capacity;
    size_t count; /* of the cards found, which may be more than `capacity` */
} ksi_card_list;

/* Add cards in order of name. */
void ksi_card_list_add(ksi_card_list *list, const ks_card_info *card);

/* `root` goes before /sys and /dev: "" for this machine. */
KS_CHECKED ks_status ksi_pcie_find(ksi_card_list *list, const char *root);
KS_CHECKED ks_status ksi_usb_find(ksi_card_list *list);

#endif
