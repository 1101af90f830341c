#include "driver/usb/libusb.h"

#ifdef KSI_HAVE_LIBUSB
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

struct ksi_libusb_functions ksi_libusb;
static bool available;

static bool find(void *function_pointer, void *library, const char *name) {
    void *symbol = dlsym(library, name);
    memcpy(function_pointer, (const void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

static void load(void) {
    void *library = dlopen("libusb-1.0.so.0", RTLD_NOW | RTLD_LOCAL);
#define FOUND(name) &&find((void *)&ksi_libusb.name, library, "libusb_" #name)
    available = library KSI_LIBUSB_EACH(FOUND);
}

bool ksi_libusb_is_available(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return available;
}

ks_status ksi_libusb_status(int result) {
    switch (result) {
    case LIBUSB_ERROR_ACCESS:
        return KS_ERR_DEVICE_ACCESS;
    case LIBUSB_ERROR_BUSY:
        return KS_ERR_DEVICE_BUSY;
    case LIBUSB_ERROR_TIMEOUT:
        return KS_ERR_DEVICE_TIMEOUT;
    case LIBUSB_ERROR_PIPE:
        return KS_ERR_USB_STALL;
    case LIBUSB_ERROR_NO_MEM:
        return KS_ERR_MEMORY;
    default:
        return result >= 0 ? KS_OK : KS_ERR_DEVICE_LOST;
    }
}
#else
bool ksi_libusb_is_available(void) {
    return false;
}
#endif
