/* The USB boards that are plugged in, as sysfs shows them to any user. */
#ifndef KSI_DRIVER_USB_BOARDS_H
#define KSI_DRIVER_USB_BOARDS_H

#include <keysieve/cards.h>
#include <stdbool.h>

#include "spec/usb.h"

typedef struct ksi_usb_board {
    ks_card_info info;
    char port[32]; /* BUS-PORT.PORT..., such as "1-4.2" */
    char serial[KSI_USB_MAX_SERIAL_BYTES + 1];
    unsigned bus, address;
} ksi_usb_board;

/* Calls `visit` for each board, in order of port, until it returns true. */
KS_CHECKED ks_status ksi_usb_each_board(bool (*visit)(const ksi_usb_board *board, void *context),
                                        void *context);

#endif
