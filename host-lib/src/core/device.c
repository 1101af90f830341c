#include "core/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/cpu.h"
#include "core/parallel.h"
#include "driver/card.h"
#include "peks/params.h"

struct ks_device {
    unsigned threads;
    ksi_card *card;
    pthread_mutex_t lock; /* of other_cores */
    ksi_card *other_cores[KSI_PROTOCOL_SET_IDS];
};

ks_status ks_device_open(ks_device **device, const char *name, unsigned threads) {
    if (!device || !name) {
        return KS_ERR_ARGUMENT;
    }
    *device = NULL;
    if (threads > KS_MAX_THREADS) {
        return KS_ERR_LIMIT;
    }
    ks_status status = ksi_cpu_check();
    if (status != KS_OK) {
        return status;
    }
    ks_device *opened = malloc(sizeof *opened);
    if (!opened) {
        return KS_ERR_MEMORY;
    }
    *opened = (ks_device){.threads = threads ? threads : ksi_processor_count(),
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    if (strcmp(name, "cpu") != 0 && strcmp(name, "auto") != 0) {
        status = ksi_card_open(&opened->card, name);
    }
    if (status != KS_OK) {
        ks_device_close(opened);
        return status;
    }
    *device = opened;
    return KS_OK;
}

void ks_device_close(ks_device *device) {
    if (!device) {
        return;
    }
    ksi_card_close(device->card);
    for (size_t set = 0; set < KSI_PROTOCOL_SET_IDS; set++) {
        ksi_card_close(device->other_cores[set]);
    }
    pthread_mutex_destroy(&device->lock);
    free(device);
}

const char *ks_device_name(const ks_device *device) {
    return ksi_device_card(device) ? ksi_card_link_kind(device->card) : "cpu";
}

unsigned ks_device_threads(const ks_device *device) {
    return device ? device->threads : 1;
}

ksi_card *ksi_device_card(const ks_device *device) {
    return device ? device->card : NULL;
}

ks_status ksi_device_card_for(ks_device *device, ks_peks_set set, ksi_card **card) {
    *card = ksi_device_card(device);
    if (!*card || ksi_card_identity_of(*card)->trapdoor_capacity[set]) {
        return KS_OK;
    }
    if (strcmp(ks_device_name(device), "sim") != 0) {
        return KS_ERR_DEVICE_UNSUPPORTED;
    }
    char name[32];
    (void)snprintf(name, sizeof name, "sim:%s", ksi_peks_params_of(set)->name);
    pthread_mutex_lock(&device->lock);
    ksi_card **core = &device->other_cores[set];
    const ks_status status = *core ? KS_OK : ksi_card_open(core, name);
    *card = *core;
    pthread_mutex_unlock(&device->lock);
    return status;
}
