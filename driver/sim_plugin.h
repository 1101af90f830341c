/* What a Verilated core exports, as the symbol `keysieve_sim_plugin`. */
#ifndef KSI_DRIVER_SIM_PLUGIN_H
#define KSI_DRIVER_SIM_PLUGIN_H

#include "driver/link.h"

#define KSI_SIM_PLUGIN_ABI 1

typedef struct ksi_sim_core ksi_sim_core;

typedef struct ksi_sim_plugin {
    uint32_t abi;
    uint32_t word_bytes;
    /* NULL if memory is short. Each core is independent, and needs a reset before use. */
    ksi_sim_core *(*create)(void);
    void (*destroy)(ksi_sim_core *core);
    void (*reset)(ksi_sim_core *core);
    /* Clocks the core until it has taken the last word of a non-empty `out`, ended a reply frame
     * or filled `in`, but for at most `max_cycles`. Returns the cycles run. */
    uint64_t (*run)(ksi_sim_core *core, ksi_transfer *transfer, uint64_t max_cycles);
} ksi_sim_plugin;

#endif
