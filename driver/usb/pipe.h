/* One bulk endpoint as a stream of bytes, over a ring of asynchronous transfers.
 *
 * Nothing here waits. Transfers finish while the caller handles libusb's events. */
#ifndef KSI_DRIVER_USB_PIPE_H
#define KSI_DRIVER_USB_PIPE_H

#include "driver/usb/libusb.h"

#ifdef KSI_HAVE_LIBUSB
/* Together they keep the bus busy for 6 ms, should the thread lose its processor. */
#define KSI_USB_SLOTS 16
#define KSI_USB_SLOT_BYTES 16384

typedef struct ksi_usb_pipe ksi_usb_pipe;

typedef struct {
    ksi_usb_pipe *pipe;
    struct libusb_transfer *transfer;
    bool in_flight;
    uint8_t bytes[KSI_USB_SLOT_BYTES];
} ksi_usb_slot;

struct ksi_usb_pipe {
    ks_status failure;    /* the first since the pipe was started */
    uint64_t bytes_moved; /* over the bus */
    size_t next;          /* the slot to write or read next */
    size_t already_read;  /* of that slot */
    ksi_usb_slot slots[KSI_USB_SLOTS];
};

/* Free the pipe even if this fails. */
KS_CHECKED ks_status ksi_usb_pipe_init(ksi_usb_pipe *pipe, libusb_device_handle *handle,
                                       uint8_t endpoint);
/* Only when it is idle, or its device is closed. Accepts a pipe of zeros, and leaves one. */
void ksi_usb_pipe_free(ksi_usb_pipe *pipe);

/* Starts an idle pipe afresh. An IN pipe posts all its transfers. */
void ksi_usb_pipe_start(ksi_usb_pipe *pipe);
void ksi_usb_pipe_cancel(ksi_usb_pipe *pipe);
bool ksi_usb_pipe_is_idle(const ksi_usb_pipe *pipe);

/* Each returns the number of bytes that it could move at once. */
size_t ksi_usb_pipe_write(ksi_usb_pipe *pipe, const uint8_t *bytes, size_t length);
size_t ksi_usb_pipe_read(ksi_usb_pipe *pipe, uint8_t *bytes, size_t capacity);
#endif

#endif
