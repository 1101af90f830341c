/* Sealing: a random key for each segment, wrapped for each recipient, and a key for each record. */
#ifndef KSI_ARCHIVE_SEAL_H
#define KSI_ARCHIVE_SEAL_H

#include <keysieve/segment.h>

#include "archive/keys.h"

/* The position of the note, which no record can have. */
#define KSI_NOTE_INDEX UINT32_MAX

typedef struct ksi_segment_key {
    uint8_t bytes[KSI_ARCHIVE_KEY_BYTES];
} ksi_segment_key;

/* ChaCha20-Poly1305 with a zero nonce, so each key may seal one message. `size` is the plain
 * text's, and the two buffers may be the same. */
void ksi_aead_seal(uint8_t *sealed, const uint8_t *plain, size_t size, const uint8_t *key);
bool ksi_aead_open(uint8_t *plain, const uint8_t *sealed, size_t size, const uint8_t *key);

/* Fills in the last three fields of a recipient's `entry` in the envelope. */
KS_CHECKED ks_status ksi_segment_key_wrap(uint8_t *entry, const ksi_segment_key *key,
                                          const uint8_t *segment_id,
                                          const ks_archive_public_key *recipient);

void ksi_record_seal(uint8_t *sealed, ks_bytes record, const ksi_segment_key *key,
                     const uint8_t *segment_id, uint32_t index);

#endif
