#include "driver/usb/boards.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/discovery.h"
#include "driver/system.h"
#include "driver/usb/libusb.h"

#define DEVICES "/sys/bus/usb/devices"
#define HIGH_SPEED_MEGABITS 480

static void attribute(char *text, size_t size, const char *device, const char *name) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, DEVICES "/%s/%s", device, name);
    ksi_read_line(text, size, path);
}

static unsigned number(const char *device, const char *name, int base) {
    char text[16];
    attribute(text, sizeof text, device, name);
    return (unsigned)strtoul(text, NULL, base);
}

/* Other prototypes share the test identifiers, and must never be sent our requests. */
static bool is_board(const char *port) {
    char interface[64];
    (void)snprintf(interface, sizeof interface, "%s:1.%d", port, KSI_USB_INTERFACE);
    return number(port, "idVendor", 16) == KSI_USB_VENDOR_ID &&
           number(port, "idProduct", 16) == KSI_USB_PRODUCT_ID &&
           number(interface, "bInterfaceClass", 16) == KSI_USB_INTERFACE_CLASS &&
           number(interface, "bInterfaceSubClass", 16) == KSI_USB_INTERFACE_SUBCLASS &&
           number(interface, "bInterfaceProtocol", 16) == KSI_USB_INTERFACE_PROTOCOL;
}

static void diagnose(ksi_usb_board *board) {
    ks_card_info *info = &board->info;
    char node[64];
    (void)snprintf(node, sizeof node, "/dev/bus/usb/%03u/%03u", board->bus, board->address);
    if (number(board->port, "speed", 10) != HIGH_SPEED_MEGABITS) {
        info->status = KS_ERR_USB_SPEED;
    } else if (!ksi_libusb_is_available()) {
        info->status = KS_ERR_USB_LIBRARY;
    } else if (access(node, R_OK | W_OK) != 0) {
        info->status = KS_ERR_DEVICE_ACCESS;
    }

    if (info->status == KS_ERR_DEVICE_ACCESS && access(node, F_OK) != 0) {
        (void)snprintf(info->problem, sizeof info->problem,
                       "%s is missing: a container must be given it", node);
    } else if (info->status == KS_ERR_DEVICE_ACCESS) {
        (void)snprintf(info->problem, sizeof info->problem,
                       "no permission to read and write %s: as root, put the line "
                       "`SUBSYSTEM==\"usb\", ATTR{idVendor}==\"%04x\", ATTR{product}==\"%s\", "
                       "MODE=\"0660\", GROUP=\"plugdev\", TAG+=\"uaccess\"` in "
                       "/etc/udev/rules.d/70-keysieve.rules, run `udevadm control --reload`, and "
                       "plug the board in again; remote users must be in the group plugdev",
                       node, KSI_USB_VENDOR_ID, KSI_USB_PRODUCT);
    } else if (info->status != KS_OK) {
        (void)snprintf(info->problem, sizeof info->problem, "%s", ks_status_message(info->status));
    }
}

static bool inspect(ksi_usb_board *board, const char *port) {
    *board = (ksi_usb_board){0};
    if (strlen(port) >= sizeof board->port || !is_board(port)) {
        return false;
    }
    memcpy(board->port, port, strlen(port) + 1);
    attribute(board->serial, sizeof board->serial, port, "serial");
    for (char *c = board->serial; *c; c++) {
        if (*c <= ' ' || *c > '~') {
            *c = '?'; /* the device chose this text, and a terminal will show it */
        }
    }
    board->bus = number(port, "busnum", 10);
    board->address = number(port, "devnum", 10);
    (void)snprintf(board->info.name, sizeof board->info.name, "usb:%s", board->port);
    (void)snprintf(board->info.board, sizeof board->info.board, "%s", board->serial);
    diagnose(board);
    return true;
}

ks_status ksi_usb_each_board(bool (*visit)(const ksi_usb_board *board, void *context),
                             void *context) {
    ksi_listing ports;
    ks_status status = ksi_list_folder(&ports, DEVICES);
    for (size_t i = 0; i < ports.count; i++) {
        ksi_usb_board board;
        if (inspect(&board, ksi_listing_name(&ports, i)) && visit(&board, context)) {
            break;
        }
    }
    ksi_listing_free(&ports);
    return status;
}

static bool add_to_list(const ksi_usb_board *board, void *list) {
    ksi_card_list_add(list, &board->info);
    return false;
}

ks_status ksi_usb_find(ksi_card_list *list) {
    return ksi_usb_each_board(add_to_list, list);
}
