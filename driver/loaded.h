/* A copy of a card's last LOAD, kept while the card holds it, so that it is not sent twice. */
#ifndef KSI_DRIVER_LOADED_H
#define KSI_DRIVER_LOADED_H

#include "driver/card.h"

typedef struct {
    uint32_t set;
    uint8_t *trapdoors; /* NULL if the card holds none, or there was no memory for the copy */
    size_t length;
} ksi_loaded;

ksi_loaded *ksi_card_loaded(ksi_card *card);

#endif
