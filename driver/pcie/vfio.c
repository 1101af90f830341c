#include "driver/pcie/vfio.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spec/pcie.h"

/* A capability takes at least four bytes, so a longer list has a loop. */
#define MAX_CAPABILITIES (PCI_CFG_SPACE_SIZE / 4)

static ks_status failure(void) {
    switch (errno) {
    case EACCES:
    case EPERM:
    case ENOENT:
        return KS_ERR_DEVICE_ACCESS;
    case EBUSY:
        return KS_ERR_DEVICE_BUSY;
    case ENODEV:
        return KS_ERR_DEVICE_LOST;
    case ENOMEM:
        return KS_ERR_MEMORY;
    default:
        return KS_ERR_IO;
    }
}

static ks_status open_device(ksi_vfio *vfio, const ksi_pcie_slot *slot) {
    vfio->container = open("/dev/vfio/vfio", O_RDWR | O_CLOEXEC);
    if (vfio->container < 0) {
        return failure();
    }
    if (ioctl(vfio->container, VFIO_GET_API_VERSION) != VFIO_API_VERSION ||
        ioctl(vfio->container, VFIO_CHECK_EXTENSION, VFIO_TYPE1v2_IOMMU) != 1) {
        return KS_ERR_DEVICE_UNBOUND;
    }
    char path[sizeof "/dev/vfio/" + sizeof slot->group];
    (void)snprintf(path, sizeof path, "/dev/vfio/%s", slot->group);
    vfio->group = open(path, O_RDWR | O_CLOEXEC);
    struct vfio_group_status group = {.argsz = sizeof group};
    if (vfio->group < 0 || ioctl(vfio->group, VFIO_GROUP_GET_STATUS, &group) != 0) {
        return failure();
    }
    if (!(group.flags & VFIO_GROUP_FLAGS_VIABLE)) {
        return KS_ERR_DEVICE_UNBOUND;
    }
    if (ioctl(vfio->group, VFIO_GROUP_SET_CONTAINER, &vfio->container) != 0) {
        return failure();
    }
    if (ioctl(vfio->container, VFIO_SET_IOMMU, VFIO_TYPE1v2_IOMMU) != 0) {
        return errno == EPERM ? KS_ERR_DEVICE_INTERRUPTS : failure();
    }
    vfio->device = ioctl(vfio->group, VFIO_GROUP_GET_DEVICE_FD, slot->address);
    return vfio->device < 0 ? failure() : KS_OK;
}

static ks_status map_registers(ksi_vfio *vfio) {
    struct vfio_region_info bar = {.argsz = sizeof bar, .index = VFIO_PCI_BAR0_REGION_INDEX};
    if (ioctl(vfio->device, VFIO_DEVICE_GET_REGION_INFO, &bar) != 0) {
        return failure();
    }
    if (bar.size < KSI_PCIE_BAR_BYTES || !(bar.flags & VFIO_REGION_INFO_FLAG_MMAP)) {
        return KS_ERR_DEVICE_UNSUPPORTED;
    }
    void *mapped = mmap(NULL, KSI_PCIE_BAR_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, vfio->device,
                        (off_t)bar.offset);
    if (mapped == MAP_FAILED) {
        return failure();
    }
    vfio->registers = mapped;
    return KS_OK;
}

/* Maps twice the size, and keeps the part that is aligned to it. */
static ks_status allocate_memory(ksi_vfio *vfio) {
    const size_t size = KSI_PCIE_MEMORY_BYTES;
    uint8_t *both =
        mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (both == MAP_FAILED) {
        return KS_ERR_MEMORY;
    }
    size_t before = -(uintptr_t)both % size;
    vfio->memory = both + before;
    if (before) {
        munmap(both, before);
    }
    munmap(vfio->memory + size, size - before);
    (void)madvise(vfio->memory, size, MADV_HUGEPAGE); /* fewer misses in the IOMMU, if granted */
    (void)madvise(vfio->memory, size, MADV_DONTDUMP); /* commands can hold keys */
    /* Otherwise a write after fork() could move our view of a page away from the card's. */
    return madvise(vfio->memory, size, MADV_DONTFORK) == 0 ? KS_OK : failure();
}

