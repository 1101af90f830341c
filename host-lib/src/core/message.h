/* Messages in the envelope of spec/message.toml. Its checksum catches accidents, not forgeries. */
#ifndef KSI_CORE_MESSAGE_H
#define KSI_CORE_MESSAGE_H

#include <keysieve/buffer.h>

#include "core/file_header.h"
#include "spec/message.h"

/* `size` zeroed bytes. */
KS_CHECKED ks_status ksi_buffer_new(ks_buffer *buffer, size_t size);

/* Empties an output, so that a call can fail at any point. KS_ERR_ARGUMENT for NULL. */
KS_CHECKED ks_status ksi_buffer_clear(ks_buffer *buffer);

/* Makes a message with a zeroed body. Fill that, then call ksi_message_finish. */
KS_CHECKED ks_status ksi_message_new(ks_buffer *message, const ksi_file_header *header,
                                     size_t body_size);
uint8_t *ksi_message_body(const ks_buffer *message);

/* Adds the checksum if `status` is KS_OK, and frees the message if not. Returns `status`. */
KS_CHECKED ks_status ksi_message_finish(ks_buffer *message, ks_status status);

/* Checks the envelope. `body` then points into `in`. */
KS_CHECKED ks_status ksi_message_open(ksi_file_header *header, ks_bytes *body, uint8_t kind,
                                      const uint8_t *in, size_t size);

/* The checksum of a sound message. */
uint32_t ksi_message_checksum(const uint8_t *message, size_t size);

#endif
