#include "hxt/shve.h"

#include <keysieve/shve.h>
#include <sodium.h>

#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "core/message.h"
#include "core/parallel.h"
#include "core/try.h"
#include "hxt/derive.h"

enum {
    WORD = KSI_SHVE_WORD_BYTES,
    RUN = 256,      /* words encrypted at once, within the first-level cache */
    TASK = 1 << 16, /* words for a thread at a time */
};

static void encode(uint8_t *block, uint64_t position, uint8_t symbol) {
    ksi_store64(block, position);
    ksi_store64(block + 8, symbol);
}

void ksi_shve_words(const ksi_aes *key, uint8_t *out, uint64_t first, const uint8_t *symbols,
                    size_t count) {
    for (size_t done = 0; done < count; done += RUN) {
        const size_t run = ksi_min(RUN, count - done);
        for (size_t i = done; i < done + run; i++) {
            encode(out + i * WORD, first + i, symbols[i]);
        }
        ksi_aes_encrypt(key, out + done * WORD, run);
    }
}

void ksi_shve_add(const ksi_aes *key, uint8_t *sum, const uint64_t *positions, size_t count,
                  const uint8_t *vector) {
    uint8_t words[RUN][WORD];
    for (size_t done = 0; done < count; done += RUN, positions += RUN) {
        const size_t run = ksi_min(RUN, count - done);
        for (size_t i = 0; i < run; i++) {
            encode(words[i], positions[i], vector ? vector[positions[i]] : 1);
        }
        ksi_aes_encrypt(key, (uint8_t *)words, run);
        for (size_t i = 0; i < run; i++) {
            ksi_xor(sum, words[i], WORD);
        }
    }
    ksi_wipe(words, ksi_min(count, RUN) * WORD);
}

/* Zeros, encrypted with SHAKE256 as a stream cipher. */
static void encrypt_zeros(uint8_t *check, const uint8_t *key) {
    uint8_t padded[KS_SEED_BYTES] = {0};
    memcpy(padded, key, WORD);
    ksi_derive(check, KSI_HXT_LOCK_CHECK_BYTES, KSI_HXT_DOMAIN_SHVE_CHECK, padded, "", 0);
    ksi_wipe(padded, sizeof padded);
}

void ksi_shve_lock(uint8_t *lock, const uint8_t *sum, const uint8_t *fresh) {
    memcpy(lock, fresh, WORD);
    ksi_xor(lock, sum, WORD);
    encrypt_zeros(lock + KSI_HXT_LOCK_CHECK_OFFSET, fresh);
    KSI_DECLASSIFY(lock, KSI_HXT_LOCK_BYTES); /* it is sent */
}

/* Every byte of the plaintext is compared. */
bool ksi_shve_opens(const uint8_t *lock, const uint8_t *sum) {
    uint8_t key[WORD], check[KSI_HXT_LOCK_CHECK_BYTES];
    memcpy(key, lock, WORD);
    ksi_xor(key, sum, WORD);
    encrypt_zeros(check, key);
    return crypto_verify_32(check, lock + KSI_HXT_LOCK_CHECK_OFFSET) == 0;
}

size_t ks_shve_ciphertext_bytes(size_t width) {
    return width <= (SIZE_MAX - KSI_FILES_HEADER_BYTES) / WORD
               ? KSI_FILES_HEADER_BYTES + width * WORD
               : 0;
}

static ksi_file_header header_for(uint8_t kind, const uint8_t *key, size_t width) {
    ksi_file_header header = {kind, .count = width};
    ksi_derive(header.key_id, KS_KEY_ID_BYTES, KSI_HXT_DOMAIN_SHVE_KEY_ID, key, "", 0);
    KSI_DECLASSIFY(header.key_id, KS_KEY_ID_BYTES); /* it is sent */
    return header;
}

typedef struct {
    ksi_aes key;
    const uint8_t *vector;
    size_t width;
    uint8_t *words;
} job;

static ks_status encrypt_part(void *context, size_t index, unsigned worker) {
    (void)worker;
    const job *work = context;
    const size_t first = index * TASK;
    ksi_shve_words(&work->key, work->words + first * WORD, first, work->vector + first,
                   ksi_min(TASK, work->width - first));
    return KS_OK;
}

ks_status ks_shve_encrypt(ks_device *device, const uint8_t *vector, size_t width,
                          const uint8_t *seed, uint8_t *key, size_t key_size, uint8_t *ciphertext,
                          size_t ciphertext_size) {
    if (!vector || !width || !key || !ciphertext) {
        return KS_ERR_ARGUMENT;
    }
    if (key_size != KS_SHVE_KEY_BYTES || !ciphertext_size ||
        ciphertext_size != ks_shve_ciphertext_bytes(width)) {
        return KS_ERR_LENGTH;
    }
    KSI_TRY(ksi_derive_fresh(key, key_size, KSI_HXT_DOMAIN_SHVE_KEY, seed));
    const ksi_file_header header = header_for(KSI_FILES_KIND_SHVE_CIPHERTEXT, key, width);
    ksi_file_header_write(ciphertext, &header);
    job work = {.vector = vector, .width = width, .words = ciphertext + KSI_FILES_HEADER_BYTES};
    ksi_aes_init(&work.key, key);
    const ks_status status =
        ksi_parallel_for(ks_device_threads(device), (width + TASK - 1) / TASK, encrypt_part, &work);
    ksi_wipe(&work, sizeof work);
    return status;
}

