#include "driver/pcie/rings.h"

#include <string.h>

#include "core/bytes.h"

#define RING_BYTES ((size_t)KSI_PCIE_RING_ENTRIES * KSI_PCIE_DESCRIPTOR_BYTES)

/* Commands and replies each go round one buffer, which is posted a piece at a time. A piece of
 * commands outlasts the fetch of the next descriptor: 128 KiB take 9 microseconds at x16. */
#define COMMAND_BUFFER_BYTES ((size_t)1 << 20)
#define COMMAND_PIECE_BYTES ((size_t)1 << 17)
#define REPLY_BUFFER_BYTES ((size_t)1 << 19)
#define REPLY_PIECE_BYTES ((size_t)1 << 16)

typedef struct {
    uint8_t commands[COMMAND_BUFFER_BYTES];
    uint8_t replies[REPLY_BUFFER_BYTES];
    uint8_t command_ring[RING_BYTES];
    uint8_t reply_ring[RING_BYTES];
    uint32_t progress[KSI_PCIE_PROGRESS_BYTES / 4];
} shared_memory;

_Static_assert(offsetof(shared_memory, progress) < KSI_PCIE_MEMORY_BYTES,
               "it must fit what is mapped");

static shared_memory *shared(const ksi_rings *rings) {
    return (shared_memory *)rings->vfio.memory;
}

static uint64_t bus_address(const ksi_rings *rings, const void *pointer) {
    return rings->vfio.bus_address + (uint64_t)((const uint8_t *)pointer - rings->vfio.memory);
}

