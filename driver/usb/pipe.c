#include "driver/usb/pipe.h"

#ifdef KSI_HAVE_LIBUSB
#include <string.h>

#include "core/bytes.h"
#include "core/memory.h"
#include "spec/usb.h"

_Static_assert(KSI_USB_SLOT_BYTES % KSI_USB_PACKET_BYTES == 0, "or a full packet could overflow");

static void fail(ksi_usb_pipe *pipe, ks_status status) {
    if (pipe->failure == KS_OK) {
        pipe->failure = status;
    }
}

static void LIBUSB_CALL finished(struct libusb_transfer *transfer) {
    ksi_usb_slot *slot = transfer->user_data;
    slot->in_flight = false;
    slot->pipe->bytes_moved += (uint64_t)transfer->actual_length;
    if (transfer->status == LIBUSB_TRANSFER_STALL) {
        fail(slot->pipe, KS_ERR_USB_STALL);
    } else if (transfer->status != LIBUSB_TRANSFER_COMPLETED) {
        fail(slot->pipe, KS_ERR_DEVICE_LOST);
    }
}

static void submit_next(ksi_usb_pipe *pipe, size_t length) {
    ksi_usb_slot *slot = &pipe->slots[pipe->next];
    slot->transfer->length = (int)length;
    ks_status status = ksi_libusb_status(ksi_libusb.submit_transfer(slot->transfer));
    slot->in_flight = status == KS_OK;
    fail(pipe, status);
    pipe->next = (pipe->next + 1) % KSI_USB_SLOTS;
    pipe->already_read = 0;
}

static bool next_is_ready(const ksi_usb_pipe *pipe) {
    return pipe->failure == KS_OK && !pipe->slots[pipe->next].in_flight;
}

ks_status ksi_usb_pipe_init(ksi_usb_pipe *pipe, libusb_device_handle *handle, uint8_t endpoint) {
    for (size_t i = 0; i < KSI_USB_SLOTS; i++) {
        ksi_usb_slot *slot = &pipe->slots[i];
        slot->pipe = pipe;
        slot->transfer = ksi_libusb.alloc_transfer(0);
        if (!slot->transfer) {
            return KS_ERR_MEMORY;
        }
        /* Transfers never expire, which could lose bytes. The deadline is the waiter's. */
        libusb_fill_bulk_transfer(slot->transfer, handle, endpoint, slot->bytes, 0, finished, slot,
                                  0);
    }
    return KS_OK;
}

void ksi_usb_pipe_free(ksi_usb_pipe *pipe) {
    for (size_t i = 0; i < KSI_USB_SLOTS && pipe->slots[i].transfer; i++) {
        ksi_libusb.free_transfer(pipe->slots[i].transfer);
    }
    ksi_wipe(pipe, sizeof *pipe);
}

void ksi_usb_pipe_start(ksi_usb_pipe *pipe) {
    pipe->failure = KS_OK;
    pipe->next = 0;
    if (pipe->slots[0].transfer->endpoint & LIBUSB_ENDPOINT_IN) {
        for (size_t i = 0; i < KSI_USB_SLOTS && pipe->failure == KS_OK; i++) {
            submit_next(pipe, KSI_USB_SLOT_BYTES);
        }
    }
}

void ksi_usb_pipe_cancel(ksi_usb_pipe *pipe) {
    /* Newest first, so that none starts on the bus because the one before it has gone. */
    for (size_t age = 1; age <= KSI_USB_SLOTS; age++) {
        ksi_usb_slot *slot = &pipe->slots[(pipe->next + KSI_USB_SLOTS - age) % KSI_USB_SLOTS];
        if (slot->in_flight) {
            (void)ksi_libusb.cancel_transfer(slot->transfer); /* it may just have finished */
        }
    }
}

bool ksi_usb_pipe_is_idle(const ksi_usb_pipe *pipe) {
    for (size_t i = 0; i < KSI_USB_SLOTS; i++) {
        if (pipe->slots[i].in_flight) {
            return false;
        }
    }
    return true;
}

size_t ksi_usb_pipe_write(ksi_usb_pipe *pipe, const uint8_t *bytes, size_t length) {
    size_t written = 0;
    while (written < length && next_is_ready(pipe)) {
        size_t run = ksi_min(length - written, KSI_USB_SLOT_BYTES);
        memcpy(pipe->slots[pipe->next].bytes, bytes + written, run);
        submit_next(pipe, run);
        written += run;
    }
    return written;
}

size_t ksi_usb_pipe_read(ksi_usb_pipe *pipe, uint8_t *bytes, size_t capacity) {
    size_t taken = 0;
    while (taken < capacity && next_is_ready(pipe)) {
        const ksi_usb_slot *slot = &pipe->slots[pipe->next];
        size_t unread = (size_t)slot->transfer->actual_length - pipe->already_read;
        size_t run = ksi_min(unread, capacity - taken);
        memcpy(bytes + taken, slot->bytes + pipe->already_read, run);
        taken += run;
        pipe->already_read += run;
        if (run == unread) {
            submit_next(pipe, KSI_USB_SLOT_BYTES);
        }
    }
    return taken;
}
#endif
