/* Each head of each tree of spans is an item of its own. */
#include "engine/cpu/recurrence.h"

#include <string.h>

typedef struct {
    recurrence recurrence;
    const batch *batch;
    size_t n_state;
    GArray *trees;
} walk;

/* The rows from `first` that follow one another and need no copy of the state in between. */
static size_t count_stretch(const batch_indices *indices, size_t first, size_t end) {
    size_t row = first + 1;
    while (row < MIN(end, first + MAX_STRETCH_ROWS) && indices->rows_before[row] == row - 1 &&
           !indices->state_slots[row - 1])
        row++;
    return row - first;
}

static void run_head(const void *data, size_t item, worker *w) {
    const walk *job = data;
    const recurrence *r = &job->recurrence;
    const batch_indices *indices = &job->batch->indices;
    const uint32_t *tree = &g_array_index(job->trees, uint32_t, item / r->n_heads);
    size_t n = job->n_state, size_bytes = n * sizeof(float);
    float *state = memset(worker_floats(w, RECURRENCE_STATE, (1 + job->batch->n_state_slots) * n), 0, size_bytes);
    for (stretch s = {item % r->n_heads, tree[0], 0, state}; s.first_row < tree[1]; s.first_row += s.n_rows) {
        uint32_t row_before = indices->rows_before[s.first_row];
        if (s.first_row > tree[0] && row_before != s.first_row - 1)
            memcpy(state, state + indices->state_slots[row_before] * n, size_bytes);
        s.n_rows = count_stretch(indices, s.first_row, tree[1]);
        r->run(r->job, &s, w);
        size_t slot = indices->state_slots[s.first_row + s.n_rows - 1];
        if (slot)
            memcpy(state + slot * n, state, size_bytes);
    }
}

void cpu_run_recurrence(cpu *c, const batch *b, recurrence r) {
    g_autoptr(GArray) trees = batch_list_trees(b);
    walk job = {r, b, round_up(r.value_dim, c->kernels->delta_columns) * r.key_dim, trees};
    cpu_for_each(c, (trees->len - 1) * r.n_heads, run_head, &job);
}
