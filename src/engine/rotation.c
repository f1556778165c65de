#include "engine/rotation.h"

#include <math.h>

static void free_table(void *table) {
    g_free(((rotation_table *)table)->values);
    g_free(table);
}

GPtrArray *rotation_tables_new(void) {
    return g_ptr_array_new_with_free_func(free_table);
}

static void grow(rotation_table *table, size_t n_inputs) {
    const rope *r = table->rope;
    g_autofree float *frequencies = g_new(float, r->n_pairs);
    rope_frequencies(r, n_inputs, frequencies);
    table->values = g_renew(float, table->values, 2 * r->n_pairs * n_inputs);
    for (size_t position = table->n_positions; position < n_inputs; position++)
        for (size_t i = 0; i < r->n_pairs; i++) {
            /* Rounded to float32, as the models were trained. */
            float angle = (float)position * frequencies[i];
            table->values[2 * position * r->n_pairs + i] = cosf(angle) * r->magnitude;
            table->values[(2 * position + 1) * r->n_pairs + i] = sinf(angle) * r->magnitude;
        }
    table->n_positions = n_inputs;
}

static rotation_table *find_or_add(GPtrArray *tables, const rope *r, size_t regime) {
    for (guint i = 0; i < tables->len; i++) {
        rotation_table *table = tables->pdata[i];
        if (table->rope == r && table->regime == regime)
            return table;
    }
    rotation_table *table = g_memdup2(&(rotation_table){.rope = r, .regime = regime}, sizeof *table);
    g_ptr_array_add(tables, table);
    return table;
}

void rotation_tables_trim(GPtrArray *tables) {
    for (guint i = tables->len; i-- > 0;) {
        rotation_table *table = tables->pdata[i];
        if (table->is_in_use)
            table->is_in_use = false;
        else
            g_ptr_array_remove_index_fast(tables, i);
    }
}

rotation_table *rotation_tables_cover(GPtrArray *tables, const rope *r, size_t n_inputs) {
    rotation_table *table = find_or_add(tables, r, rope_regime(r, n_inputs));
    if (table->n_positions < n_inputs)
        grow(table, n_inputs);
    table->is_in_use = true;
    return table;
}
