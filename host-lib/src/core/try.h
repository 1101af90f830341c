#ifndef KSI_CORE_TRY_H
#define KSI_CORE_TRY_H

#include <keysieve/base.h>

/* Returns the status of a call that failed. Only for where there is nothing to release. */
#define KSI_TRY(call)                                                                              \
    do {                                                                                           \
        const ks_status tried = (call);                                                            \
        if (tried != KS_OK) {                                                                      \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
