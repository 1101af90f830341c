/* A PCIe function and some memory that it can reach, through the kernel's vfio-pci. */
#ifndef KSI_DRIVER_PCIE_VFIO_H
#define KSI_DRIVER_PCIE_VFIO_H

#include "driver/pcie/sysfs.h"

typedef struct ksi_vfio {
    int container, group, device; /* -1 unless open */
    uint32_t *registers;          /* KSI_PCIE_BAR_BYTES, or NULL */
    uint8_t *memory;              /* KSI_PCIE_MEMORY_BYTES, or NULL; all that the card can reach */
    uint64_t bus_address;         /* of `memory` */
    bool extended_tags;
} ksi_vfio;

/* Leaves the function able to do DMA. After a failure there is nothing to close. */
KS_CHECKED ks_status ksi_vfio_open(ksi_vfio *vfio, const ksi_pcie_slot *slot);

/* The kernel ends DMA before it unpins the memory, here and when a process dies. */
void ksi_vfio_close(ksi_vfio *vfio);

#endif
