/* Results whose length the caller cannot know beforehand. */
#ifndef KEYSIEVE_BUFFER_H
#define KEYSIEVE_BUFFER_H

#include <keysieve/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A call overwrites the buffer that it is given, and leaves it empty if it fails. */
typedef struct ks_buffer {
    uint8_t *data;
    size_t size;
} ks_buffer;

/* Wipes and frees the contents, and leaves the buffer empty. Accepts NULL. */
void ks_buffer_free(ks_buffer *buffer);

#ifdef __cplusplus
}
#endif
#endif
