/* Activations packed for tile products. */
#pragma once

#include "engine/cpu/cpu.h"

/* An element taken out of its row, to be multiplied in float32: rounding it would drown the others. */
typedef struct {
    uint32_t column;
    float value;
} outlier;

/* Each row is cut into slices that are scaled and multiplied one after another, so that a tile stays in the level-1
 * cache. The cut depends on the row's length alone, which keeps results apart from batch and threads. */
struct operand {
    const arithmetic *arithmetic;
    size_t n_rows, n_columns;
    size_t n_padded_columns, n_slices, slice_values; /* The last slice may be shorter. */
    size_t row_stride, slice_stride;                 /* In words. */
    word *words;                                     /* [n_slices, n_rows and a spare tile, row_stride] */

    uint8_t *n_outliers; /* [n_rows] */
    outlier *outliers;   /* [n_rows, MAX_ROW_OUTLIERS] */
    /* The columns in which any row has an outlier, and each column's place in that list. */
    size_t n_hot;
    uint32_t *hot_columns, *hot_places;
};

static inline size_t operand_slice_values(const operand *x, size_t slice) {
    return MIN(x->slice_values, x->n_padded_columns - slice * x->slice_values);
}

static inline word *operand_row(const operand *x, size_t slice, size_t row) {
    return x->words + slice * x->slice_stride + row * x->row_stride;
}
