/* Ring-LWE rows, transformed once and laid out in the order that the sweep reads them: by slice of
 * `lanes` coefficients, then by tile of columns. A slice of the selection stays in cache meanwhile.
 */
#include <stdlib.h>
#include <sys/mman.h>

#include "core/bytes.h"
#include "core/cpu.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/message.h"
#include "core/parallel.h"
#include "core/try.h"
#include "pir/prepared_bench.h"
#include "pir/protocol.h"
#include "pir/rlwe.h"
#include "pir/sweep.h"

struct ks_pir_prepared {
    uint64_t first, k;
    ksi_pir_shape shape;
    ksi_rlwe_plan plan;
    const ksi_sweep_kernel *kernel;
    uint32_t *coefficients;
    size_t size; /* in bytes */
};

enum { PORTABLE_LANES = KSI_SWEEP_MAX_LANES };

static void sweep_portably(uint64_t *sums, const uint32_t *tile, const uint32_t *selection,
                           size_t terms, size_t width) {
    (void)width;
    memset(sums, 0, 2 * PORTABLE_LANES * sizeof *sums);
    for (size_t term = 0; term < terms; term++, tile += PORTABLE_LANES) {
        for (size_t i = 0; i < 2 * PORTABLE_LANES; i++) {
            sums[i] += (uint64_t)tile[i % PORTABLE_LANES] * *selection++;
        }
    }
}

static const ksi_sweep_kernel portable = {PORTABLE_LANES, 1, sweep_portably};

/* Columns that are left over after the whole tiles stand alone. */
static size_t tile_width(const ks_pir_prepared *block, size_t column) {
    const size_t full = block->kernel->columns;
    return column < block->plan.columns / full * full ? full : 1;
}

static size_t slice_length(const ks_pir_prepared *block) {
    return block->plan.columns * block->plan.terms * block->kernel->lanes;
}

/* Where a polynomial's lanes are in the first slice. */
static uint32_t *locate(const ks_pir_prepared *block, size_t term, size_t column) {
    const size_t width = tile_width(block, column), within = column % width;
    return block->coefficients +
           ((column - within) * block->plan.terms + term * width + within) * block->kernel->lanes;
}

typedef struct {
    const ks_pir_prepared *block;
    const ksi_pir_rows *rows;
    ksi_rlwe_poly *selection, *sums;
    uint32_t *slices; /* of the selection, one for each worker */
    uint8_t *reply;
} job;

static ks_status prepare_column(void *context, size_t column, unsigned worker) {
    (void)worker;
    const job *work = context;
    const size_t lanes = work->block->kernel->lanes, stride = slice_length(work->block);
    ksi_rlwe_poly poly;
    for (size_t term = 0; term < work->block->plan.terms; term++) {
        ksi_rlwe_transform(poly, work->rows, &work->block->plan, term, column);
        uint32_t *out = locate(work->block, term, column);
        for (size_t slice = 0; slice < KSI_RLWE_N / lanes; slice++) {
            memcpy(out + slice * stride, poly + slice * lanes, lanes * sizeof *poly);
        }
    }
    return KS_OK;
}

static void gather(uint32_t *out, const void *context, const ksi_rlwe_plan *plan, size_t term,
                   size_t column) {
    (void)plan;
    const ks_pir_prepared *block = context;
    const size_t lanes = block->kernel->lanes, stride = slice_length(block);
    const uint32_t *in = locate(block, term, column);
    for (size_t slice = 0; slice < KSI_RLWE_N / lanes; slice++) {
        memcpy(out + slice * lanes, in + slice * stride, lanes * sizeof *out);
    }
}

ks_status ks_pir_prepare(ks_pir_prepared **prepared, ks_device *device, uint64_t first, uint64_t k,
                         const ks_bytes *rows, size_t row_count) {
    if (!prepared) {
        return KS_ERR_ARGUMENT;
    }
    *prepared = NULL;
    ksi_pir_rows view;
    KSI_TRY(k <= KSI_PIR_MAX_K ? ksi_rlwe_ready() : KS_ERR_LIMIT);
    KSI_TRY(ksi_pir_rows_init(&view, rows, row_count, k));
    const ksi_rlwe_plan plan = ksi_rlwe_plan_of(k, view.shape);
    const size_t size = plan.terms * plan.columns * sizeof(ksi_rlwe_poly);
    ks_pir_prepared *block = malloc(sizeof *block);
    void *memory =
        block ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
              : MAP_FAILED;
    if (memory == MAP_FAILED) {
        free(block);
        return KS_ERR_MEMORY;
    }
    madvise(memory, size, MADV_HUGEPAGE); /* only a hint */
    const ksi_sweep_kernel *kernel = KSI_CPU_PICK(&portable, &ksi_sweep_avx2, &ksi_sweep_avx512);
    *block = (ks_pir_prepared){first, k, view.shape, plan, kernel, memory, size};
    *prepared = block;
    job work = {block, .rows = &view};
    return ksi_parallel_for(ks_device_threads(device), plan.columns, prepare_column, &work);
}

