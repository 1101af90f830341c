/* Records are sealed and written as they come. The pairs wait in memory until the end. */
#include <stdlib.h>

#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "core/try.h"
#include "hxt/derive.h"
#include "hxt/output.h"
#include "hxt/shve.h"
#include "hxt/tables.h"

enum { PIECE = 4096 };

struct ks_hxt_builder {
    enum { ADDING, ENCRYPTING, SPENT } stage;
    unsigned capacity;
    ksi_hxt_tables tables;
    ksi_pile pairs, offsets;
    ksi_pile counts; /* after the note */
    ksi_hxt_output output;
};

/* A step that failed has left the builder half changed. */
static ks_status spend_unless_ok(ks_hxt_builder *builder, ks_status status) {
    builder->stage = status == KS_OK ? builder->stage : SPENT;
    return status;
}

static ks_status append(ksi_pile *pile, const void *data, size_t size) {
    void *room = ksi_pile_extend(pile, size);
    if (room && size) {
        memcpy(room, data, size);
    }
    return room ? KS_OK : KS_ERR_MEMORY;
}

static ks_status begin(ks_hxt_builder *builder, const ks_hxt_key *key, const uint8_t *seed) {
    ksi_hxt_tables *tables = &builder->tables;
    ks_hxt_info *info = &tables->layout.info;
    struct {
        uint8_t id[KS_KEY_ID_BYTES], coins[KSI_AES_KEY_BYTES];
    } drawn;
    KSI_TRY(ksi_hxt_layout_plan(&tables->layout));
    KSI_TRY(ksi_derive_fresh(&drawn, sizeof drawn, KSI_HXT_DOMAIN_BUILD, seed));
    memcpy(info->id, drawn.id, sizeof info->id);
    KSI_DECLASSIFY(info->id, sizeof info->id); /* it is in the descriptor */
    memcpy(info->key_id, key->id, sizeof info->key_id);
    ksi_hxt_secrets_derive(&tables->secrets, key, info->id);
    ksi_aes_init(&tables->coins.key, drawn.coins);
    ksi_wipe(&drawn, sizeof drawn);
    return append(&builder->offsets, &builder->output.size, KSI_HXT_OFFSET_BYTES);
}

ks_status ks_hxt_builder_new(ks_hxt_builder **builder, const ks_hxt_key *key, unsigned protocols,
                             const uint8_t *note, size_t note_size, const uint8_t *seed,
                             int descriptor) {
    if (!builder) {
        return KS_ERR_ARGUMENT;
    }
    *builder = NULL;
    if (!key || (!note && note_size) || descriptor < 0) {
        return KS_ERR_ARGUMENT;
    }
    ks_hxt_builder *made = ksi_secret_allocate(sizeof *made);
    if (!made) {
        return KS_ERR_MEMORY;
    }
    made->capacity = KSI_HXT_BUCKET_SLOTS;
    made->output.descriptor = descriptor;
    made->tables.layout = (ksi_hxt_layout){.info.protocols = protocols, .note_bytes = note_size};
    ks_status status = begin(made, key, seed);
    if (status == KS_OK) {
        status = append(&made->counts, note, note_size);
    }
    if (status == KS_OK) {
        *builder = made;
    } else {
        ks_hxt_builder_free(made);
    }
    return status;
}

void ksi_hxt_builder_crowd(ks_hxt_builder *builder, unsigned capacity) {
    builder->capacity = capacity;
}

static ks_status add(ks_hxt_builder *builder, ks_bytes record, const ks_bytes *words,
                     size_t count) {
    const ksi_hxt_secrets *secrets = &builder->tables.secrets;
    const uint32_t number = (uint32_t)builder->tables.layout.info.records++;
    ksi_hxt_pair *pairs = ksi_pile_extend(&builder->pairs, count * sizeof *pairs);
    uint8_t *sealed = pairs ? malloc(record.size + KSI_HXT_SEAL_BYTES) : NULL;
    if (!sealed) {
        return KS_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        pairs[i] = (ksi_hxt_pair){ksi_hxt_hash_word(secrets, words[i]), .record = number};
    }
    ksi_hxt_seal(secrets->keys.records, number, sealed, record.data, record.size);
    const ks_status status =
        ksi_hxt_output_write(&builder->output, sealed, record.size + KSI_HXT_SEAL_BYTES);
    free(sealed);
    KSI_TRY(status);
    return append(&builder->offsets, &builder->output.size, KSI_HXT_OFFSET_BYTES);
}

