/* Chooses the positions that each row of sparse attention sees, for as many rows at a time as there is room to rank. */
#include "engine/cuda/kernels/mixer_jobs.h"
#include "engine/cuda/operations.h"

static view turn_heads(card *c, const attention *a, const batch *b, matrix m) {
    size_t width = a->indexer.head_dim;
    held_view turned = held_new(c, m.n_rows, m.n_columns, CELL_FLOAT32);
    heads_job job = {m.n_rows, m.n_columns / width, width, width, 1, card_read(c, m), turned.view, .scale = 1};
    card_add_turns(c, &job, a->rope, b);
    card_transform_heads(c, job);
    card_replace(m, turned, FORM_FLOATS);
    return turned.view;
}

static const uint32_t *send_row_spans(card *c, const batch *b) {
    g_autofree uint32_t *spans = g_new(uint32_t, b->n_rows);
    for (size_t span = 0; span < b->n_spans; span++)
        for (size_t i = 0; i < b->spans[span].n_rows; i++)
            spans[b->spans[span].first_row + i] = span;
    return card_send_for_batch(c, spans, b->n_rows * sizeof *spans);
}

void card_choose_keys(device *d, const attention *a, const batch *b, indexer_rows rows) {
    card *c = as_card(d);
    size_t n_positions = 32 * rows.allowed.n_columns, row_bytes = n_positions * sizeof(uint32_t);
    size_t step = CLAMP(c->piece_bytes / row_bytes, 1, b->n_rows);
    g_autoptr(card_buffer) ranks = card_take(c, step * row_bytes);
    indexer_job job = {.n_heads = a->indexer.n_heads,
                       .head_dim = a->indexer.head_dim,
                       .n_kept = a->indexer.n_kept,
                       .n_positions = n_positions,
                       .layout = {c->indices, .spans = card_send_for_batch(c, b->spans, b->n_spans * sizeof *b->spans)},
                       .row_spans = send_row_spans(c, b),
                       .queries = turn_heads(c, a, b, rows.query),
                       .keys = turn_heads(c, a, b, rows.key),
                       .weights = card_floats(c, rows.weights),
                       .allowed = card_floats(c, rows.allowed),
                       .ranks = (uint32_t *)ranks->bytes};
    for (; job.first_row < b->n_rows; job.first_row += step) {
        job.n_rows = MIN(step, b->n_rows - job.first_row);
        CARD_LAUNCH(c, launch_indexer, &job);
    }
}
