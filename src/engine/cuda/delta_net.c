/* The gated delta net: a convolution, a norm of its queries and keys, and the recurrence. */
#include <math.h>

#include "engine/cuda/operations.h"

static void find_trees(card *c, const batch *b, delta_job *job) {
    g_autofree uint32_t *starts = g_new(uint32_t, b->n_spans + 1);
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++)
        if (!s->first_position)
            starts[job->n_trees++] = s->first_row;
    starts[job->n_trees] = b->n_rows;
    job->tree_starts = card_send_for_batch(c, starts, (job->n_trees + 1) * sizeof *starts);
}

void card_run_delta_net(device *d, const delta_net *net, const batch *b, delta_net_rows rows) {
    card *c = as_card(d);
    if (net->key_dim > DELTA_MOST_KEY_DIM)
        card_fail(c, "a delta net's keys are %zu wide, and a card takes at most %d", net->key_dim, DELTA_MOST_KEY_DIM);
    g_auto(held_view) convolved = held_new(c, b->n_rows, net->qkv.n_out, CELL_FLOAT32);
    delta_job job = {b->n_rows,
                     .n_state_slots = b->n_state_slots,
                     .net = *net,
                     .indices = c->indices,
                     .qkv = card_read(c, rows.qkv),
                     .beta = card_read(c, rows.beta),
                     .decay = card_read(c, rows.decay),
                     .convolved = convolved.view,
                     .out = card_floats(c, rows.out)};
    job.net.conv = card_constant(c, net->conv, net->qkv.n_out * net->conv_width);
    job.net.decay_rate = card_constant(c, net->decay_rate, net->n_value_heads);
    job.net.decay_bias = card_constant(c, net->decay_bias, net->n_value_heads);
    find_trees(c, b, &job);
    size_t n_states = MIN(job.n_trees, DELTA_MOST_TREES_AT_ONCE) * b->n_state_slots * net->n_value_heads;
    g_autoptr(card_buffer) saved = card_take(c, n_states * net->value_dim * net->key_dim * sizeof(float));
    job.saved_states = (float *)saved->bytes;

    CARD_LAUNCH(c, launch_delta_convolution, &job);
    /* x / sqrt(|x|^2 + 1e-6), as an RMS norm. */
    size_t width = net->key_dim;
    normalizer unit = {.kind = NORM_RMS, .epsilon = 1e-6F / (float)width, .width = width};
    card_transform_heads(c, (heads_job){b->n_rows, 2 * net->n_key_heads, width, width, 1, convolved.view,
                                        convolved.view, unit, .scale = 1 / sqrtf((float)width)});
    CARD_LAUNCH(c, launch_delta_rule, &job);
}
