/* Retrieval over Paillier. A selection is n and k ciphertexts. A row is cut into columns of one
 * byte less than n, and the reply has the product of ciphertext[j]^column[j] for each. */
#include <pthread.h>
#include <stdlib.h>

#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "pir/backend.h"
#include "pir/paillier.h"

/* Rows that share one run of squarings. Their tables take 768 KiB. */
enum { BATCH = 32 };

typedef struct {
    const ksi_residues *ring;
    size_t size; /* of n; a ciphertext has twice that */
    const uint8_t *seed, *in;
    uint8_t *out;
    const ksi_factors *factors;
    uint32_t wanted;
    size_t width;
    const ksi_pir_rows *rows;
    size_t tasks_per_column;
    ksi_residue *products;
    pthread_mutex_t lock; /* over `products` */
} job;

typedef struct {
    ksi_residue bases[BATCH];
    uint8_t exponents[BATCH * KSI_MAX_LIMBS * KSI_LIMB_BYTES];
    mp_limb_t tables[BATCH * KSI_WINDOW_ENTRIES * 2 * KSI_MAX_LIMBS];
} batch;

static size_t column_count(size_t modulus_bytes, size_t width) {
    return ksi_pir_divide_up(width, modulus_bytes - 1);
}

static size_t column_start(const job *work, size_t column) {
    return column * (work->size - 1);
}

static size_t column_bytes(const job *work, size_t column) {
    return ksi_min(work->size - 1, work->width - column_start(work, column));
}

static ks_status load(ks_pir_key *key) {
    const ks_status status = ksi_factors_load(&key->factors, key->secret + KS_SEED_BYTES,
                                              ksi_pir_modulus_bytes(key->params), 2);
    if (status == KS_OK) {
        ksi_paillier_prepare(&key->factors);
    }
    return status;
}

static size_t selection_bytes(const ksi_pir_session *session) {
    return (1 + 2 * session->k) * ksi_pir_modulus_bytes(session->params);
}

static size_t reply_bytes(const ksi_pir_session *session, ksi_pir_shape shape) {
    const size_t size = ksi_pir_modulus_bytes(session->params);
    return column_count(size, shape.width) * 2 * size;
}

static ks_status select_row(void *context, size_t row, unsigned worker) {
    (void)worker;
    const job *work = context;
    ksi_residue zero, bit = {ksi_ct_equal((uint32_t)row, work->wanted) & 1};
    ksi_paillier_zero_by_factors(work->factors, zero, work->seed, row);
    ksi_paillier_seal(work->ring, work->out + row * 2 * work->size, zero, bit);
    ksi_wipe(zero, sizeof zero);
    ksi_wipe(bit, sizeof *bit);
    return KS_OK;
}

static ks_status select_rows(const ksi_pir_session *session, const ks_pir_key *key, uint32_t wanted,
                             const uint8_t *seed, uint8_t *selection) {
    const size_t size = ksi_pir_modulus_bytes(session->params);
    memcpy(selection, key->factors.ring.modulus, size);
    job work = {&key->factors.ring, size, seed, .out = selection + size, .factors = &key->factors,
                .wanted = wanted};
    return ksi_parallel_for(ks_device_threads(session->device), session->k, select_row, &work);
}

static ks_status raise_batch(const job *work, mp_limb_t *out, size_t column, size_t first) {
    batch *scratch = malloc(sizeof *scratch);
    if (!scratch) {
        return KS_ERR_MEMORY;
    }
    const size_t count = ksi_min(BATCH, work->rows->shape.rows - first);
    const size_t size = column_bytes(work, column);
    for (size_t i = 0; i < count; i++) {
        ksi_residue_import(work->ring, scratch->bases[i], work->in + (first + i) * 2 * work->size,
                           2 * work->size);
        ksi_pir_rows_read(work->rows, scratch->exponents + i * size,
                          (first + i) * work->width + column_start(work, column), size);
    }
    ksi_residue_powers(work->ring, out, scratch->bases, scratch->exponents, size, count,
                       scratch->tables);
    ksi_wipe(scratch->exponents, sizeof scratch->exponents);
    free(scratch);
    return KS_OK;
}

/* A column's first task is a fresh encryption of 0, which hides the rows that were not selected. */
static ks_status answer_part(void *context, size_t index, unsigned worker) {
    (void)worker;
    job *work = context;
    const size_t column = index / work->tasks_per_column, part = index % work->tasks_per_column;
    ksi_residue factor;
    if (part == 0) {
        ksi_paillier_zero(work->ring, factor, work->seed, column);
    } else if (raise_batch(work, factor, column, (part - 1) * BATCH) != KS_OK) {
        return KS_ERR_MEMORY;
    }
    pthread_mutex_lock(&work->lock);
    ksi_residue_multiply(work->ring, work->products[column], work->products[column], factor);
    pthread_mutex_unlock(&work->lock);
    ksi_wipe(factor, sizeof factor);
    return KS_OK;
}

static ks_status reply(const ksi_pir_session *session, const uint8_t *selection,
                       const ksi_pir_rows *rows, const uint8_t *seed, uint8_t *out) {
    const size_t size = ksi_pir_modulus_bytes(session->params);
    const size_t columns = column_count(size, rows->shape.width);
    ksi_residues ring;
    if (ksi_public_ring(&ring, selection, size, 2) != KS_OK ||
        !ksi_ciphertexts_valid(&ring, selection + size, rows->shape.rows)) {
        return KS_ERR_MALFORMED;
    }
    job work = {&ring,
                size,
                seed,
                selection + size,
                .width = rows->shape.width,
                .rows = rows,
                .tasks_per_column = 1 + ksi_pir_divide_up(rows->shape.rows, BATCH),
                .products = ksi_allocate(columns, sizeof(ksi_residue)),
                .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!work.products) {
        return KS_ERR_MEMORY;
    }
    for (size_t column = 0; column < columns; column++) {
        work.products[column][0] = 1; /* plain, so that the product is plain too */
    }
    const ks_status status = ksi_parallel_for(ks_device_threads(session->device),
                                              columns * work.tasks_per_column, answer_part, &work);
    for (size_t column = 0; column < columns; column++) {
        ksi_residue_join(&ring, out + column * 2 * size, work.products[column]);
    }
    free(work.products);
    return status;
}

static ks_status decode_column(void *context, size_t column, unsigned worker) {
    (void)worker;
    const job *work = context;
    const size_t size = column_bytes(work, column);
    uint8_t plaintext[KSI_MAX_LIMBS * KSI_LIMB_BYTES];
    ksi_paillier_open(work->factors, plaintext, work->in + column * 2 * work->size);
    memcpy(work->out + column_start(work, column), plaintext, size);
    ksi_wipe(plaintext, sizeof plaintext);
    return KS_OK;
}

static ks_status decode(const ksi_pir_session *session, const ks_pir_key *key, uint32_t wanted,
                        ksi_pir_shape shape, const uint8_t *in, uint8_t *row) {
    (void)wanted;
    const size_t size = ksi_pir_modulus_bytes(session->params);
    const size_t columns = column_count(size, shape.width);
    if (!ksi_ciphertexts_valid(&key->factors.ring, in, columns)) {
        return KS_ERR_MALFORMED;
    }
    job work = {.size = size, .in = in, .out = row, .factors = &key->factors, .width = shape.width};
    return ksi_parallel_for(ks_device_threads(session->device), columns, decode_column, &work);
}

const ksi_pir_backend ksi_pir_paillier = {load,        selection_bytes, reply_bytes,
                                          select_rows, reply,           decode};
