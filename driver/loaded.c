#include "driver/loaded.h"

#include <stdlib.h>
#include <string.h>

#include "core/ct.h"
#include "core/memory.h"

void ksi_card_forget_trapdoors(ksi_card *card) {
    ksi_loaded *loaded = ksi_card_loaded(card);
    ksi_wipe_and_free(loaded->trapdoors, loaded->length);
    *loaded = (ksi_loaded){0};
}

ks_status ksi_card_load(ksi_card *card, uint32_t set, const uint8_t *trapdoors, size_t length) {
    ksi_loaded *loaded = ksi_card_loaded(card);
    if (loaded->trapdoors && loaded->set == set && loaded->length == length &&
        !ksi_ct_differ(loaded->trapdoors, trapdoors, length)) {
        return KS_OK;
    }
    ksi_card_forget_trapdoors(card);
    const ksi_card_command load = {KSI_PROTOCOL_OPCODE_LOAD, set, trapdoors, length};
    const ks_status status = ksi_card_call(card, &load, NULL, 0);
    uint8_t *copy = status == KS_OK && length ? malloc(length) : NULL;
    if (copy) {
        *loaded = (ksi_loaded){set, memcpy(copy, trapdoors, length), length};
    }
    return status;
}
