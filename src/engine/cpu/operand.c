#include "engine/cpu/operand.h"

#include <stdatomic.h>
#include <string.h>

#include "engine/cpu/operations.h"

enum { MAX_SLICE_WORDS = 512, ROWS_PER_ITEM = 16, SCAN_VALUES = 1024 };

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
        uint16_t places[SCAN_VALUES];
        size_t n_places = k->find_from(places, values + first, MIN(SCAN_VALUES, n - first), limit, true);
        for (size_t i = 0; i < n_places && n_taken < room; i++) {
            out[n_taken++] = (outlier){(uint32_t)(first + places[i]), values[first + places[i]]};
            values[first + places[i]] = 0;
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

static void pack_row(const kernel_set *k, const operand *x, size_t row, float *values) {
    const arithmetic *a = x->arithmetic;
    row_notes *notes = &x->notes[row];
    notes->n_outliers =
        a->outlier_threshold > 0 ? take_outliers(k, values, x->n_columns, a->outlier_threshold, notes->outliers) : 0;
    /* Looking first keeps the threads from taking the cache line from one another. */
    for (size_t i = 0; i < notes->n_outliers; i++)
        if (!x->hot_places[notes->outliers[i].column])
            x->hot_places[notes->outliers[i].column] = true;
    if (a->is_spread)
        k->spread_row(values, x->n_padded_columns);
    for (size_t slice = 0; slice < x->n_slices; slice++)
        a->pack_row(operand_row(x, slice, row), values + slice * x->slice_values, operand_slice_values(x, slice));
    if (a != k->screening)
        return;
    notes->energy = (rounding_energy){k->dot(values, values, x->n_padded_columns), 0};
    for (size_t slice = 0; slice < x->n_slices; slice++)
        notes->energy.errors +=
            operand_slice_errors(x, slice, operand_row(x, slice, row) + operand_slice_words(x, slice));
}

static void take_rows(const void *data, size_t item, worker *w) {
    const packing *job = data;
    const operand *x = job->x;
    for (size_t row = item * ROWS_PER_ITEM; row < MIN((item + 1) * ROWS_PER_ITEM, x->n_rows); row++) {
        float *values = x->arithmetic ? worker_floats(w, 0, x->n_padded_columns) : matrix_row(x->unpacked, row);
        const float *in = matrix_row(job->in, job->rows ? job->rows[row] : row);
        cpu_normalize_row(job->kernels, values, in, x->n_columns, job->norm);
        if (!x->arithmetic)
            continue;
        memset(values + x->n_columns, 0, (x->n_padded_columns - x->n_columns) * sizeof *values);
        pack_row(job->kernels, x, row, values);
    }
}

static void list_hot_columns(operand *x) {
    for (size_t column = 0; column < x->n_columns; column++)
        if (x->hot_places[column]) {
            atomic_store_explicit(&x->hot_places[column], (uint32_t)x->n_hot, memory_order_relaxed);
            x->hot_columns[x->n_hot++] = (uint32_t)column;
        }
}

operand *operand_pack(cpu *c, const arithmetic *a, matrix in, const normalizer *n, const uint32_t *rows,
                      size_t n_rows) {
    operand *x = g_new(operand, 1);
    *x = (operand){.arithmetic = a, n_rows, in.n_columns, round_up(in.n_columns, a->granule)};
    size_t least_slices = divide_up(x->n_padded_columns, MAX_SLICE_WORDS * a->values_per_word);
    x->slice_values = round_up(divide_up(x->n_padded_columns, least_slices), a->granule);
    x->n_slices = divide_up(x->n_padded_columns, x->slice_values);
    x->row_stride = packed_row_words(a, x->slice_values);
    x->slice_stride = round_up((n_rows + c->kernels->tile_rows) * x->row_stride, CACHE_LINE_FLOATS);

    size_t n_words = x->n_slices * x->slice_stride;
    x->words = cpu_acquire(c, n_words * sizeof(word) + n_rows * sizeof(row_notes));
    x->notes = x->words ? (row_notes *)(x->words + n_words) : NULL;
    x->hot_columns = g_new(uint32_t, in.n_columns);
    x->hot_places = g_new0(_Atomic uint32_t, in.n_columns);
    cpu_for_each(c, divide_up(n_rows, ROWS_PER_ITEM), take_rows, &(packing){c->kernels, x, in, n, rows});
    list_hot_columns(x);
    return x;
}

operand *cpu_new_operand(device *d, matrix in, const normalizer *n, const uint32_t *rows, size_t n_rows,
                         product_role role) {
    cpu *c = as_cpu(d);
    if (role != FOR_LOGITS) {
        const arithmetic *a =
            role_bears_8_bits(role, n) ? c->kernels->arithmetics[c->precision] : cpu_fine_arithmetic(c);
        return operand_pack(c, a, in, n, rows, n_rows);
    }
    operand *x = g_new(operand, 1);
    *x = (operand){d->new_matrix(d, n_rows, in.n_columns, role), .n_rows = n_rows, .n_columns = in.n_columns};
    cpu_for_each(c, divide_up(n_rows, ROWS_PER_ITEM), take_rows, &(packing){c->kernels, x, in, n, rows});
    return x;
}

void cpu_free_operand(device *d, operand *x) {
    if (!x)
        return;
    d->free_matrix(d, x->unpacked);
    cpu_release(as_cpu(d), x->words);
    g_free(x->hot_columns);
    g_free((void *)x->hot_places);
    g_free(x);
}
