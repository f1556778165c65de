#include "engine/cpu/positions.h"

#include <math.h>

static const float *table_for(cpu *c, const rope *r, const float *frequencies, size_t n_positions) {
    GArray *table = g_hash_table_lookup(c->rope_tables, frequencies);
    if (!table) {
        table = g_array_new(FALSE, FALSE, 2 * r->n_pairs * sizeof(float));
        g_hash_table_insert(c->rope_tables, (void *)frequencies, table);
    }
    size_t n_filled = table->len;
    g_array_set_size(table, MAX(n_filled, n_positions));
    float *values = (float *)table->data;
    for (size_t position = n_filled; position < n_positions; position++)
        for (size_t i = 0; i < r->n_pairs; i++) {
            /* Rounded to float32, as the models were trained. */
            float angle = (float)position * frequencies[i];
            values[2 * position * r->n_pairs + i] = cosf(angle) * r->magnitude;
            values[(2 * position + 1) * r->n_pairs + i] = sinf(angle) * r->magnitude;
        }
    return values;
}

static bool is_long(const rope *r, size_t n_positions) {
    return r->long_frequencies && n_positions > r->short_context;
}

rotation rotation_prepare(cpu *c, const rope *r, const batch *b) {
    if (!r || !r->n_pairs)
        return (rotation){0};
    size_t longest = 0;
    for (size_t i = 0; i < b->n_spans; i++)
        longest = MAX(longest, b->spans[i].n_rows);
    return (rotation){r, table_for(c, r, r->frequencies, longest),
                      is_long(r, longest) ? table_for(c, r, r->long_frequencies, longest) : NULL};
}

void rotation_apply(const kernel_set *k, const rotation *r, float *head, size_t position, row_span rows) {
    if (!r->rope)
        return;
    size_t n_pairs = r->rope->n_pairs;
    const float *cosines = (is_long(r->rope, rows.n_rows) ? r->long_table : r->short_table) + 2 * position * n_pairs;
    k->rotate(head, cosines, cosines + n_pairs, n_pairs);
}
