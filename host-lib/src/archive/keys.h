#ifndef KSI_ARCHIVE_KEYS_H
#define KSI_ARCHIVE_KEYS_H

#include <keysieve/archive_keys.h>
#include <stdbool.h>

#include "core/file_header.h"
#include "spec/archive.h"

#define KSI_ARCHIVE_KEY_BYTES 32 /* of every symmetric key and seed here */
#define KSI_ARCHIVE_KEY_PREFIX_BYTES (KSI_FILES_HEADER_BYTES + KSI_ARCHIVE_OPTIONS_BYTES)

struct ks_archive_public_key {
    ks_archive_key_options options;
    uint8_t id[KS_KEY_ID_BYTES];
    uint8_t sealing[KSI_ARCHIVE_SEALING_KEY_BYTES];
    ks_peks_public_key *peks;
    uint8_t *sender_secret; /* guarded; NULL if there is none */
};

/* In guarded memory. The seed gives everything but the PEKS key. */
struct ks_archive_secret_key {
    ks_archive_public_key *public_key;
    ks_peks_secret_key *peks;
    uint8_t seed[KSI_ARCHIVE_KEY_BYTES];
    uint8_t x25519[KSI_ARCHIVE_KEY_BYTES];
    size_t rlizard_size;
    uint8_t rlizard[];
};

bool ksi_archive_options_valid(const ks_archive_key_options *options);

/* `peks` is a packed PEKS public key, and `sender_secret` may be NULL. */
KS_CHECKED ks_status ksi_archive_public_key_new(ks_archive_public_key **key,
                                                const ks_archive_key_options *options,
                                                const uint8_t *sealing, const uint8_t *peks,
                                                const uint8_t *sender_secret);

/* Every key file begins with a header and the options, and ends with a checksum. */
void ksi_archive_key_file_begin(uint8_t *bytes, uint8_t kind, const ks_archive_public_key *key);
void ksi_archive_key_file_end(uint8_t *bytes, size_t size);
/* `file_bytes` gives the right size for a set. */
KS_CHECKED ks_status ksi_archive_key_file_check(ks_archive_key_options *options, uint8_t kind,
                                                size_t (*file_bytes)(ks_peks_set),
                                                const uint8_t *bytes, size_t size);
bool ksi_archive_key_file_names(const uint8_t *bytes, const ks_archive_public_key *key);

#endif
