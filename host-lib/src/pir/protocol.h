/* The server's side of the messages, for ks_pir_answer and for prepared blocks. */
#ifndef KSI_PIR_PROTOCOL_H
#define KSI_PIR_PROTOCOL_H

#include "core/file_header.h"
#include "pir/backend.h"

/* A query or an answer whose envelope is sound. It points into the message. */
typedef struct ksi_pir_message {
    ksi_file_header header;
    ksi_pir_session session;
    uint64_t first;
    const uint8_t *ticket;
    ks_bytes rest;
} ksi_pir_message;

/* `rest` is then a selection of the right length. */
KS_CHECKED ks_status ksi_pir_query_open(ksi_pir_message *query, ks_device *device,
                                        const uint8_t *in, size_t size);

/* Starts the answer. Write `reply`, then call ksi_message_finish. */
KS_CHECKED ks_status ksi_pir_answer_new(ks_buffer *answer, uint8_t **reply,
                                        const ksi_pir_message *query, ksi_pir_shape shape);

#endif
