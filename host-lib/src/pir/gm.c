/* Goldwasser-Micali: a bit b is (-1)^b r^2 modulo n, and a product of ciphertexts adds their bits
 * modulo 2. A selection is n and k ciphertexts; a reply has a ciphertext for each bit of a row.
 *
 * Montgomery's R is a square, so ciphertexts are used as they stand, in or out of his form. */
#include "core/bytes.h"
#include "core/ct.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "pir/backend.h"

/* The bytes of a row that one task answers. Each task makes its own tables. */
enum { LEAST_SPAN = 16, GREATEST_SPAN = 128 };

typedef struct {
    const ksi_residues *ring;
    size_t size; /* of a ciphertext */
    const uint8_t *seed, *in;
    uint8_t *out;
    uint32_t wanted;
    const ksi_pir_rows *rows;
    size_t span;
} job;

static ks_status load(ks_pir_key *key) {
    return ksi_factors_load(&key->factors, key->secret + KS_SEED_BYTES,
                            ksi_pir_modulus_bytes(key->params), 1);
}

static size_t selection_bytes(const ksi_pir_session *session) {
    return (1 + session->k) * ksi_pir_modulus_bytes(session->params);
}

static size_t reply_bytes(const ksi_pir_session *session, ksi_pir_shape shape) {
    return 8 * shape.width * ksi_pir_modulus_bytes(session->params);
}

static void encrypt_zero(const job *work, mp_limb_t *out, size_t stream) {
    ksi_residue_random(work->ring, out, work->seed, stream);
    ksi_residue_multiply(work->ring, out, out, out);
}

static ks_status select_row(void *context, size_t row, unsigned worker) {
    (void)worker;
    const job *work = context;
    ksi_residue zero, one;
    encrypt_zero(work, zero, row);
    mpn_sub_n(one, work->ring->modulus, zero, work->ring->limbs);
    mpn_cnd_swap(ksi_ct_equal((uint32_t)row, work->wanted), zero, one, work->ring->limbs);
    memcpy(work->out + row * work->size, zero, work->size);
    return KS_OK;
}

static ks_status select_rows(const ksi_pir_session *session, const ks_pir_key *key, uint32_t wanted,
                             const uint8_t *seed, uint8_t *selection) {
    const size_t size = ksi_pir_modulus_bytes(session->params);
    memcpy(selection, key->factors.ring.modulus, size);
    job work = {&key->factors.ring, size, seed, .out = selection + size, .wanted = wanted};
    return ksi_parallel_for(ks_device_threads(session->device), session->k, select_row, &work);
}

/* Entry e is the product of the ciphertexts of the rows first + i, for each bit i of e. */
static void tabulate(const job *work, mp_limb_t *table, size_t first, size_t count) {
    const size_t limbs = (size_t)work->ring->limbs;
    memcpy(table, work->ring->one, work->size);
    for (size_t i = 0; i < count; i++) {
        mp_limb_t *row = table + (limbs << i);
        memcpy(row, work->in + (first + i) * work->size, work->size);
        for (size_t e = 1; e < (size_t)1 << i; e++) {
            ksi_residue_multiply(work->ring, row + e * limbs, row, table + e * limbs);
        }
    }
}

/* Each bit starts as a fresh encryption of 0, which hides the rows that were not selected. Then one
 * product adds in KSI_WINDOW_BITS rows at once. */
static ks_status answer_span(void *context, size_t index, unsigned worker) {
    (void)worker;
    const job *work = context;
    const ksi_pir_shape shape = work->rows->shape;
    const size_t start = index * work->span, span = ksi_min(work->span, shape.width - start);
    uint8_t *out = work->out + 8 * start * work->size, bytes[KSI_WINDOW_BITS][GREATEST_SPAN];
    mp_limb_t table[KSI_WINDOW_ENTRIES * KSI_MAX_LIMBS];
    ksi_residue sum, factor;
    for (size_t bit = 0; bit < 8 * span; bit++) {
        encrypt_zero(work, sum, 8 * start + bit);
        memcpy(out + bit * work->size, sum, work->size);
    }
    for (size_t first = 0; first < shape.rows; first += KSI_WINDOW_BITS) {
        const size_t count = ksi_min(KSI_WINDOW_BITS, shape.rows - first);
        tabulate(work, table, first, count);
        for (size_t i = 0; i < count; i++) {
            ksi_pir_rows_read(work->rows, bytes[i], (first + i) * shape.width + start, span);
        }
        for (size_t bit = 0; bit < 8 * span; bit++) {
            mp_size_t entry = 0;
            for (size_t i = 0; i < count; i++) {
                entry |= (mp_size_t)(bytes[i][bit / 8] >> bit % 8 & 1) << i;
            }
            mpn_sec_tabselect(factor, table, work->ring->limbs, (mp_size_t)1 << count, entry);
            memcpy(sum, out + bit * work->size, work->size);
            ksi_residue_multiply(work->ring, sum, sum, factor);
            memcpy(out + bit * work->size, sum, work->size);
        }
    }
    ksi_wipe(bytes, sizeof bytes);
    return KS_OK;
}

static ks_status reply(const ksi_pir_session *session, const uint8_t *selection,
                       const ksi_pir_rows *rows, const uint8_t *seed, uint8_t *out) {
    const size_t size = ksi_pir_modulus_bytes(session->params), width = rows->shape.width;
    ksi_residues ring;
    if (ksi_public_ring(&ring, selection, size, 1) != KS_OK ||
        !ksi_ciphertexts_valid(&ring, selection + size, rows->shape.rows)) {
        return KS_ERR_MALFORMED;
    }
    const unsigned threads = ks_device_threads(session->device);
    const size_t span = ksi_min(LEAST_SPAN + width / threads, GREATEST_SPAN);
    job work = {&ring, size, seed, selection + size, out, .rows = rows, .span = span};
    return ksi_parallel_for(threads, ksi_pir_divide_up(width, span), answer_span, &work);
}

/* A bit is 1 if its ciphertext is not a square modulo p. */
static ks_status decode_byte(void *context, size_t index, unsigned worker) {
    (void)worker;
    const job *work = context;
    ksi_residue residue;
    for (size_t bit = 0; bit < 8; bit++) {
        ksi_residue_import(work->ring, residue, work->in + (8 * index + bit) * work->size,
                           work->size);
        const int symbol = ksi_jacobi(residue, work->ring->modulus, work->ring->limbs);
        work->out[index] |= (uint8_t)((unsigned)symbol >> 31 << bit);
    }
    ksi_wipe(residue, sizeof residue);
    return KS_OK;
}

static ks_status decode(const ksi_pir_session *session, const ks_pir_key *key, uint32_t wanted,
                        ksi_pir_shape shape, const uint8_t *in, uint8_t *row) {
    (void)wanted;
    if (!ksi_ciphertexts_valid(&key->factors.ring, in, 8 * shape.width)) {
        return KS_ERR_MALFORMED;
    }
    job work = {&key->factors.primes[0].ring, ksi_pir_modulus_bytes(session->params), .in = in,
                .out = row};
    return ksi_parallel_for(ks_device_threads(session->device), shape.width, decode_byte, &work);
}

const ksi_pir_backend ksi_pir_gm = {load, selection_bytes, reply_bytes, select_rows, reply, decode};
