#include "pir/rows.h"

#include "core/bytes.h"
#include "core/ct.h"
#include "spec/pir.h"

ks_status ksi_pir_shape_check(ksi_pir_shape shape, uint64_t k) {
    if (!shape.rows || shape.rows > k) {
        return shape.rows ? KS_ERR_ARGUMENT : KS_ERR_NOT_FOUND;
    }
    return shape.width <= KSI_PIR_MAX_BLOCK_BYTES / shape.rows ? KS_OK : KS_ERR_LIMIT;
}

ks_status ksi_pir_rows_init(ksi_pir_rows *block, const ks_bytes *rows, size_t count, uint64_t k) {
    if (!ksi_strings_valid(rows, count)) {
        return KS_ERR_ARGUMENT;
    }
    *block = (ksi_pir_rows){rows, {.rows = count}};
    for (size_t i = 0; i < count; i++) {
        block->shape.ragged |= rows[i].size != rows[0].size || !rows[i].size;
        block->shape.width = rows[i].size > block->shape.width ? rows[i].size : block->shape.width;
    }
    block->shape.width += block->shape.ragged;
    return ksi_pir_shape_check(block->shape, k);
}

void ksi_pir_rows_read(const ksi_pir_rows *block, uint8_t *out, size_t offset, size_t size) {
    const size_t width = block->shape.width;
    memset(out, 0, size);
    for (size_t i = offset / width, at = offset % width; size && i < block->shape.rows; i++) {
        const ks_bytes row = block->rows[i];
        const size_t piece = ksi_min(size, width - at);
        if (at < row.size) {
            memcpy(out, row.data + at, ksi_min(piece, row.size - at));
        }
        if (at <= row.size && row.size < at + piece) {
            out[row.size - at] = KSI_PIR_END_OF_ROW;
        }
        out += piece;
        size -= piece;
        at = 0;
    }
}

ks_status ksi_pir_row_length(ksi_pir_shape shape, const uint8_t *row, size_t *length) {
    uint32_t end = (uint32_t)shape.width, last = KSI_PIR_END_OF_ROW;
    if (shape.ragged) {
        last = 0;
        for (uint32_t i = 0; i < shape.width; i++) {
            const uint32_t zero = ksi_ct_equal(row[i], 0);
            end = ksi_ct_select(zero, end, i);
            last = ksi_ct_select(zero, last, row[i]);
        }
    }
    KSI_DECLASSIFY(&end, sizeof end); /* the length of the result */
    KSI_DECLASSIFY(&last, sizeof last);
    *length = end;
    return last == KSI_PIR_END_OF_ROW ? KS_OK : KS_ERR_DECRYPT;
}
