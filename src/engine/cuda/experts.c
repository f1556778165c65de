/* Routing, of which only the experts' row counts come back to the host. */
#include "engine/cuda/operations.h"

/* The buffer of the rows and weights is noted before the starts. */
typedef struct {
    card_buffer *buffer;
    size_t starts[];
} held_routing;

routing card_route(device *d, const mixture *mix, matrix logits) {
    card *c = as_card(d);
    size_t n = logits.n_rows * mix->n_active, count_bytes = mix->n_experts * sizeof(uint32_t);
    held_routing *held = g_malloc0(sizeof *held + (mix->n_experts + 1) * sizeof *held->starts);
    held->buffer = card_take(c, 5 * n * sizeof(uint32_t) + count_bytes);
    uint32_t *words = (uint32_t *)held->buffer->bytes;
    routing_job job = {logits.n_rows,
                       *mix,
                       card_floats(c, logits),
                       .rows = words,
                       .weights = (float *)words + n,
                       .chosen = words + 2 * n,
                       .places = words + 3 * n,
                       .chosen_weights = (float *)words + 4 * n,
                       .counts = words + 5 * n};
    job.mix.choice_bias = card_constant(c, mix->choice_bias, mix->n_experts);
    job.mix.expert_scales = card_constant(c, mix->expert_scales, mix->n_experts);
    CARD_CALL(c, cudaMemsetAsync(job.counts, 0, count_bytes, c->stream));
    CARD_LAUNCH(c, launch_routing, &job);

    g_autofree uint32_t *counts = g_malloc0(count_bytes);
    card_receive_now(c, counts, job.counts, count_bytes);
    for (size_t expert = 0; expert < mix->n_experts && !c->has_failed; expert++)
        held->starts[expert + 1] = held->starts[expert] + counts[expert];
    return (routing){held->starts, job.rows, job.weights};
}

void card_free_routing(G_GNUC_UNUSED device *d, routing r) {
    held_routing *held = (held_routing *)((char *)r.starts - offsetof(held_routing, starts));
    card_give_back(held->buffer);
    g_free(held);
}

void card_add_scattered(device *d, matrix out, matrix in, const uint32_t *rows, const float *weights) {
    card *c = as_card(d);
    if (!in.n_rows)
        return;
    g_autoptr(card_buffer) lists = card_take(c, (out.n_rows + in.n_rows) * sizeof(uint32_t));
    uint32_t *last = (uint32_t *)lists->bytes;
    scatter_job job = {in.n_rows, in.n_columns, card_read(c, in), card_floats(c, out), rows,
                       weights,   last,         last + out.n_rows};
    CARD_CALL(c, cudaMemsetAsync(last, 0xff, out.n_rows * sizeof *last, c->stream));
    CARD_LAUNCH(c, launch_scatter, &job);
}
