#include "core/device.h"

#include <stdlib.h>
#include <string.h>

#include "core/cpu.h"
#include "core/parallel.h"

struct ks_device {
    const char *name;
    unsigned threads;
    struct ksi_card *card;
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
    if (strcmp(name, "cpu") != 0 && strcmp(name, "auto") != 0) {
        return KS_ERR_DEVICE_NAME;
    }
    ks_device *opened = malloc(sizeof *opened);
    if (!opened) {
        return KS_ERR_MEMORY;
    }
    *opened = (ks_device){.name = "cpu", .threads = threads ? threads : ksi_processor_count()};
    *device = opened;
    return KS_OK;
}

void ks_device_close(ks_device *device) {
    free(device);
}

const char *ks_device_name(const ks_device *device) {
    return device ? device->name : "cpu";
}

unsigned ks_device_threads(const ks_device *device) {
    return device ? device->threads : 1;
}

struct ksi_card *ksi_device_card(const ks_device *device) {
    return device ? device->card : NULL;
}