ks_status ks_hxt_builder_add(ks_hxt_builder *builder, const uint8_t *record, size_t record_size,
                             const ks_bytes *words, size_t count) {
    if (!builder || builder->stage != ADDING || (!record && record_size) ||
        !ksi_strings_valid(words, count)) {
        return KS_ERR_ARGUMENT;
    }
    if (record_size > KSI_HXT_MAX_RECORD_BYTES ||
        builder->tables.layout.info.records == UINT32_MAX ||
        count > KSI_HXT_MAX_PAIRS - builder->pairs.size / sizeof(ksi_hxt_pair)) {
        return KS_ERR_LIMIT;
    }
    return spend_unless_ok(builder, add(builder, (ks_bytes){record, record_size}, words, count));
}

static ks_status advance(ks_hxt_builder *builder, ks_device *device) {
    if (builder->stage == ADDING) {
        builder->stage = ENCRYPTING;
        builder->tables.layout.offsets = builder->output.size;
        KSI_TRY(ksi_hxt_tables_arrange(&builder->tables, (ksi_hxt_pair *)builder->pairs.data,
                                       builder->pairs.size / sizeof(ksi_hxt_pair),
                                       builder->capacity));
    }
    return ksi_hxt_tables_advance(&builder->tables, device);
}

ks_status ks_hxt_builder_advance(ks_hxt_builder *builder, ks_device *device, uint64_t *done,
                                 uint64_t *total) {
    if (!builder || builder->stage == SPENT || !done || !total) {
        return KS_ERR_ARGUMENT;
    }
    KSI_TRY(spend_unless_ok(builder, advance(builder, device)));
    *done = builder->tables.encrypted;
    *total = builder->tables.layout.info.pairs;
    return KS_OK;
}

static ks_status write_hidden_filter(ksi_hxt_output *output, const ksi_hxt_tables *tables) {
    uint8_t bits[PIECE], words[PIECE * KSI_SHVE_WORD_BYTES];
    ks_status status = KS_OK;
    for (uint64_t first = 0; status == KS_OK && first < tables->layout.bloom_bits; first += PIECE) {
        const size_t count = ksi_min(PIECE, tables->layout.bloom_bits - first);
        for (size_t i = 0; i < count; i++) {
            bits[i] = tables->hxt_filter[(first + i) / 8] >> i % 8 & 1;
        }
        ksi_shve_words(&tables->secrets.shve, words, first, bits, count);
        status = ksi_hxt_output_write(output, words, count * KSI_SHVE_WORD_BYTES);
    }
    ksi_wipe(bits, sizeof bits);
    return status;
}

static ks_status seal_counts(ks_hxt_builder *builder, ks_buffer *kept) {
    const ksi_hxt_tables *tables = &builder->tables;
    const ks_hxt_info *info = &tables->layout.info;
    ksi_pile *counts = &builder->counts;
    ksi_file_header header = {.kind = KSI_FILES_KIND_HXT_COUNTS};
    memcpy(header.key_id, info->id, sizeof info->id);
    for (size_t i = 0; i < info->pairs; i++) {
        if (i + 1 == info->pairs || tables->pairs[i + 1].place == 0) {
            uint8_t entry[KSI_HXT_COUNT_BYTES];
            KSI_PUT(entry, KSI_HXT_COUNT_WORD, tables->pairs[i].word.high);
            KSI_PUT(entry, KSI_HXT_COUNT_RECORDS, tables->pairs[i].place + 1);
            KSI_TRY(append(counts, entry, sizeof entry));
        }
    }
    KSI_TRY(ksi_message_new(kept, &header, counts->size + KSI_HXT_SEAL_BYTES));
    ksi_hxt_seal(tables->secrets.keys.counts, 0, ksi_message_body(kept), counts->data,
                 counts->size);
    return ksi_message_finish(kept, KS_OK);
}

