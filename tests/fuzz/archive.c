/* The archive's key files, and the memos in its query files. */
#include "../support/sample_segment.h"
#include "fuzz.h"

static void prepare_keys(void) {
    ks_archive_secret_key *owner;
    OK(ks_archive_keygen(&owner, &(ks_archive_key_options){SAMPLE_SET, KS_EPOCHS_NONE, 1}));
    const ks_archive_public_key *key = ks_archive_secret_key_public(owner);
    OK(ks_archive_public_key_export(key, scratch, ks_archive_public_key_bytes(SAMPLE_SET)));
    add_seed(scratch, ks_archive_public_key_bytes(SAMPLE_SET));
    OK(ks_archive_sender_key_export(key, scratch, ks_archive_sender_key_bytes(SAMPLE_SET)));
    add_seed(scratch, ks_archive_sender_key_bytes(SAMPLE_SET));
    OK(ks_archive_secret_key_export(owner, NULL, 0, scratch,
                                    ks_archive_secret_key_bytes(SAMPLE_SET)));
    add_seed(scratch, ks_archive_secret_key_bytes(SAMPLE_SET));
}

/* With no passphrase, so that no input can ask for minutes of Argon2. */
static bool read_key(const uint8_t *data, size_t size) {
    ks_archive_public_key *public_key;
    ks_archive_secret_key *secret_key;
    const ks_status as_public = ks_archive_public_key_import(&public_key, data, size);
    const ks_status as_secret = ks_archive_secret_key_import(&secret_key, data, size, NULL, 0);
    ks_archive_public_key_free(public_key);
    ks_archive_secret_key_free(secret_key);
    return as_public == KS_OK || as_secret == KS_OK;
}

const fuzz_target archive_key_target = {"archive_key", prepare_keys, read_key};

static ks_archive_secret_key *memo_owner;

static void prepare_memos(void) {
    static const uint8_t text[] = "{\"texts\": [\"root\"]}";
    const size_t size = sizeof text + KS_ARCHIVE_MEMO_BYTES;
    OK(ks_archive_keygen(&memo_owner, &(ks_archive_key_options){.set = SAMPLE_SET}));
    OK(ks_archive_memo_seal(memo_owner, text, sizeof text, scratch, size));
    add_seed(scratch, size);
}

static bool read_memo(const uint8_t *data, size_t size) {
    const size_t text_size = size < KS_ARCHIVE_MEMO_BYTES ? 0 : size - KS_ARCHIVE_MEMO_BYTES;
    uint8_t *text = malloc(text_size + !text_size);
    const ks_status status = ks_archive_memo_open(memo_owner, data, size, text, text_size);
    free(text);
    return status == KS_OK;
}

const fuzz_target memo_target = {"memo", prepare_memos, read_memo};