/* Lists the fixed positions among the RUN from `first` on. A bitmap names none twice. */
static size_t list_fixed(uint64_t *positions, const uint8_t *fixed, size_t first, size_t width) {
    size_t count = 0;
    for (size_t i = first; i < ksi_min(first + RUN, width); i++) {
        positions[count] = i;
        count += fixed[i / 8] >> i % 8 & 1;
    }
    return count;
}

static bool fixes_beyond(const uint8_t *fixed, size_t width) {
    return width % 8 && fixed[width / 8] >> width % 8;
}

ks_status ks_shve_token(const uint8_t *key, size_t key_size, const uint8_t *values, size_t width,
                        const uint8_t *fixed, size_t fixed_size, const uint8_t *seed,
                        ks_buffer *token) {
    if (ksi_buffer_clear(token) != KS_OK || !key || !values || !width ||
        !ks_shve_ciphertext_bytes(width)) {
        return KS_ERR_ARGUMENT;
    }
    const size_t bitmap_size = ksi_packed_bytes(width, 1);
    if (key_size != KS_SHVE_KEY_BYTES || fixed_size != (fixed ? bitmap_size : 0)) {
        return KS_ERR_LENGTH;
    }
    if (fixed && fixes_beyond(fixed, width)) {
        return KS_ERR_ARGUMENT;
    }
    const ksi_file_header header = header_for(KSI_FILES_KIND_SHVE_TOKEN, key, width);
    KSI_TRY(ksi_message_new(token, &header, KSI_HXT_LOCK_BYTES + bitmap_size));
    uint8_t *lock = ksi_message_body(token), *bitmap = lock + KSI_HXT_LOCK_BYTES;
    if (fixed) {
        memcpy(bitmap, fixed, bitmap_size);
    } else {
        memset(bitmap, 0xff, bitmap_size);
        bitmap[bitmap_size - 1] >>= -width % 8;
    }
    struct {
        ksi_aes key;
        uint8_t sum[WORD], fresh[WORD];
    } s = {0};
    const ks_status status = ksi_derive_fresh(s.fresh, WORD, KSI_HXT_DOMAIN_SHVE_TOKEN, seed);
    ksi_aes_init(&s.key, key);
    uint64_t positions[RUN];
    for (size_t first = 0; first < width; first += RUN) {
        ksi_shve_add(&s.key, s.sum, positions, list_fixed(positions, bitmap, first, width), values);
    }
    ksi_shve_lock(lock, s.sum, s.fresh);
    ksi_wipe(&s, sizeof s);
    return ksi_message_finish(token, status);
}

ks_status ks_shve_query(const uint8_t *token, size_t token_size, const uint8_t *ciphertext,
                        size_t ciphertext_size, int *matches) {
    if (!matches) {
        return KS_ERR_ARGUMENT;
    }
    *matches = 0;
    ksi_file_header pattern, vector;
    ks_bytes body;
    KSI_TRY(ksi_message_open(&pattern, &body, KSI_FILES_KIND_SHVE_TOKEN, token, token_size));
    KSI_TRY(
        ksi_file_header_read(&vector, KSI_FILES_KIND_SHVE_CIPHERTEXT, ciphertext, ciphertext_size));
    const size_t width = vector.count, needed = ks_shve_ciphertext_bytes(width);
    if (ciphertext_size != needed || pattern.set || vector.set) {
        return ciphertext_size < needed ? KS_ERR_TRUNCATED : KS_ERR_MALFORMED;
    }
    if (memcmp(pattern.key_id, vector.key_id, KS_KEY_ID_BYTES) != 0) {
        return KS_ERR_KEY_MISMATCH;
    }
    if (pattern.count != width) {
        return KS_ERR_MISMATCH;
    }
    if (body.size != KSI_HXT_LOCK_BYTES + ksi_packed_bytes(width, 1) ||
        fixes_beyond(body.data + KSI_HXT_LOCK_BYTES, width)) {
        return KS_ERR_MALFORMED;
    }
    uint8_t sum[WORD] = {0};
    uint64_t positions[RUN];
    for (size_t first = 0; first < width; first += RUN) {
        const size_t count = list_fixed(positions, body.data + KSI_HXT_LOCK_BYTES, first, width);
        for (size_t i = 0; i < count; i++) {
            ksi_xor(sum, ciphertext + KSI_FILES_HEADER_BYTES + positions[i] * WORD, WORD);
        }
    }
    *matches = ksi_shve_opens(body.data, sum);
    return KS_OK;
}