/* The index's copy is padded as if every pair had a word of its own. */
static ks_status write_counts(ks_hxt_builder *builder, const ks_buffer *kept) {
    ksi_hxt_output *output = &builder->output;
    const size_t size = builder->counts.size + KSI_HXT_SEAL_BYTES;
    const uint64_t masked = size ^ builder->tables.secrets.keys.counts_length_mask;
    KSI_TRY(ksi_hxt_output_write(output, &masked, sizeof masked));
    KSI_TRY(ksi_hxt_output_write(output, ksi_message_body(kept), size));
    while (output->size < builder->tables.layout.end) {
        uint8_t padding[PIECE];
        ksi_hxt_coins_fill(&builder->tables.coins, padding, PIECE);
        KSI_TRY(ksi_hxt_output_write(output, padding,
                                     ksi_min(PIECE, builder->tables.layout.end - output->size)));
    }
    return KS_OK;
}

static ks_status write_descriptor(ks_hxt_builder *builder) {
    const ksi_hxt_layout *layout = &builder->tables.layout;
    ksi_file_header header = {KSI_FILES_KIND_HXT_INDEX, (uint8_t)layout->info.protocols,
                              .count = layout->info.records};
    memcpy(header.key_id, layout->info.key_id, KS_KEY_ID_BYTES);
    ks_buffer head;
    KSI_TRY(ksi_message_new(&head, &header, KSI_HXT_DESCRIPTOR_BYTES));
    uint8_t *body = ksi_message_body(&head);
    memcpy(body + KSI_HXT_DESCRIPTOR_ID_OFFSET, layout->info.id, KS_KEY_ID_BYTES);
    KSI_PUT(body, KSI_HXT_DESCRIPTOR_PAIRS, layout->info.pairs);
    KSI_PUT(body, KSI_HXT_DESCRIPTOR_RECORD_BYTES, layout->offsets);
    KSI_PUT(body, KSI_HXT_DESCRIPTOR_NOTE_BYTES, layout->note_bytes);
    KSI_PUT(body, KSI_HXT_DESCRIPTOR_ATTEMPT, layout->attempt);
    ksi_hxt_descriptor_tag(&builder->tables.secrets, body + KSI_HXT_DESCRIPTOR_TAG_OFFSET,
                           head.data);
    KSI_TRY(ksi_message_finish(&head, KS_OK));
    const ks_status status = ksi_hxt_output_finish(&builder->output, head.data);
    ks_buffer_free(&head);
    return status;
}

static ks_status finish(ks_hxt_builder *builder, ks_device *device, ks_buffer *counts) {
    const ksi_hxt_tables *tables = &builder->tables;
    const ksi_hxt_layout *layout = &tables->layout;
    ksi_hxt_output *output = &builder->output;
    do {
        KSI_TRY(advance(builder, device));
    } while (tables->encrypted < layout->info.pairs);
    KSI_TRY(ksi_hxt_output_write(output, builder->offsets.data, builder->offsets.size));
    KSI_TRY(ksi_hxt_output_write(output, tables->tset, layout->filter - layout->tset));
    KSI_TRY(ksi_hxt_output_write(output, tables->oxt_filter, layout->hidden - layout->filter));
    if (layout->info.protocols & KS_PROTOCOL_HXT) {
        KSI_TRY(write_hidden_filter(output, tables));
    }
    KSI_TRY(seal_counts(builder, counts));
    KSI_TRY(write_counts(builder, counts));
    return write_descriptor(builder);
}

ks_status ks_hxt_builder_finish(ks_hxt_builder *builder, ks_device *device, ks_hxt_info *info,
                                ks_buffer *counts) {
    if (ksi_buffer_clear(counts) != KS_OK || !builder || builder->stage == SPENT || !info) {
        return KS_ERR_ARGUMENT;
    }
    const ks_status status = finish(builder, device, counts);
    builder->stage = SPENT;
    *info = builder->tables.layout.info;
    if (status != KS_OK) {
        ks_buffer_free(counts);
    }
    return status;
}

void ks_hxt_builder_free(ks_hxt_builder *builder) {
    if (builder) {
        ksi_hxt_tables_free(&builder->tables);
        ksi_pile_free(&builder->pairs);
        ksi_pile_free(&builder->offsets);
        ksi_pile_free(&builder->counts);
        ksi_pile_free(&builder->output.checksums);
        ksi_secret_free(builder);
    }
}