/* Orders our accesses to memory as a device sees them, which C's fences do not promise. */
static void device_barrier(void) {
#if defined(__x86_64__)
    __asm__ volatile("" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dmb osh" ::: "memory");
#elif defined(__riscv)
    __asm__ volatile("fence iorw, iorw" ::: "memory");
#else
    __sync_synchronize();
#endif
}

static uint32_t read_register(const ksi_rings *rings, size_t offset) {
    uint32_t value = ((const volatile uint32_t *)rings->vfio.registers)[offset / 4];
    device_barrier();
    return value;
}

static void write_register(ksi_rings *rings, size_t offset, uint32_t value) {
    device_barrier();
    ((volatile uint32_t *)rings->vfio.registers)[offset / 4] = value;
}

static void write_address(ksi_rings *rings, size_t offset, const void *pointer) {
    uint64_t address = bus_address(rings, pointer);
    write_register(rings, offset, (uint32_t)address);
    write_register(rings, offset + 4, (uint32_t)(address >> 32));
}

static void describe(const ksi_rings *rings, uint8_t *ring, uint64_t number, const uint8_t *buffer,
                     size_t length) {
    uint8_t *descriptor = ring + number % KSI_PCIE_RING_ENTRIES * KSI_PCIE_DESCRIPTOR_BYTES;
    KSI_PUT(descriptor, KSI_PCIE_DESCRIPTOR_ADDRESS, bus_address(rings, buffer));
    KSI_PUT(descriptor, KSI_PCIE_DESCRIPTOR_LENGTH, length);
}

/* Hands over every piece of the reply buffer that holds nothing unread. */
static void post_replies(ksi_rings *rings) {
    uint64_t wanted = (rings->bytes_read + REPLY_BUFFER_BYTES) / REPLY_PIECE_BYTES;
    if (rings->replies_posted == wanted) {
        return;
    }
    for (; rings->replies_posted < wanted; rings->replies_posted++) {
        size_t offset = rings->replies_posted * REPLY_PIECE_BYTES % REPLY_BUFFER_BYTES;
        describe(rings, shared(rings)->reply_ring, rings->replies_posted,
                 shared(rings)->replies + offset, REPLY_PIECE_BYTES);
    }
    write_register(rings, KSI_PCIE_REGISTER_REPLIES_POSTED, (uint32_t)wanted);
}

/* Waits for room for a whole piece, since short descriptors would leave the link idle. */
static size_t post_commands(ksi_rings *rings, const uint8_t *bytes, size_t length) {
    size_t offset = rings->bytes_posted % COMMAND_BUFFER_BYTES;
    length = ksi_min(ksi_min(length, COMMAND_PIECE_BYTES), COMMAND_BUFFER_BYTES - offset);
    if (length == 0 || rings->bytes_posted + length - rings->bytes_taken > COMMAND_BUFFER_BYTES ||
        rings->commands_posted - rings->commands_done == KSI_PCIE_RING_ENTRIES) {
        return 0;
    }
    uint8_t *buffer = memcpy(shared(rings)->commands + offset, bytes, length);
    describe(rings, shared(rings)->command_ring, rings->commands_posted, buffer, length);
    rings->bytes_posted += length;
    rings->command_ends[rings->commands_posted++ % KSI_PCIE_RING_ENTRIES] = rings->bytes_posted;
    write_register(rings, KSI_PCIE_REGISTER_COMMANDS_POSTED, (uint32_t)rings->commands_posted);
    return length;
}

static size_t take_replies(ksi_rings *rings, uint8_t *bytes, size_t capacity) {
    size_t offset = rings->bytes_read % REPLY_BUFFER_BYTES;
    size_t length = ksi_min(rings->bytes_written - rings->bytes_read,
                            ksi_min(capacity, REPLY_BUFFER_BYTES - offset));
    if (length) {
        memcpy(bytes, shared(rings)->replies + offset, length);
        rings->bytes_read += length;
        post_replies(rings);
    }
    return length;
}

/* Brings a count up to the card's 32-bit copy of it, unless that would pass `most`. */
static bool advance(const ksi_rings *rings, size_t offset, uint64_t *count, uint64_t most) {
    uint32_t reported = ((const volatile uint32_t *)shared(rings)->progress)[offset / 4];
    device_barrier();
    uint64_t advanced = *count + (uint32_t)(reported - (uint32_t)*count);
    if (advanced > most) {
        return false;
    }
    *count = advanced;
    return true;
}

ks_status ksi_rings_move(ksi_rings *rings, ksi_transfer *transfer) {
    if (!advance(rings, KSI_PCIE_PROGRESS_COMMAND_BYTES_OFFSET, &rings->bytes_taken,
                 rings->bytes_posted) ||
        !advance(rings, KSI_PCIE_PROGRESS_REPLY_BYTES_OFFSET, &rings->bytes_written,
                 rings->replies_posted * REPLY_PIECE_BYTES)) {
        return KS_ERR_DEVICE_REPLY;
    }
    while (rings->commands_done < rings->commands_posted &&
           rings->command_ends[rings->commands_done % KSI_PCIE_RING_ENTRIES] <=
               rings->bytes_taken) {
        rings->commands_done++;
    }
    transfer->sent = post_commands(rings, transfer->out, transfer->out_length);
    transfer->received = take_replies(rings, transfer->in, transfer->in_capacity);
    return KS_OK;
}

ks_status ksi_rings_identify(const ksi_rings *rings, size_t *word_bytes) {
    uint32_t magic = read_register(rings, KSI_PCIE_REGISTER_MAGIC);
    uint32_t version = read_register(rings, KSI_PCIE_REGISTER_VERSION);
    *word_bytes = read_register(rings, KSI_PCIE_REGISTER_WORD_BYTES);
    if (*word_bytes == UINT32_MAX) {
        return KS_ERR_DEVICE_LOST;
    }
    if (magic == KSI_PCIE_MAGIC && version != KSI_PCIE_VERSION) {
        return KS_ERR_DEVICE_VERSION;
    }
    bool ours = magic == KSI_PCIE_MAGIC && (*word_bytes == 32 || *word_bytes == 64);
    return ours ? KS_OK : KS_ERR_DEVICE_REPLY;
}

void ksi_rings_stop(ksi_rings *rings) {
    write_register(rings, KSI_PCIE_REGISTER_CONTROL, 0);
}

ks_status ksi_rings_state(const ksi_rings *rings, uint32_t *state) {
    *state = read_register(rings, KSI_PCIE_REGISTER_STATE);
    return *state == UINT32_MAX ? KS_ERR_DEVICE_LOST : KS_OK;
}

void ksi_rings_wipe(ksi_rings *rings) {
    shared_memory *memory = shared(rings);
    explicit_bzero(memory->commands, ksi_min(rings->bytes_posted, COMMAND_BUFFER_BYTES));
    explicit_bzero(memory->replies, rings->replies_posted ? REPLY_BUFFER_BYTES : 0);
    explicit_bzero(memory->progress, sizeof memory->progress);
    *rings = (ksi_rings){.vfio = rings->vfio};
}

void ksi_rings_start(ksi_rings *rings) {
    write_address(rings, KSI_PCIE_REGISTER_COMMAND_RING, shared(rings)->command_ring);
    write_address(rings, KSI_PCIE_REGISTER_REPLY_RING, shared(rings)->reply_ring);
    write_address(rings, KSI_PCIE_REGISTER_PROGRESS, shared(rings)->progress);
    uint32_t tags = rings->vfio.extended_tags ? KSI_PCIE_CONTROL_EXTENDED_TAGS : 0;
    write_register(rings, KSI_PCIE_REGISTER_CONTROL, KSI_PCIE_CONTROL_RUN | tags);
    post_replies(rings);
}

ks_status ksi_rings_check(const ksi_rings *rings) {
    uint32_t fault = read_register(rings, KSI_PCIE_REGISTER_FAULT);
    uint32_t state;
    if (ksi_rings_state(rings, &state) != KS_OK || fault == UINT32_MAX) {
        return KS_ERR_DEVICE_LOST;
    }
    if (state != KSI_PCIE_STATE_RUNNING) {
        return KS_ERR_DEVICE_RESET;
    }
    return fault == KSI_PCIE_FAULT_NONE ? KS_OK : KS_ERR_DEVICE_DMA;
}