/* The kernel refuses bus addresses that the IOMMU cannot translate or has reserved. */
static ks_status map_memory(ksi_vfio *vfio) {
    static const uint64_t ADDRESSES[] = {1ULL << 32, 1ULL << 30, KSI_PCIE_MEMORY_BYTES};
    for (size_t i = 0; i < sizeof ADDRESSES / sizeof *ADDRESSES; i++) {
        struct vfio_iommu_type1_dma_map map = {
            .argsz = sizeof map,
            .flags = VFIO_DMA_MAP_FLAG_READ | VFIO_DMA_MAP_FLAG_WRITE,
            .vaddr = (uintptr_t)vfio->memory,
            .iova = ADDRESSES[i],
            .size = KSI_PCIE_MEMORY_BYTES,
        };
        if (ioctl(vfio->container, VFIO_IOMMU_MAP_DMA, &map) == 0) {
            vfio->bus_address = map.iova;
            return KS_OK;
        }
        if (errno != EINVAL) {
            break;
        }
    }
    return errno == ENOMEM ? KS_ERR_DEVICE_MEMLOCK : failure();
}

static uint16_t word_at(const uint8_t *config, size_t offset) {
    return offset + 1 < PCI_CFG_SPACE_SIZE ? (uint16_t)(config[offset] | config[offset + 1] << 8)
                                           : 0;
}

static bool has_extended_tags(const uint8_t *config) {
    bool listed = word_at(config, PCI_STATUS) & PCI_STATUS_CAP_LIST;
    size_t at = listed ? config[PCI_CAPABILITY_LIST] & ~3U : 0;
    for (int seen = 0; at && seen < MAX_CAPABILITIES; seen++) {
        if (config[at + PCI_CAP_LIST_ID] == PCI_CAP_ID_EXP) {
            return word_at(config, at + PCI_EXP_DEVCTL) & PCI_EXP_DEVCTL_EXT_TAG;
        }
        at = config[at + PCI_CAP_LIST_NEXT] & ~3U;
    }
    return false;
}

static ks_status enable_dma(ksi_vfio *vfio) {
    struct vfio_region_info space = {.argsz = sizeof space, .index = VFIO_PCI_CONFIG_REGION_INDEX};
    uint8_t config[PCI_CFG_SPACE_SIZE];
    errno = EIO; /* for a short read or write */
    if (ioctl(vfio->device, VFIO_DEVICE_GET_REGION_INFO, &space) != 0 ||
        pread(vfio->device, config, sizeof config, (off_t)space.offset) != sizeof config) {
        return failure();
    }
    if (word_at(config, PCI_STATUS) == UINT16_MAX) {
        return KS_ERR_DEVICE_LOST;
    }
    vfio->extended_tags = has_extended_tags(config);
    uint16_t command = word_at(config, PCI_COMMAND) | PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER;
    off_t offset = (off_t)space.offset + PCI_COMMAND;
    return pwrite(vfio->device, &command, sizeof command, offset) == sizeof command ? KS_OK
                                                                                    : failure();
}

ks_status ksi_vfio_open(ksi_vfio *vfio, const ksi_pcie_slot *slot) {
    static ks_status (*const STEPS[])(ksi_vfio *) = {map_registers, allocate_memory, map_memory,
                                                     enable_dma};
    *vfio = (ksi_vfio){.container = -1, .group = -1, .device = -1};
    ks_status status = open_device(vfio, slot);
    for (size_t i = 0; status == KS_OK && i < sizeof STEPS / sizeof *STEPS; i++) {
        status = STEPS[i](vfio);
    }
    if (status != KS_OK) {
        ksi_vfio_close(vfio);
    }
    return status;
}

void ksi_vfio_close(ksi_vfio *vfio) {
    if (vfio->registers) {
        munmap(vfio->registers, KSI_PCIE_BAR_BYTES);
    }
    const int files[] = {vfio->device, vfio->group, vfio->container};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        if (files[i] >= 0) {
            close(files[i]);
        }
    }
    if (vfio->memory) {
        munmap(vfio->memory, KSI_PCIE_MEMORY_BYTES);
    }
}
