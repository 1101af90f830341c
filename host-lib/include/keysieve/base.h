/* Conventions of libkeysieve.
 *
 * - A call that can fail returns a ks_status. The library never prints and never exits.
 * - The caller owns every buffer and passes its length, which is checked.
 * - An opaque handle is released by its _free or _close function, which accepts NULL and wipes
 *   any secret. A handle passed as const may be used by many threads at once.
 * - A `seed` is NULL, for the system's randomness, or KS_SEED_BYTES secret bytes that make the
 *   call repeatable. Never use one seed for two calls.
 */
#ifndef KEYSIEVE_BASE_H
#define KEYSIEVE_BASE_H

#include <keysieve/spec/errors.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KS_CHECKED __attribute__((warn_unused_result))

#define KS_SEED_BYTES 32
#define KS_KEY_ID_BYTES 16

/* A borrowed byte string. `data` may be NULL when `size` is 0. */
typedef struct ks_bytes {
    const uint8_t *data;
    size_t size;
} ks_bytes;

/* These return static strings: "0.1.0", "KS_ERR_LENGTH", "a buffer has the wrong length". */
const char *ks_version(void);
const char *ks_status_name(ks_status status);
const char *ks_status_message(ks_status status);

#ifdef __cplusplus
}
#endif
#endif
