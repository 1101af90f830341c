/* A simulated core whose cable can be pulled. It wraps the plug-in REAL_PLUGIN.
 *
 * While the file UNPLUG_FILE exists, the link carries LAST_BYTES more and then nothing.
 * TRAFFIC_FILE grows by one byte for each that the core takes. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "driver/sim_plugin.h"

#ifndef REAL_PLUGIN
#define REAL_PLUGIN "default.so"
#define UNPLUG_FILE "unplug"
#define TRAFFIC_FILE "traffic"
#endif
#define LAST_BYTES 16384

ksi_sim_plugin keysieve_sim_plugin;

static const ksi_sim_plugin *real;
static size_t carried, carried_while_plugged;
static int traffic;

static uint64_t run(ksi_sim_core *core, ksi_transfer *transfer, uint64_t max_cycles) {
    if (access(UNPLUG_FILE, F_OK) != 0) {
        carried_while_plugged = carried;
    } else if (carried - carried_while_plugged >= LAST_BYTES) {
        transfer->sent = transfer->received = 0;
        return max_cycles;
    }
    uint64_t cycles = real->run(core, transfer, max_cycles);
    carried += transfer->sent;
    if (ftruncate(traffic, (off_t)carried) != 0) {
        abort();
    }
    return cycles;
}

__attribute__((constructor)) static void wrap(void) {
    void *library = dlopen(REAL_PLUGIN, RTLD_NOW | RTLD_LOCAL);
    real = library ? dlsym(library, "keysieve_sim_plugin") : NULL;
    traffic = open(TRAFFIC_FILE, O_WRONLY | O_CREAT, 0600);
    if (!real || traffic < 0) {
        abort();
    }
    keysieve_sim_plugin = *real;
    keysieve_sim_plugin.run = run;
}
