#include "engine/cpu/block.h"

#include <string.h>

enum { SCRATCH };
/* Rows of float32 that are added to the integer product, each times a factor. Those of the hot columns follow. */
enum { BIAS, WEIGHT_ENERGY, WEIGHT_ERRORS, FIRST_HOT };

typedef struct {
    size_t side_columns, n_columns, n_panels; /* Padded to whole panels. */
    size_t panel_stride, slice_stride;        /* In words. */
    size_t stride, decoded_stride;            /* Of the sums and the added rows; of the decoded weights. */
    size_t first_added, first_kept, n_floats; /* The panels come first: [n_slices, n_panels, panel_stride]. */
} layout;

static layout lay_out(const kernel_set *k, const block *b) {
    const operand *x = b->x;
    layout l = {.side_columns = round_up(b->n_outs, k->panel_columns)};
    l.n_columns = l.side_columns * (b->linears[1] ? 2 : 1);
    l.n_panels = l.n_columns / k->panel_columns;
    l.panel_stride = (operand_slice_words(x, 0) + PANEL_TRAILER_WORDS) * k->panel_columns;
    l.slice_stride = l.n_panels * l.panel_stride;
    l.stride = l.n_columns + CACHE_LINE_FLOATS;
    l.decoded_stride = x->n_padded_columns + CACHE_LINE_FLOATS;
    l.first_added = x->n_slices * l.slice_stride;
    l.first_kept = l.first_added + (FIRST_HOT + x->n_hot) * l.stride;
    l.n_floats = round_up(l.first_kept + (block_screens(b) ? l.n_columns * l.decoded_stride : 0), CACHE_LINE_FLOATS);
    return l;
}

size_t block_floats(const kernel_set *k, const block *b) {
    return lay_out(k, b).n_floats;
}

size_t block_count_panels(const kernel_set *k, const block *b) {
    return lay_out(k, b).n_panels;
}

static word *panel_at(const block *b, const layout *l, size_t slice, size_t panel) {
    return (word *)b->packed + slice * l->slice_stride + panel * l->panel_stride;
}

static float *added_row(const block *b, const layout *l, size_t which) {
    return b->packed + l->first_added + which * l->stride;
}

static void decode_panel(const kernel_set *k, const block *b, const layout *l, size_t column, float *decoded) {
    const linear *weights = b->linears[column / l->side_columns];
    size_t first = column % l->side_columns, n_outs = MIN(k->panel_columns, b->n_outs - first);
    linear_decode(weights, b->first_out + first, n_outs, decoded, l->decoded_stride);
    for (size_t i = 0; i < k->panel_columns; i++, decoded += l->decoded_stride) {
        size_t n_filled = i < n_outs ? b->x->n_columns : 0;
        if (b->centre)
            k->add_scaled(decoded, b->centre, -1, n_filled);
        memset(decoded + n_filled, 0, (b->x->n_padded_columns - n_filled) * sizeof *decoded);
        added_row(b, l, BIAS)[column + i] = weights->bias && i < n_outs ? weights->bias[b->first_out + first + i] : 0;
        added_row(b, l, WEIGHT_ENERGY)[column + i] = block_screens(b) ? k->dot(decoded, decoded, n_filled) : 0;
        added_row(b, l, WEIGHT_ERRORS)[column + i] = 0;
    }
}

void block_pack_panel(const kernel_set *k, const block *b, size_t panel, worker *w) {
    const operand *x = b->x;
    layout l = lay_out(k, b);
    size_t width = k->panel_columns, column = panel * width;
    float *transposed = worker_floats(w, SCRATCH, width * (x->slice_values + l.decoded_stride));
    float *decoded =
        block_screens(b) ? b->packed + l.first_kept + column * l.decoded_stride : transposed + width * x->slice_values;
    decode_panel(k, b, &l, column, decoded);
    for (size_t slice = 0, hot = 0, first = 0; slice < x->n_slices; slice++, first += x->slice_values) {
        size_t n_values = operand_slice_values(x, slice);
        k->transpose(transposed, width, decoded + first, l.decoded_stride, width, n_values);
        for (; hot < x->n_hot && x->hot_columns[hot] < first + n_values; hot++)
            k->scale(added_row(b, &l, FIRST_HOT + hot) + column, transposed + (x->hot_columns[hot] - first) * width, 1,
                     width);
        if (x->arithmetic->is_spread)
            k->spread_panel(transposed, n_values);
        word *packed = panel_at(b, &l, slice, panel);
        x->arithmetic->pack_panel(packed, transposed, n_values);
        for (size_t i = 0; block_screens(b) && i < width; i++)
            added_row(b, &l, WEIGHT_ERRORS)[column + i] +=
                operand_slice_errors(x, slice, packed + operand_slice_words(x, slice) * width + i);
    }
}

static rounding_energy energy_at(const block *b, const layout *l, size_t out) {
    return (rounding_energy){added_row(b, l, WEIGHT_ENERGY)[out], added_row(b, l, WEIGHT_ERRORS)[out]};
}

