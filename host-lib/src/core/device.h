#ifndef KSI_CORE_DEVICE_H
#define KSI_CORE_DEVICE_H

#include <keysieve/device.h>

struct ksi_card;

/* The card that takes the hot loops, or NULL if they run on the CPU. `device` may be NULL. */
struct ksi_card *ksi_device_card(const ks_device *device);

#endif
