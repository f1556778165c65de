#include "engine/cpu/operand.h"

#include <string.h>

#include "engine/cpu/operations.h"

enum { MAX_SLICE_WORDS = 512, ROWS_PER_ITEM = 16, SCAN_VALUES = 64 };

/* An outlier holds at least this share of the squared norm. */
#define OUTLIER_SHARE (1.0F / 64)

typedef struct {
    const kernel_set *kernels;
    operand *x;
    matrix in;
    const normalizer *norm;
    const uint32_t *rows;
} packing;

static size_t take_squares_from(const kernel_set *k, float *values, size_t n, float limit, outlier *out, size_t room) {
    size_t n_taken = 0;
    for (size_t first = 0; first < n; first += SCAN_VALUES) {
        size_t end = MIN(first + SCAN_VALUES, n);
        if (k->dot(values + first, values + first, end - first) < limit)
            continue;
        for (size_t i = first; i < end; i++)
            if (values[i] * values[i] >= limit && n_taken < room) {
                out[n_taken++] = (outlier){(uint32_t)i, values[i]};
                values[i] = 0;
            }
    }
    return n_taken;
}

/* Repeats, because one huge element hides the merely large ones. */
static size_t take_outliers(const kernel_set *k, float *values, size_t n, float threshold, outlier *out) {
    size_t n_outliers = 0, n_taken = 1;
    for (float energy = k->dot(values, values, n); n_taken; n_outliers += n_taken) {
        float limit = energy * OUTLIER_SHARE, rest = k->energy_below(values, n, limit);
        if (!(rest < threshold * energy))
            break;
        n_taken = take_squares_from(k, values, n, limit, out + n_outliers, MAX_ROW_OUTLIERS - n_outliers);
        energy = rest;
    }
    return n_outliers;
}

static void pack_rows(const void *data, size_t item, worker *w) {
    const packing *job = data;
    operand *x = job->x;
    const arithmetic *a = x->arithmetic;
    float *values = worker_floats(w, 0, x->n_padded_columns);
    for (size_t row = item * ROWS_PER_ITEM; row < MIN((item + 1) * ROWS_PER_ITEM, x->n_rows); row++) {
        const float *in = matrix_row(job->in, job->rows ? job->rows[row] : row);
        cpu_normalize_row(job->kernels, values, in, x->n_columns, job->norm);
        memset(values + x->n_columns, 0, (x->n_padded_columns - x->n_columns) * sizeof *values);
        if (a->outlier_threshold > 0)
            x->n_outliers[row] = (uint8_t)take_outliers(job->kernels, values, x->n_columns, a->outlier_threshold,
                                                        x->outliers + row * MAX_ROW_OUTLIERS);
        if (a->spread)
            a->spread(values, x->n_padded_columns);
        for (size_t slice = 0; slice < x->n_slices; slice++)
            a->pack_row(operand_row(x, slice, row), values + slice * x->slice_values, operand_slice_values(x, slice));
    }
}

static void list_hot_columns(operand *x) {
    for (size_t row = 0; row < x->n_rows; row++)
        for (size_t i = 0; i < x->n_outliers[row]; i++)
            x->hot_places[x->outliers[row * MAX_ROW_OUTLIERS + i].column] = true;
    for (size_t column = 0; column < x->n_columns; column++)
        if (x->hot_places[column]) {
            x->hot_places[column] = (uint32_t)x->n_hot;
            x->hot_columns[x->n_hot++] = (uint32_t)column;
        }
}

static engine_precision precision_for(const cpu *c, product_role role, const normalizer *n) {
    /* After a layer norm, most of a final row is the same for every token, and 8 bits would blur the rest. */
    bool bears_8_bits = role == FOR_OTHER || (role == FOR_LOGITS && n->kind != NORM_LAYER);
    return bears_8_bits ? c->precision : MIN(c->precision, PRECISION_HIGH);
}

operand *cpu_new_operand(device *d, matrix in, const normalizer *n, const uint32_t *rows, size_t n_rows,
                         product_role role) {
    cpu *c = as_cpu(d);
    const arithmetic *a = c->kernels->arithmetics[precision_for(c, role, n)];
    operand *x = g_new0(operand, 1);
    x->arithmetic = a;
    x->n_rows = n_rows;
    x->n_columns = in.n_columns;
    x->n_padded_columns = round_up(in.n_columns, a->granule);
    size_t least_slices = divide_up(x->n_padded_columns, MAX_SLICE_WORDS * a->values_per_word);
    x->slice_values = round_up(divide_up(x->n_padded_columns, least_slices), a->granule);
    x->n_slices = divide_up(x->n_padded_columns, x->slice_values);
    x->row_stride = x->slice_values / a->values_per_word + ROW_TRAILER_WORDS;
    x->slice_stride = (n_rows + MAX_TILE_ROWS) * x->row_stride;

    size_t n_words = x->n_slices * x->slice_stride;
    x->words = cpu_acquire(c, n_words * sizeof(word) + n_rows * MAX_ROW_OUTLIERS * sizeof(outlier));
    x->outliers = (outlier *)(x->words + n_words);
    x->n_outliers = g_new0(uint8_t, n_rows);
    x->hot_columns = g_new(uint32_t, in.n_columns);
    x->hot_places = g_new0(uint32_t, in.n_columns);
    cpu_for_each(c, divide_up(n_rows, ROWS_PER_ITEM), pack_rows, &(packing){c->kernels, x, in, n, rows});
    list_hot_columns(x);
    return x;
}

void cpu_free_operand(device *d, operand *x) {
    if (!x)
        return;
    cpu_release(as_cpu(d), x->words);
    g_free(x->n_outliers);
    g_free(x->hot_columns);
    g_free(x->hot_places);
    g_free(x);
}
