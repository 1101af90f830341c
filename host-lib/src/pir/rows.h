/* A block of rows, seen as a rectangle without being copied into one. */
#ifndef KSI_PIR_ROWS_H
#define KSI_PIR_ROWS_H

#include <keysieve/base.h>
#include <stdbool.h>

/* Rows of one length stand as they are. In a ragged block each ends in KSI_PIR_END_OF_ROW and as
 * many zeros as fill the width. */
typedef struct ksi_pir_shape {
    size_t rows, width;
    bool ragged;
} ksi_pir_shape;

typedef struct ksi_pir_rows {
    const ks_bytes *rows;
    ksi_pir_shape shape;
} ksi_pir_rows;

/* Whether a block of `k` rows may have this shape. */
KS_CHECKED ks_status ksi_pir_shape_check(ksi_pir_shape shape, uint64_t k);

KS_CHECKED ks_status ksi_pir_rows_init(ksi_pir_rows *block, const ks_bytes *rows, size_t count,
                                       uint64_t k);

/* `size` bytes of the padded rows, laid end to end, from `offset` on. Past the end are zeros. */
void ksi_pir_rows_read(const ksi_pir_rows *block, uint8_t *out, size_t offset, size_t size);

/* The length of a row before it was padded. KS_ERR_DECRYPT if this is no padded row. */
KS_CHECKED ks_status ksi_pir_row_length(ksi_pir_shape shape, const uint8_t *row, size_t *length);

#endif
