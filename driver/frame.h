/* Frames as bytes: header, check word, payload, check word. See docs/protocol.md. */
#ifndef KSI_DRIVER_FRAME_H
#define KSI_DRIVER_FRAME_H

#include <stdbool.h>

#include "driver/link.h"
#include "spec/protocol.h"

#define KSI_FRAME_MAX_REPLY_BYTES                                                                  \
    (KSI_PROTOCOL_HEADER_BYTES + KSI_PROTOCOL_MAX_REPLY_PAYLOAD + 2 * KSI_PROTOCOL_CHECK_BYTES)

typedef struct ksi_frame {
    uint8_t opcode;
    uint8_t status;
    uint16_t sequence;
    uint32_t argument;
    uint32_t length;
    const uint8_t *payload;
} ksi_frame;

/* A command ready to send, as three runs of whole words. The middle one is the caller's payload in
 * place; its last part word, if any, is copied into `tail`. */
typedef struct ksi_encoded_frame {
    ksi_frame frame;
    size_t head_length, body_length, tail_length;
    size_t summed; /* bytes of the body that `crc` covers */
    uint32_t crc;
    uint8_t head[2 * KSI_LINK_MAX_WORD_BYTES];
    uint8_t tail[2 * KSI_LINK_MAX_WORD_BYTES];
} ksi_encoded_frame;

void ksi_frame_encode(ksi_encoded_frame *encoded, const ksi_frame *frame, size_t word_bytes);

/* The same in steps, so that a link need not wait for the checksum of a long payload. The tail is
 * ready once ksi_frame_sum() has been told that everything before it is sent. */
void ksi_frame_begin(ksi_encoded_frame *encoded, const ksi_frame *frame, size_t word_bytes);
void ksi_frame_sum(ksi_encoded_frame *encoded, size_t sent, size_t word_bytes);

/* The rest of the run that holds byte `offset` of the frame; its length is 0 past the end. */
ks_bytes ksi_frame_run_at(const ksi_encoded_frame *encoded, size_t offset);

/* Reads the reply at the start of `bytes`, leaving its payload in place, and sets `*used` to its
 * size. KS_ERR_TRUNCATED means that more bytes are needed; `*used` is then 0 unless the header has
 * been read. KS_ERR_DEVICE_REPLY means that these bytes are no reply. */
KS_CHECKED ks_status ksi_frame_decode(ksi_frame *frame, size_t *used, const uint8_t *bytes,
                                      size_t length);

#endif
