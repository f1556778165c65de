#include "model/recurrent.h"

#include <math.h>

#include "model/settings.h"
#include "model/weights.h"

/* Checkpoints have each channel's taps together, oldest first. */
static convolution load_convolution(loader *l, size_t n_channels, bool has_silu) {
    size_t width = setting_size(l, "linear_conv_kernel_dim", MAX_CONV_WIDTH);
    const float *stored = weights_values(l, ROLE_CONV, n_channels, width);
    float *taps = stored ? loader_allocate(l, width * n_channels, sizeof *taps) : NULL;
    for (size_t i = 0; stored && i < width * n_channels; i++)
        taps[(width - 1 - i % width) * n_channels + i / width] = stored[i];
    bool has_bias = weights_have_bias(l, ROLE_CONV, 0, "conv_bias");
    return (convolution){width, taps, has_bias ? weights_bias(l, ROLE_CONV, 1, n_channels) : NULL,
                         .has_silu = has_silu};
}

static const float *load_decay_rates(loader *l, size_t n_heads) {
    float *rate = weights_vector(l, ROLE_DECAY_RATE, n_heads);
    for (size_t h = 0; rate && !l->is_gguf && h < n_heads; h++)
        rate[h] = -expf(rate[h]);
    return rate;
}

/* A Mamba's groups are a delta net's key heads. */
typedef struct {
    size_t n_key_heads, n_value_heads, key_dim, value_dim;
} state_shape;

static state_shape read_state_shape(loader *l) {
    state_shape s = {setting_size(l, "linear_num_key_heads", MAX_HEADS),
                     setting_size(l, "linear_num_value_heads", MAX_HEADS),
                     setting_size(l, "linear_key_head_dim", MAX_HEAD_DIM), 0};
    s.value_dim = l->is_gguf ? setting_size(l, "ssm.inner_size", s.n_value_heads * MAX_HEAD_DIM) / s.n_value_heads
                             : setting_size(l, "linear_value_head_dim", MAX_HEAD_DIM);
    if (s.value_dim == 0)
        setting_refuse(l, "ssm.inner_size", "a multiple of the number of heads");
    s.value_dim = MAX(s.value_dim, 1);
    loader_check_groups(l, s.n_value_heads, s.n_key_heads);
    const char *key = setting_value(l, "mamba_hidden_act") ? "mamba_hidden_act" : "hidden_act";
    if (!g_str_equal(setting_text_or(l, key, "silu"), "silu"))
        setting_refuse(l, key, "\"silu\", which a recurrent layer needs");
    return s;
}

void recurrent_describe_delta_net(loader *l, layer *out) {
    state_shape s = read_state_shape(l);
    delta_net *d = &out->delta_net;
    *d = (delta_net){s.n_key_heads, s.n_value_heads, s.key_dim, s.value_dim,
                     .key_heads_are_tiled = setting_flag_or(l, "ssm.v_head_reordered", l->is_gguf)};
    size_t dim = l->model->dim, value_width = d->n_value_heads * d->value_dim;
    d->qkv = weights_linear(l, ROLE_RECURRENT_INPUT, 2 * d->n_key_heads * d->key_dim + value_width, dim, false);
    d->output_gate = weights_linear(l, ROLE_DELTA_GATE, value_width, dim, false);
    d->beta = weights_linear(l, ROLE_DELTA_BETA, d->n_value_heads, dim, false);
    d->decay = weights_linear(l, ROLE_DELTA_DECAY, d->n_value_heads, dim, false);
    d->conv = load_convolution(l, d->qkv.n_out, true);
    d->decay_bias = weights_vector(l, ROLE_DECAY_BIAS, d->n_value_heads);
    d->decay_rate = load_decay_rates(l, d->n_value_heads);
    d->output_norm = weights_norm(l, ROLE_RECURRENT_NORM, d->value_dim);
    out->mixer_output = weights_linear(l, ROLE_RECURRENT_OUTPUT, dim, value_width, false);
}

static linear load_projection(loader *l, role r, size_t n_out, size_t n_in) {
    return weights_linear(l, r, n_out, n_in, weights_have_bias(l, r, 0, "use_bias"));
}

void recurrent_describe_short_conv(loader *l, layer *out) {
    size_t dim = l->model->dim;
    linear all = load_projection(l, ROLE_RECURRENT_INPUT, 3 * dim, dim);
    out->short_conv = (short_conv){.input_gate = weights_slice(l, all, 0, dim),
                                   .output_gate = weights_slice(l, all, dim, dim),
                                   .input = weights_slice(l, all, 2 * dim, dim),
                                   .conv = load_convolution(l, dim, false)};
    out->mixer_output = load_projection(l, ROLE_RECURRENT_OUTPUT, dim, dim);
}

/* transformers 5 writes infinity as an object. */
static float read_step_limit(loader *l, size_t index, float fallback) {
    const json_t *limits = setting_value(l, "time_step_limit"), *limit = json_array_get(limits, index);
    if (limits && json_array_size(limits) != 2)
        setting_refuse(l, "time_step_limit", "a list of two numbers");
    return json_is_number(limit) ? (float)fmin(json_number_value(limit), G_MAXFLOAT) : fallback;
}

void recurrent_describe_mamba(loader *l, layer *out) {
    state_shape s = read_state_shape(l);
    mamba *m = &out->mamba;
    *m = (mamba){s.n_value_heads,
                 s.value_dim,
                 s.n_key_heads,
                 s.key_dim,
                 .least_step = read_step_limit(l, 0, 0),
                 .most_step = read_step_limit(l, 1, G_MAXFLOAT)};
    size_t width = m->n_heads * m->head_dim, n_convolved = width + 2 * m->n_groups * m->state_dim;
    linear all = load_projection(l, ROLE_RECURRENT_INPUT, width + n_convolved + m->n_heads, l->model->dim);
    m->output_gate = weights_slice(l, all, 0, width);
    m->input = weights_slice(l, all, width, n_convolved);
    m->step = weights_slice(l, all, width + n_convolved, m->n_heads);
    m->conv = load_convolution(l, n_convolved, true);
    m->step_bias = weights_vector(l, ROLE_DECAY_BIAS, m->n_heads);
    m->decay_rate = load_decay_rates(l, m->n_heads);
    m->skip = weights_vector(l, ROLE_MAMBA_SKIP, m->n_heads);
    m->output_norm = weights_bare_norm(l, width / m->n_groups);
    m->output_gain = (convolution){.width = 1, .taps = weights_vector(l, ROLE_RECURRENT_NORM, width)};
    out->mixer_output = load_projection(l, ROLE_RECURRENT_OUTPUT, l->model->dim, width);
}
