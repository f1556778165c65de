#include "model/linear.h"

#include <glib.h>

enum { TILE_INPUTS = 16, TILE_COLUMNS = 64 };

size_t output_order_place(const output_order *order, size_t output) {
    size_t i = output % order->group;
    if (i < 2 * order->n_pairs)
        i = i < order->n_pairs ? 2 * i : 2 * (i - order->n_pairs) + 1;
    return order->first + output / order->group * order->group_stride + (i + order->shift) % order->group;
}

static void copy_column(float *restrict out, const float *restrict column, size_t n) {
    if (n == TILE_INPUTS) {
#pragma GCC unroll 16
        for (size_t i = 0; i < TILE_INPUTS; i++)
            out[i] = column[i * TILE_COLUMNS];
        return;
    }
    for (size_t i = 0; i < n; i++)
        out[i] = column[i * TILE_COLUMNS];
}

/* Decodes as many of the outputs as lie within one tile's columns, and returns their number. */
static size_t decode_columns(const linear *l, size_t first_out, size_t n_outs, float *out, size_t stride) {
    size_t first_column = output_order_place(&l->order, first_out);
    size_t columns[TILE_COLUMNS], n_taken = 0, n_columns = 0;
    for (; n_taken < MIN(n_outs, TILE_COLUMNS); n_taken++) {
        size_t place = output_order_place(&l->order, first_out + n_taken);
        if (place < first_column || place - first_column >= TILE_COLUMNS)
            break;
        columns[n_taken] = place - first_column;
        n_columns = MAX(n_columns, columns[n_taken] + 1);
    }
    float tile[TILE_INPUTS * TILE_COLUMNS];
    for (size_t first_in = 0; first_in < l->n_in; first_in += TILE_INPUTS) {
        size_t n_ins = MIN(TILE_INPUTS, l->n_in - first_in);
        tensor_decode_strip(l->weights, l->first_row + first_in, n_ins, first_column, n_columns, tile, TILE_COLUMNS);
        for (size_t r = 0; r < n_taken; r++)
            copy_column(out + r * stride + first_in, tile + columns[r], n_ins);
    }
    return n_taken;
}

void linear_decode(const linear *l, size_t first_out, size_t n_outs, float *out, size_t stride) {
    if (l->is_transposed) {
        for (size_t r = 0; r < n_outs;)
            r += decode_columns(l, first_out + r, n_outs - r, out + r * stride, stride);
        return;
    }
    for (size_t r = 0, n_rows; r < n_outs; r += n_rows) {
        size_t place = output_order_place(&l->order, first_out + r);
        n_rows = 1;
        while (r + n_rows < n_outs && output_order_place(&l->order, first_out + r + n_rows) == place + n_rows)
            n_rows++;
        tensor_decode_strip(l->weights, l->first_row + place, n_rows, 0, l->n_in, out + r * stride, stride);
    }
}

void linear_release(const linear *l, size_t first_out, size_t n_outs) {
    if (l->is_transposed) {
        /* Every page holds a piece of every output, so the pages go with the last of them. */
        if (first_out + n_outs == l->n_out)
            tensor_release_rows(l->weights, l->first_row, l->n_in);
        return;
    }
    size_t lowest = SIZE_MAX, highest = 0;
    for (size_t r = 0; r < n_outs; r++) {
        size_t place = output_order_place(&l->order, first_out + r);
        lowest = MIN(lowest, place);
        highest = MAX(highest, place);
    }
    if (n_outs > 0)
        tensor_release_rows(l->weights, l->first_row + lowest, highest - lowest + 1);
}