block_energy block_measure_energy(const kernel_set *k, const block *b) {
    layout l = lay_out(k, b);
    rounding_energy sum = {0}, largest = {0};
    for (size_t out = 0; out < b->n_outs; out++) {
        rounding_energy own = energy_at(b, &l, out);
        sum = (rounding_energy){sum.values + own.values, sum.errors + own.errors};
        largest = (rounding_energy){MAX(largest.values, own.values), MAX(largest.errors, own.errors)};
    }
    return (block_energy){{sum.values / (float)b->n_outs, sum.errors / (float)b->n_outs}, largest};
}

rounding_energy block_output_energy(const kernel_set *k, const block *b, size_t out) {
    layout l = lay_out(k, b);
    return energy_at(b, &l, out);
}

float block_redo_output(const kernel_set *k, const block *b, size_t out, const float *row) {
    layout l = lay_out(k, b);
    return k->dot(b->packed + l.first_kept + out * l.decoded_stride, row, b->x->n_columns) +
           added_row(b, &l, BIAS)[out];
}

static void complete_row(const kernel_set *k, const block *b, const layout *l, const row_notes *notes, float *sums) {
    weighted_row terms[FIRST_HOT + MAX_ROW_OUTLIERS], *next = terms;
    for (const outlier *o = notes->outliers; o < notes->outliers + notes->n_outliers; o++)
        *next++ = (weighted_row){added_row(b, l, FIRST_HOT + b->x->hot_places[o->column]), o->value};
    if (b->linears[0]->bias || (b->linears[1] && b->linears[1]->bias))
        *next++ = (weighted_row){added_row(b, l, BIAS), 1};
    if (block_screens(b)) {
        float factor = -b->variance_share / (float)b->x->n_padded_columns;
        *next++ = (weighted_row){added_row(b, l, WEIGHT_ENERGY), factor * notes->energy.errors};
        *next++ = (weighted_row){added_row(b, l, WEIGHT_ERRORS), factor * notes->energy.values};
    }
    if (next > terms)
        k->add_rows(sums, terms, (size_t)(next - terms), l->n_columns);
}

/* Each panel's turn fetches its share of the rows that the tile's end will write. */
static void fetch_written(matrix written, const block_tile *tile, size_t panel, size_t n_panels) {
    for (size_t i = panel; i < tile->n_rows; i += n_panels) {
        const float *row = matrix_row(written, tile->first_row + i);
        for (size_t column = 0; column < written.n_columns; column += CACHE_LINE_FLOATS)
            __builtin_prefetch(row + column, 1, 2);
    }
}

void block_multiply(const kernel_set *k, const block *b, size_t first_row, size_t n_rows, block_receiver receiver,
                    worker *w) {
    const operand *x = b->x;
    layout l = lay_out(k, b);
    /* With one slice a tile is finished at once, and the next can have its place. */
    size_t sums_stride = x->n_slices > 1 ? l.stride : 0, start = b->first_row + first_row;
    float *all_sums = worker_floats(w, SCRATCH, n_rows * sums_stride + k->tile_rows * l.stride);
    for (size_t slice = 0; slice < x->n_slices; slice++) {
        /* Each panel's turn fetches its share of the next tile's rows. */
        size_t n_words = operand_slice_words(x, slice), n_steps = divide_up(n_words, WORDS_PER_STEP);
        tile_product t = {.out_stride = l.stride,
                          .row_stride = x->row_stride,
                          .n_words = n_words,
                          .accumulate = slice > 0,
                          .ahead_step_bytes =
                              divide_up(k->tile_rows * x->row_stride * sizeof(word), l.n_panels * n_steps)};
        bool is_last = slice + 1 == x->n_slices;
        const word *after = operand_row(x, is_last ? 0 : slice + 1, start);
        for (size_t row = 0; row < n_rows; row += k->tile_rows) {
            float *sums = all_sums + row * sums_stride;
            block_tile tile = {
                first_row + row, MIN(k->tile_rows, n_rows - row), {sums, sums + l.side_columns}, l.stride};
            t.rows = operand_row(x, slice, start + row);
            t.ahead = (const char *)(row + tile.n_rows < n_rows ? t.rows + k->tile_rows * t.row_stride : after);
            for (size_t i = 0; is_last && i < tile.n_rows; i++)
                __builtin_prefetch(&x->notes[start + row + i]);
            for (size_t panel = 0; panel < l.n_panels; panel++, t.ahead += n_steps * t.ahead_step_bytes) {
                if (is_last && receiver.written.values)
                    fetch_written(receiver.written, &tile, panel, l.n_panels);
                t.out = sums + panel * k->panel_columns;
                t.panel = panel_at(b, &l, slice, panel);
                x->arithmetic->multiply_tile(&t);
            }
            if (!is_last)
                continue;
            for (size_t i = 0; i < tile.n_rows; i++)
                complete_row(k, b, &l, &x->notes[start + row + i], sums + i * l.stride);
            receiver.receive(receiver.data, &tile);
        }
    }
}
