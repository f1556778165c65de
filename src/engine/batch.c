#include "engine/batch.h"

size_t batch_count_indices(size_t n_rows, size_t n_targets) {
    return 4 * n_rows + 2 * n_targets;
}

batch_indices batch_indices_in(uint32_t *array, size_t n_rows, size_t n_targets) {
    uint32_t *by_target = array + 4 * n_rows;
    return (batch_indices){array,     array + n_rows,       array + 2 * n_rows, array + 3 * n_rows,
                           by_target, by_target + n_targets};
}

static batch batch_new(const window *windows, const size_t *n_shared, size_t n_windows) {
    size_t n_rows = 0, n_targets = 0;
    for (size_t i = 0; i < n_windows; i++) {
        n_rows += window_n_inputs(&windows[i]) - (i ? n_shared[i] : 0);
        n_targets += window_n_targets(&windows[i]);
    }
    uint32_t *array = g_new0(uint32_t, batch_count_indices(n_rows, n_targets));
    return (batch){.indices = batch_indices_in(array, n_rows, n_targets), .spans = g_new0(row_span, n_windows)};
}

static void add_span(batch *b, const window *w, size_t first_position) {
    row_span *s = &b->spans[b->n_spans++];
    *s = (row_span){b->n_rows, window_n_inputs(w) - first_position, first_position, 0};
    uint32_t row_before = NO_ROW_BEFORE;
    if (first_position) {
        s->parent = batch_span_at(b, s - 1, first_position - 1) - b->spans;
        row_before = batch_row_at(b, s, first_position - 1);
        b->indices.state_slots[row_before] = true;
    }
    for (size_t position = first_position; position < span_end(s); position++) {
        b->indices.tokens[b->n_rows] = (uint32_t)w->tokens[position];
        b->indices.positions[b->n_rows] = (uint32_t)position;
        b->indices.rows_before[b->n_rows] = row_before;
        row_before = b->n_rows++;
    }
}

static void add_targets(batch *b, const window *w) {
    for (size_t target = w->first_target; target < w->n_tokens; target++) {
        b->indices.target_rows[b->n_targets] = batch_row_at(b, &b->spans[b->n_spans - 1], target - 1);
        b->indices.targets[b->n_targets++] = (uint32_t)w->tokens[target];
    }
}

/* No later span goes on from past the row that a span starts from, so the slots work as a stack. */
static void number_state_slots(batch *b) {
    uint32_t *slots = b->indices.state_slots;
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++) {
        uint32_t n_held = s->first_position ? slots[b->indices.rows_before[s->first_row]] : 0;
        for (size_t row = s->first_row; row < s->first_row + s->n_rows; row++)
            if (slots[row])
                slots[row] = ++n_held;
        b->n_state_slots = MAX(b->n_state_slots, n_held);
    }
}

batch batch_lay_out(const window *windows, const size_t *n_shared, size_t n_windows) {
    batch b = batch_new(windows, n_shared, n_windows);
    for (size_t i = 0; i < n_windows; i++) {
        size_t first_position = i ? n_shared[i] : 0;
        if (first_position < window_n_inputs(&windows[i]))
            add_span(&b, &windows[i], first_position);
        add_targets(&b, &windows[i]);
    }
    number_state_slots(&b);
    return b;
}

void batch_clear(batch *b) {
    g_free(b->indices.tokens);
    g_free(b->spans);
}

GArray *batch_list_trees(const batch *b) {
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++)
        if (!s->first_position)
            g_array_append_vals(starts, &(uint32_t){s->first_row}, 1);
    return g_array_append_vals(starts, &(uint32_t){b->n_rows}, 1);
}
