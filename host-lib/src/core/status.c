#include <keysieve/base.h>

#include "spec/errors.h"

typedef struct {
    const char *name;
    const char *message;
} description;

static description describe(ks_status status) {
#define DESCRIBE(name, value, message) [value] = {"KS_" #name, message},
    static const description known[] = {KSI_ERRORS_STATUS_EACH(DESCRIBE)};
    if ((size_t)status >= sizeof known / sizeof *known) {
        return (description){"unknown", "unknown status"};
    }
    return known[status];
}

const char *ks_version(void) {
    return KSI_VERSION;
}

const char *ks_status_name(ks_status status) {
    return describe(status).name;
}

const char *ks_status_message(ks_status status) {
    return describe(status).message;
}
