#include "hxt/tables.h"

#include <sodium.h>
#include <stdlib.h>

#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/try.h"
#include "hxt/derive.h"

enum {
    RUN = 256,          /* pairs that share one inversion */
    RUNS_PER_STEP = 16, /* for each thread */
};

typedef struct {
    uint8_t taken[KSI_HXT_BUCKET_SLOTS / 8];
    uint8_t count;
} bucket;

void ksi_hxt_coins_fill(ksi_hxt_coins *coins, uint8_t *out, size_t size) {
    enum { PIECE = 4096 };
    for (size_t done = 0; done < size; done += PIECE) {
        ksi_aes_prf(&coins->key, out + done, coins->counter++,
                    ksi_min(PIECE, size - done) / KSI_AES_BLOCK_BYTES);
    }
}

static uint64_t draw_below(ksi_hxt_coins *coins, uint64_t bound) {
    uint8_t block[KSI_AES_BLOCK_BYTES];
    ksi_hxt_coins_fill(coins, block, sizeof block);
    KSI_DECLASSIFY(block, sizeof block); /* building is not oblivious: see docs/hxt.md */
    return ksi_scale(ksi_load64(block), bound);
}

static int by_word_and_record(const void *x, const void *y) {
    const ksi_hxt_pair *a = x, *b = y;
    const int order = ksi_hxt_compare_hashes(a, b);
    return order ? order : (a->record > b->record) - (a->record < b->record);
}

/* Returns how many pairs are distinct. Each list is shuffled as it grows (Fisher and Yates). */
static size_t make_lists(ksi_hxt_coins *coins, ksi_hxt_pair *pairs, size_t count) {
    if (count) {
        qsort(pairs, count, sizeof *pairs, by_word_and_record);
    }
    size_t kept = 0, list = 0;
    ksi_hxt_pair previous = {0};
    for (size_t i = 0; i < count; i++) {
        if (i && by_word_and_record(&previous, &pairs[i]) == 0) {
            continue;
        }
        list = i && ksi_hxt_compare_hashes(&previous, &pairs[i]) == 0 ? list : kept;
        previous = pairs[i];
        const size_t other = list + draw_below(coins, kept - list + 1);
        pairs[kept] = (ksi_hxt_pair){previous.word, pairs[other].record, (uint32_t)(kept - list)};
        pairs[other].record = previous.record;
        kept++;
    }
    return kept;
}

/* Gives each pair a random free slot, so that a slot's number says nothing of the other words.
 * False if a bucket overflows. */
static bool assign_slots(ksi_hxt_tables *tables, bucket *buckets, unsigned capacity) {
    struct {
        uint8_t stag[KSI_AES_KEY_BYTES], pad[KSI_HXT_TUPLE_BYTES];
        ksi_aes key;
    } s;
    memset(buckets, 0, tables->layout.buckets * sizeof *buckets);
    size_t i = 0;
    for (; i < tables->layout.info.pairs; i++) {
        const ksi_hxt_pair *pair = &tables->pairs[i];
        if (pair->place == 0) {
            ksi_hxt_stag(&tables->secrets, s.stag, pair->word, tables->layout.attempt);
            ksi_aes_init(&s.key, s.stag);
        }
        bucket *home = &buckets[ksi_hxt_locate(&tables->layout, &s.key, pair->place, s.pad)];
        if (home->count++ == capacity) {
            break;
        }
        uint64_t slot;
        do {
            slot = draw_below(&tables->coins, KSI_HXT_BUCKET_SLOTS);
        } while (home->taken[slot / 8] >> slot % 8 & 1);
        home->taken[slot / 8] |= (uint8_t)(1 << slot % 8);
        tables->slots[i] = (uint8_t)slot;
    }
    ksi_wipe(&s, sizeof s);
    return i == tables->layout.info.pairs;
}

ks_status ksi_hxt_tables_arrange(ksi_hxt_tables *tables, ksi_hxt_pair *pairs, size_t count,
                                 unsigned capacity) {
    ksi_hxt_layout *layout = &tables->layout;
    tables->pairs = pairs;
    layout->info.pairs = make_lists(&tables->coins, pairs, count);
    KSI_TRY(ksi_hxt_layout_plan(layout));
    tables->slots = ksi_allocate(layout->info.pairs, 1);
    tables->tset = ksi_allocate(layout->buckets, KSI_HXT_BUCKET_BYTES);
    tables->hxt_filter = ksi_allocate(layout->bloom_bits / 8, 1);
    tables->oxt_filter = ksi_allocate(layout->bloom_bits / 8, 1);
    bucket *buckets = ksi_allocate(layout->buckets, sizeof *buckets);
    const bool allocated =
        tables->slots && tables->tset && tables->hxt_filter && tables->oxt_filter && buckets;
    if (allocated) {
        while (!assign_slots(tables, buckets, capacity)) {
            layout->attempt++;
        }
        /* A free slot looks like a used one. */
        ksi_hxt_coins_fill(&tables->coins, tables->tset, layout->buckets * KSI_HXT_BUCKET_BYTES);
    }
    ksi_wipe_and_free(buckets, layout->buckets * sizeof *buckets);
    return allocated ? KS_OK : KS_ERR_MEMORY;
}

