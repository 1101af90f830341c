#include "archive/keywords.h"

#include "core/bytes.h"
#include "core/keccak.h"
#include "core/memory.h"

#define NUMBER_BYTES 4
#define MAX_KEYWORD_BYTES 0x7fffffff
/* Room for the mode, the epoch and two lengths, or for the mode and a keyed hash. */
#define FRAMING_BYTES (1 + KSI_ARCHIVE_KEY_BYTES)

bool ksi_epoch_of(uint32_t *epoch, uint32_t date, ks_archive_epochs epochs) {
    const uint32_t year = date / 10000, month = date / 100 % 100, day = date % 100;
    if (date && (year < 1 || year > 9999 || month < 1 || month > 12 || day > 31)) {
        return false;
    }
    *epoch = epochs == KS_EPOCHS_NONE ? 0 : epochs == KS_EPOCHS_MONTH ? date - day : date;
    return epochs == KS_EPOCHS_NONE || (epochs == KS_EPOCHS_MONTH ? date : day);
}

static uint8_t *put_string(uint8_t *out, const uint8_t *data, size_t size) {
    ksi_store32(out, (uint32_t)size);
    if (size) {
        memcpy(out + NUMBER_BYTES, data, size);
    }
    return out + NUMBER_BYTES + size;
}

/* Returns the size, which is at most FRAMING_BYTES more than the keyword's. */
static size_t encode(uint8_t *out, const ks_archive_public_key *key, uint32_t epoch,
                     ks_bytes keyword) {
    const uint8_t *colon = keyword.size ? memrchr(keyword.data, ':', keyword.size) : NULL;
    const size_t field_size = colon ? (size_t)(colon - keyword.data) : 0;
    out[0] = (uint8_t)key->options.keyed;
    ksi_store32(out + 1, epoch);
    uint8_t *end = put_string(out + 1 + NUMBER_BYTES, keyword.data, field_size);
    end = colon ? put_string(end, colon + 1, keyword.size - field_size - 1)
                : put_string(end, keyword.data, keyword.size);
    if (!key->options.keyed) {
        return (size_t)(end - out);
    }
    ksi_shake shake;
    ksi_shake256_begin(&shake, KSI_ARCHIVE_DOMAIN_KEYWORD);
    ksi_shake_absorb(&shake, key->sender_secret, KSI_ARCHIVE_KEY_BYTES);
    ksi_shake_absorb(&shake, out, (size_t)(end - out));
    ksi_shake_squeeze(&shake, out + 1, KSI_ARCHIVE_KEY_BYTES);
    ksi_wipe(&shake, sizeof shake);
    return 1 + KSI_ARCHIVE_KEY_BYTES;
}

ks_status ksi_keywords_encode(ksi_encoded_keywords *encoded, const ks_archive_public_key *key,
                              uint32_t date, const ks_bytes *keywords, size_t count) {
    *encoded = (ksi_encoded_keywords){0};
    uint32_t epoch;
    if (!ksi_strings_valid(keywords, count) || !ksi_epoch_of(&epoch, date, key->options.epochs)) {
        return KS_ERR_ARGUMENT;
    }
    if (!ks_archive_public_key_can_send(key)) {
        return KS_ERR_KIND;
    }
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t room = sizeof(ks_bytes) + FRAMING_BYTES + keywords[i].size;
        if (keywords[i].size > MAX_KEYWORD_BYTES || __builtin_add_overflow(total, room, &total)) {
            return KS_ERR_LIMIT;
        }
    }
    ks_bytes *words = ksi_allocate(1, total);
    if (!words) {
        return KS_ERR_MEMORY;
    }
    uint8_t *next = (uint8_t *)(words + count);
    for (size_t i = 0; i < count; i++) {
        words[i] = (ks_bytes){next, encode(next, key, epoch, keywords[i])};
        next += words[i].size;
    }
    *encoded = (ksi_encoded_keywords){words, total};
    return KS_OK;
}

void ksi_keywords_free(ksi_encoded_keywords *encoded) {
    ksi_wipe_and_free(encoded->words, encoded->allocated);
}

ks_status ks_archive_trapdoors(ks_device *device, const ks_archive_secret_key *key, uint32_t date,
                               const ks_bytes *keywords, size_t count, uint8_t *trapdoors,
                               size_t trapdoors_size) {
    if (!key) {
        return KS_ERR_ARGUMENT;
    }
    ksi_encoded_keywords encoded;
    ks_status status = ksi_keywords_encode(&encoded, key->public_key, date, keywords, count);
    if (status == KS_OK) {
        status =
            ks_peks_trapdoors(device, key->peks, encoded.words, count, trapdoors, trapdoors_size);
    }
    ksi_keywords_free(&encoded);
    return status;
}
