"""Configuration registers that only the simulated card has, for the guest to arrange tests."""

IOMMU_ROOT = 0xF0  # the address of the VT-d root table
UNPLUG_AFTER = 0xF4  # this many more DMA reads, the card vanishes; 0 plugs it in again
UNMAP_AFTER = 0xF8  # this many more DMA reads, the IOMMU refuses one
DMA_READS = 0xFC  # how many there have been
