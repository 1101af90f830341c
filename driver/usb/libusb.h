/* libusb is loaded at first use, so that only those who have a board need it. A build without its
 * header has no USB driver. */
#ifndef KSI_DRIVER_USB_LIBUSB_H
#define KSI_DRIVER_USB_LIBUSB_H

#include <keysieve/base.h>
#include <stdbool.h>

bool ksi_libusb_is_available(void);

#ifdef KSI_HAVE_LIBUSB
#include <libusb-1.0/libusb.h>

#define KSI_LIBUSB_EACH(X)                                                                         \
    X(init)                                                                                        \
    X(exit)                                                                                        \
    X(get_device_list)                                                                             \
    X(free_device_list)                                                                            \
    X(get_bus_number)                                                                              \
    X(get_device_address)                                                                          \
    X(open)                                                                                        \
    X(close)                                                                                       \
    X(claim_interface)                                                                             \
    X(release_interface)                                                                           \
    X(control_transfer)                                                                            \
    X(clear_halt)                                                                                  \
    X(alloc_transfer)                                                                              \
    X(free_transfer)                                                                               \
    X(submit_transfer)                                                                             \
    X(cancel_transfer)                                                                             \
    X(handle_events_timeout_completed)

/* Valid once ksi_libusb_is_available() has said so. */
extern struct ksi_libusb_functions {
#define KSI_LIBUSB_MEMBER(name) __typeof__(libusb_##name) *(name);
    KSI_LIBUSB_EACH(KSI_LIBUSB_MEMBER)
} ksi_libusb;

/* For a result of libusb's. Unplugging has many names, by system and by moment; here it has one. */
ks_status ksi_libusb_status(int result);
#endif

#endif
