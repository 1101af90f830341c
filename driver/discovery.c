#include "driver/discovery.h"

void ksi_card_list_add(ksi_card_list *list, const ks_card_info *card) {
    if (list->count < list->capacity) {
        list->cards[list->count] = *card;
    }
    list->count++;
}

ks_status ks_cards_find(ks_card_info *cards, size_t capacity, size_t *count) {
    if (!count || (capacity && !cards)) {
        return KS_ERR_ARGUMENT;
    }
    ksi_card_list list = {.cards = cards, .capacity = capacity};
    ks_status status = ksi_pcie_find(&list, "");
    if (status == KS_OK) {
        status = ksi_usb_find(&list);
    }
    *count = status == KS_OK ? list.count : 0;
    return status;
}