void ks_pir_prepared_free(ks_pir_prepared *prepared) {
    if (prepared) {
        munmap(prepared->coefficients, prepared->size);
        free(prepared);
    }
}

ks_bytes ks_bench_pir_memory(const ks_pir_prepared *prepared) {
    return (ks_bytes){(const uint8_t *)prepared->coefficients, prepared->size};
}

static ks_status sweep_slice(void *context, size_t slice, unsigned worker) {
    const job *work = context;
    const ks_pir_prepared *block = work->block;
    const size_t lanes = block->kernel->lanes, terms = block->plan.terms, start = slice * lanes;
    uint32_t *selection = work->slices + worker * 2 * terms * lanes;
    for (size_t i = 0; i < 2 * terms; i++) {
        memcpy(selection + i * lanes, work->selection[i % 2 * terms + i / 2] + start,
               lanes * sizeof *selection);
    }
    uint64_t sums[KSI_SWEEP_MAX_COLUMNS * 2 * KSI_SWEEP_MAX_LANES];
    for (size_t column = 0, width; column < block->plan.columns; column += width) {
        width = tile_width(block, column);
        block->kernel->run(sums, locate(block, 0, column) + slice * slice_length(block), selection,
                           terms, width);
        for (size_t i = 0; i < 2 * width; i++) {
            for (size_t lane = 0; lane < lanes; lane++) {
                work->sums[2 * column + i][start + lane] = sums[i * lanes + lane] % KSI_PIR_RLWE_Q;
            }
        }
    }
    return KS_OK;
}

static ks_status write_column(void *context, size_t column, unsigned worker) {
    (void)worker;
    const job *work = context;
    ksi_rlwe_write_column(work->reply, &work->block->plan, column, work->sums[2 * column],
                          work->sums[2 * column + 1]);
    return KS_OK;
}

static ks_status sweep(const ks_pir_prepared *block, const ksi_pir_message *query, uint8_t *reply) {
    const ksi_rlwe_plan *plan = &block->plan;
    const size_t lanes = block->kernel->lanes, slices = KSI_RLWE_N / lanes;
    const unsigned threads = (unsigned)ksi_min(ks_device_threads(query->session.device), slices);
    job work = {block, .sums = ksi_allocate(2 * plan->columns, sizeof(ksi_rlwe_poly)),
                .slices = ksi_allocate(threads * 2 * plan->terms * lanes, sizeof(uint32_t)),
                .reply = reply};
    ks_status status = KS_ERR_MEMORY;
    if (work.sums && work.slices) {
        status = ksi_rlwe_expand(&work.selection, &query->session, query->rest.data, plan->terms);
    }
    if (status == KS_OK) {
        status = ksi_parallel_for(threads, slices, sweep_slice, &work);
    }
    if (status == KS_OK) {
        status = ksi_parallel_for(threads, plan->columns, write_column, &work);
    }
    free(work.selection);
    free(work.slices);
    free(work.sums);
    return status;
}

ks_status ks_pir_prepared_answer(ks_device *device, const ks_pir_prepared *prepared,
                                 const uint8_t *query, size_t query_size, ks_buffer *answer) {
    if (ksi_buffer_clear(answer) != KS_OK || !prepared) {
        return KS_ERR_ARGUMENT;
    }
    ksi_pir_message opened;
    KSI_TRY(ksi_pir_query_open(&opened, device, query, query_size));
    if (opened.session.params->id != KS_PIR_RLWE) {
        return KS_ERR_SET;
    }
    if (opened.first != prepared->first || opened.session.k != prepared->k) {
        return KS_ERR_MISMATCH;
    }
    uint8_t *reply;
    KSI_TRY(ksi_pir_answer_new(answer, &reply, &opened, prepared->shape));
    const ks_status status = ksi_device_card(device)
                                 ? ksi_rlwe_reply(&opened.session, opened.rest.data,
                                                  &prepared->plan, gather, prepared, reply)
                                 : sweep(prepared, &opened, reply);
    return ksi_message_finish(answer, status);
}
