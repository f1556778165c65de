/* The gated delta net, Mamba-2 and RWKV-7, which one kernel takes through the rows. */
#include <math.h>

#include "engine/cuda/kernels/mixer_jobs.h"
#include "engine/cuda/operations.h"

static void run_recurrence(card *c, const batch *b, recurrence_job job) {
    if (job.key_dim > RECURRENCE_MOST_KEY_DIM)
        card_fail(c, "a recurrent layer's keys are %u wide, and a card takes at most %d", job.key_dim,
                  RECURRENCE_MOST_KEY_DIM);
    g_autoptr(GArray) trees = batch_list_trees(b);
    job.n_trees = trees->len - 1;
    job.tree_starts = card_send_for_batch(c, trees->data, trees->len * sizeof *job.tree_starts);
    job.n_state_slots = b->n_state_slots;
    job.indices = c->indices;
    size_t n_states = MIN(job.n_trees, RECURRENCE_MOST_TREES_AT_ONCE) * b->n_state_slots * job.n_heads;
    g_autoptr(card_buffer) saved = card_take(c, n_states * job.value_dim * job.key_dim * sizeof(float));
    job.saved_states = (float *)saved->bytes;
    CARD_LAUNCH(c, launch_recurrence, &job);
}

void card_run_delta_net(device *d, const delta_net *net, const batch *b, delta_net_rows rows) {
    card *c = as_card(d);
    view qkv = card_floats(c, rows.qkv);
    /* x / sqrt(|x|^2 + 1e-6), as an RMS norm. */
    size_t width = net->key_dim, n_key_columns = net->n_key_heads * width;
    normalizer unit = {.kind = NORM_RMS, .epsilon = 1e-6F / (float)width, .width = width};
    card_transform_heads(c, (heads_job){b->n_rows, 2 * net->n_key_heads, width, width, 1, qkv, qkv, unit,
                                        .scale = 1 / sqrtf((float)width)});
    run_recurrence(
        c, b,
        (recurrence_job){
            MIXER_DELTA_NET, net->n_value_heads, net->n_key_heads, width, net->value_dim, net->key_heads_are_tiled,
            .queries = qkv, .keys = view_from_column(qkv, n_key_columns),
            .values = view_from_column(qkv, 2 * n_key_columns), .out = card_floats(c, rows.out),
            .steps = card_read(c, rows.decay), .step_bias = card_constant(c, net->decay_bias, net->n_value_heads),
            .decay_rate = card_constant(c, net->decay_rate, net->n_value_heads), .betas = card_read(c, rows.beta)});
}

void card_run_mamba(device *d, const mamba *net, const batch *b, mamba_rows rows) {
    card *c = as_card(d);
    view values = card_floats(c, rows.input), keys = view_from_column(values, net->n_heads * net->head_dim);
    run_recurrence(c, b,
                   (recurrence_job){MIXER_MAMBA, net->n_heads, net->n_groups, net->state_dim, net->head_dim,
                                    .queries = view_from_column(keys, net->n_groups * net->state_dim), .keys = keys,
                                    .values = values, .out = card_floats(c, rows.out), .steps = card_read(c, rows.step),
                                    .step_bias = card_constant(c, net->step_bias, net->n_heads),
                                    .decay_rate = card_constant(c, net->decay_rate, net->n_heads),
                                    .least_step = net->least_step, .most_step = net->most_step,
                                    .skip = card_constant(c, net->skip, net->n_heads)});
}

void card_run_rwkv(device *d, const rwkv *net, const batch *b, rwkv_rows rows) {
    enum { N_PREPARED = 5 };
    card *c = as_card(d);
    size_t dim = rows.out.n_columns;
    g_auto(held_view) prepared = held_new(c, b->n_rows, N_PREPARED * dim, CELL_FLOAT32);
    recurrence_job state = {MIXER_RWKV,
                            net->n_heads,
                            net->n_heads,
                            net->head_dim,
                            net->head_dim,
                            .queries = card_floats(c, rows.branches[RWKV_RECEPTANCE]),
                            .out = card_floats(c, rows.out)};
    view *parts[N_PREPARED] = {&state.keys, &state.values, &state.decays, &state.removals, &state.replacements};
    for (size_t i = 0; i < N_PREPARED; i++)
        *parts[i] = view_from_column(prepared.view, i * dim);
    rwkv_job job = {b->n_rows,
                    state,
                    .key = card_read(c, rows.branches[RWKV_KEY]),
                    .value = card_read(c, rows.branches[RWKV_VALUE]),
                    .decay = card_read(c, rows.branches[RWKV_DECAY]),
                    .rate = card_read(c, rows.branches[RWKV_RATE]),
                    .removal_gain = card_constant(c, net->removal_gain, dim),
                    .rate_gain = card_constant(c, net->rate_gain, dim),
                    .bonus = card_constant(c, net->bonus, dim),
                    .norm = {.epsilon = net->output_norm.epsilon,
                             .gain = card_constant(c, net->output_norm.gain, dim),
                             .bias = card_constant(c, net->output_norm.bias, dim)}};
    if (net->branches[RWKV_BLEND].net.up.weights) {
        job.blend = card_read(c, rows.branches[RWKV_BLEND]);
        job.first_value = card_read(c, rows.first_values);
    }
    CARD_LAUNCH(c, launch_rwkv_inputs, &job);
    run_recurrence(c, b, state);
    CARD_LAUNCH(c, launch_rwkv_outputs, &job);
}
