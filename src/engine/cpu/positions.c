#include "engine/cpu/positions.h"

const rotation_table **rotation_prepare(cpu *c, const rope *r, const batch *b) {
    if (!r || !r->n_pairs)
        return NULL;
    const rotation_table **tables = g_new(const rotation_table *, b->n_spans);
    for (size_t i = 0; i < b->n_spans; i++)
        tables[i] = rotation_tables_cover(c->rotation_tables, r, span_end(&b->spans[i]));
    return tables;
}

void rotation_apply(const kernel_set *k, const rotation_table *table, float *head, size_t position) {
    size_t n_pairs = table->rope->n_pairs;
    const float *cosines = table->values + 2 * position * n_pairs;
    k->rotate(head, cosines, cosines + n_pairs, n_pairs);
}
