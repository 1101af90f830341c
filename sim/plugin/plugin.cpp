// The Verilated core behind the driver's sim link: see driver/sim_plugin.h.
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <unistd.h>

#include "VCore.h"

extern "C" {
#include "driver/sim_plugin.h"
}

struct ksi_sim_core {
    VerilatedContext context;
    std::unique_ptr<VCore> rtl;

    // Registers and memories start at random values, as they may in silicon.
    ksi_sim_core() {
        context.threads(1);
        context.randReset(2);
        context.randSeed(1);
        rtl = std::make_unique<VCore>(&context);
    }

    void tick() const {
        rtl->clk = 0;
        rtl->eval();
        rtl->clk = 1;
        rtl->eval();
    }
};

namespace {

constexpr size_t COMMAND_BYTES = sizeof(VCore::commands_payload);
constexpr size_t REPLY_BYTES = sizeof(VCore::replies_payload_fragment);

ksi_sim_core *create() {
    try {
        return new ksi_sim_core;
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

void destroy(ksi_sim_core *core) {
    Verilated::threadContextp(&core->context);
#if VM_COVERAGE
    static int written = 0;
    const std::string name = std::to_string(getpid()) + "-" + std::to_string(written++) + ".dat";
    core->context.coveragep()->write(std::getenv("KEYSIEVE_SIM_DIR") + ("/" + name));
#endif
    delete core;
}

void reset(ksi_sim_core *core) {
    Verilated::threadContextp(&core->context);
    core->rtl->commands_valid = 0;
    core->rtl->replies_ready = 0;
    core->rtl->reset = 1;
    core->tick();
    core->rtl->reset = 0;
}

// The core's handshake outputs are registers, so they can be read before the edge.
uint64_t run(ksi_sim_core *core, ksi_transfer *transfer, uint64_t max_cycles) {
    Verilated::threadContextp(&core->context);
    VCore &rtl = *core->rtl;
    uint64_t cycles = 0;
    for (bool done = false; !done && cycles < max_cycles; cycles++) {
        rtl.commands_valid = transfer->sent < transfer->out_length;
        rtl.replies_ready = transfer->received + REPLY_BYTES <= transfer->in_capacity;
        if (rtl.commands_valid) {
            std::memcpy(static_cast<void *>(&rtl.commands_payload), transfer->out + transfer->sent,
                        COMMAND_BYTES);
            transfer->sent += rtl.commands_ready ? COMMAND_BYTES : 0;
            done = transfer->sent == transfer->out_length;
        }
        if (rtl.replies_valid && rtl.replies_ready) {
            std::memcpy(transfer->in + transfer->received, &rtl.replies_payload_fragment,
                        REPLY_BYTES);
            transfer->received += REPLY_BYTES;
            done |= rtl.replies_payload_last || transfer->received == transfer->in_capacity;
        }
        core->tick();
    }
    return cycles;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const ksi_sim_plugin keysieve_sim_plugin = {
    KSI_SIM_PLUGIN_ABI, COMMAND_BYTES, create, destroy, reset, run};
