#include "driver/link.h"

#include <string.h>

static const struct {
    const char *kind;
    ks_status (*open)(ksi_link **link, const char *address);
} LINKS[] = {{"sim", ksi_sim_link_open}, {"usb", ksi_usb_link_open}, {"pcie", ksi_pcie_link_open}};

ks_status ksi_link_open(ksi_link **link, const char *name) {
    size_t kind_length = strcspn(name, ":");
    const char *address = name[kind_length] ? name + kind_length + 1 : NULL;
    for (size_t i = 0; i < sizeof LINKS / sizeof *LINKS; i++) {
        if (strlen(LINKS[i].kind) == kind_length && !memcmp(LINKS[i].kind, name, kind_length)) {
            return LINKS[i].open(link, address);
        }
    }
    return KS_ERR_DEVICE_NAME;
}