static ks_status add_xtag(const ksi_hxt_layout *layout, uint8_t *filter, const ksi_scalar power,
                          const ksi_scalar xind) {
    uint8_t xtag[KSI_HXT_POINT_BYTES];
    uint64_t positions[KSI_HXT_BLOOM_HASHES];
    KSI_TRY(ksi_hxt_raise(xtag, power, xind));
    KSI_DECLASSIFY(xtag, sizeof xtag); /* building is not oblivious */
    ksi_hxt_positions(layout, positions, xtag);
    for (size_t i = 0; i < KSI_HXT_BLOOM_HASHES; i++) {
        __atomic_fetch_or(filter + positions[i] / 8, 1 << positions[i] % 8, __ATOMIC_RELAXED);
    }
    return KS_OK;
}

/* A run's tuples until its z are inverted. */
typedef struct {
    ksi_hxt_word word;
    ksi_aes stag;
    ksi_scalar xind, product, inverse, blinded;
    ksi_scalar z[RUN];
    ksi_scalar numerators[RUN]; /* xind, times every z before this one */
    uint8_t *blinded_fields[RUN];
} run;

/* Sets a pair's Bloom bits and writes its tuple, all but y. */
static ks_status begin_pair(const ksi_hxt_tables *tables, run *work, size_t first, size_t i) {
    const ksi_hxt_layout *layout = &tables->layout;
    const ksi_hxt_pair *pair = &tables->pairs[first + i];
    if (i == 0 || pair->place == 0) {
        ksi_hxt_word_derive(&tables->secrets, &work->word, pair->word, layout->attempt);
        ksi_aes_init(&work->stag, work->word.stag);
    }
    ksi_hxt_scalar(&tables->secrets.xind, work->xind, pair->record);
    if (layout->info.protocols & KS_PROTOCOL_HXT) {
        KSI_TRY(add_xtag(layout, tables->hxt_filter, work->word.hxt_power, work->xind));
    }
    if (layout->info.protocols & KS_PROTOCOL_OXT) {
        KSI_TRY(add_xtag(layout, tables->oxt_filter, work->word.oxt_power, work->xind));
    }
    ksi_hxt_scalar(&work->word.list, work->z[i], pair->place);
    crypto_core_ristretto255_scalar_mul(work->numerators[i], work->xind, work->product);
    crypto_core_ristretto255_scalar_mul(work->product, work->product, work->z[i]);

    uint8_t pad[KSI_HXT_TUPLE_BYTES];
    const uint64_t home = ksi_hxt_locate(layout, &work->stag, pair->place, pad);
    uint8_t *tuple = tables->tset + home * KSI_HXT_BUCKET_BYTES +
                     (size_t)tables->slots[first + i] * KSI_HXT_TUPLE_BYTES;
    memset(tuple, 0, KSI_HXT_TUPLE_BYTES);
    KSI_PUT(tuple, KSI_HXT_TUPLE_RECORD,
            ksi_hxt_mask_record(&work->word, pair->place, pair->record));
    ksi_xor(tuple, pad, sizeof pad);
    work->blinded_fields[i] = tuple + KSI_HXT_TUPLE_BLINDED_OFFSET;
    return KS_OK;
}

/* y = xind / z. One inversion, of the product of every z, serves the run (Montgomery's trick). */
static ks_status encrypt_run(void *context, size_t index, unsigned worker) {
    (void)worker;
    const ksi_hxt_tables *tables = context;
    const size_t first = tables->encrypted + index * RUN;
    const size_t count = ksi_min(RUN, tables->layout.info.pairs - first);
    run work = {.product = {1}};
    ks_status status = KS_OK;
    for (size_t i = 0; status == KS_OK && i < count; i++) {
        status = begin_pair(tables, &work, first, i);
    }
    int is_zero = crypto_core_ristretto255_scalar_invert(work.inverse, work.product);
    KSI_DECLASSIFY(&is_zero, sizeof is_zero); /* once in 2^244 */
    status = is_zero ? KS_ERR_BAD_KEY : status;
    for (size_t i = count; status == KS_OK && i--;) {
        crypto_core_ristretto255_scalar_mul(work.blinded, work.numerators[i], work.inverse);
        crypto_core_ristretto255_scalar_mul(work.inverse, work.inverse, work.z[i]);
        ksi_xor(work.blinded_fields[i], work.blinded, sizeof work.blinded);
    }
    ksi_wipe(&work, sizeof work);
    return status;
}

ks_status ksi_hxt_tables_advance(ksi_hxt_tables *tables, ks_device *device) {
    const unsigned threads = ks_device_threads(device);
    const size_t count = ksi_min((size_t)threads * RUNS_PER_STEP * RUN,
                                 tables->layout.info.pairs - tables->encrypted);
    KSI_TRY(ksi_parallel_for(threads, (count + RUN - 1) / RUN, encrypt_run, tables));
    tables->encrypted += count;
    return KS_OK;
}

void ksi_hxt_tables_free(ksi_hxt_tables *tables) {
    ksi_wipe_and_free(tables->slots, tables->layout.info.pairs);
    ksi_wipe_and_free(tables->hxt_filter, tables->layout.bloom_bits / 8);
    free(tables->oxt_filter);
    free(tables->tset);
}
