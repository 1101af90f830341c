#include "driver/card_array.h"

#include <string.h>

#include "core/bytes.h"
#include "driver/discovery.h"

static ks_status add(ksi_card_array *array, const char *name) {
    if (array->count == KSI_MAX_CARDS) {
        return KS_ERR_LIMIT;
    }
    ks_status status = ksi_card_open(&array->cards[array->count], name);
    array->count += status == KS_OK;
    return status;
}

static ks_status add_every_pcie_card(ksi_card_array *array) {
    ks_card_info found[KSI_MAX_CARDS];
    ksi_card_list list = {.cards = found, .capacity = KSI_MAX_CARDS};
    ks_status first = ksi_pcie_find(&list, "");
    for (size_t i = 0; i < ksi_min(list.count, list.capacity); i++) {
        ks_status status = add(array, found[i].name);
        first = i == 0 ? status : first;
    }
    if (array->count) {
        return KS_OK;
    }
    return first == KS_OK ? KS_ERR_DEVICE_ABSENT : first;
}

static ks_status add_listed(ksi_card_array *array, const char *names) {
    const size_t kind_length = strcspn(names, ":,");
    for (const char *next = names;; next++) {
        char name[sizeof((ks_card_info){0}.name)] = "";
        size_t length = strcspn(next, ",");
        if (length >= sizeof name || strcspn(next, ":,") != kind_length ||
            memcmp(next, names, kind_length) != 0) {
            return KS_ERR_DEVICE_NAME;
        }
        ks_status status = add(array, memcpy(name, next, length));
        next += length;
        if (status != KS_OK || !*next) {
            return status;
        }
    }
}

ks_status ksi_card_array_open(ksi_card_array *array, const char *names) {
    *array = (ksi_card_array){0};
    ks_status status =
        strcmp(names, "pcie") == 0 ? add_every_pcie_card(array) : add_listed(array, names);
    if (status != KS_OK) {
        ksi_card_array_close(array);
    }
    return status;
}

void ksi_card_array_close(ksi_card_array *array) {
    while (array->count) {
        ksi_card_close(array->cards[--array->count]);
    }
}
