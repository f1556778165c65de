#include "model/zaya.h"

#include <float.h>

#include "model/settings.h"
#include "model/weights.h"

convolution zaya_load_scaling(loader *l, role r, const char *item) {
    size_t dim = l->model->dim;
    g_snprintf(l->item, sizeof l->item, "%s_scale", item);
    const float *scale = weights_vector(l, r, dim);
    g_snprintf(l->item, sizeof l->item, "%s_bias", item);
    float *bias = weights_vector(l, r, dim);
    for (size_t i = 0; bias && i < dim; i++)
        bias[i] *= scale[i];
    return (convolution){.width = 1, .taps = scale, .bias = bias};
}

residual_scaling zaya_load_residual_scaling(loader *l, role r) {
    residual_scaling s = {.kept = zaya_load_scaling(l, r, "residual")};
    s.added = zaya_load_scaling(l, r, "hidden_states");
    float *bias = loader_allocate(l, l->model->dim, sizeof *bias);
    for (size_t i = 0; s.kept.bias && s.added.bias && i < l->model->dim; i++)
        bias[i] = s.kept.bias[i] + s.added.bias[i];
    s.kept.bias = bias;
    s.added.bias = NULL;
    s.added.accumulates = true;
    return s;
}

/* Two convolutions in a row over all queries and then all keys, by channel and then by head. Oldest taps come first. */
typedef struct {
    size_t head_dim, first_width, second_width;
    const float *first, *first_bias;   /* [n_channels, first_width] */
    const float *second, *second_bias; /* [n_channels, head_dim, second_width] */
} stored_convolutions;

/* Only the first is padded, so the two make one. It also keeps half of its input. */
static convolution compose(loader *l, const stored_convolutions *s, size_t first_channel, size_t n) {
    size_t group = s->head_dim, width = s->first_width + s->second_width - 1;
    float *taps = loader_allocate(l, width * group * n, sizeof *taps), *bias = loader_allocate(l, n, sizeof *bias);
    for (size_t c = 0; c < n; c++) {
        size_t out = first_channel + c;
        bias[c] = s->second_bias[out];
        taps[c % group * n + c] = 0.5F;
        for (size_t k = 0; k < group * s->second_width; k++) {
            size_t i = k / s->second_width, in = out - c % group + i;
            float weight = s->second[out * group * s->second_width + k];
            bias[c] += weight * s->first_bias[in];
            for (size_t tap = 0; tap < s->first_width; tap++) {
                size_t age = width - 1 - k % s->second_width - tap;
                taps[(age * group + i) * n + c] += weight * s->first[in * s->first_width + tap];
            }
        }
    }
    return (convolution){width, taps, bias, .group = group};
}

static void load_convolutions(loader *l, attention *a) {
    size_t n_channels = a->query.n_out + a->key.n_out;
    stored_convolutions s = {a->head_dim, .first_width = setting_size(l, "cca_time0", MAX_CONV_WIDTH),
                             .second_width = setting_size(l, "cca_time1", MAX_CONV_WIDTH)};
    s.first = weights_values(l, ROLE_ZAYA_CHANNEL_CONV, n_channels, s.first_width);
    s.first_bias = weights_bias(l, ROLE_ZAYA_CHANNEL_CONV, 1, n_channels);
    s.second = weights_vector(l, ROLE_ZAYA_HEAD_CONV, n_channels * s.head_dim * s.second_width);
    s.second_bias = weights_bias(l, ROLE_ZAYA_HEAD_CONV, 1, n_channels);
    if (l->failed)
        return;
    a->blending.query = compose(l, &s, 0, a->query.n_out);
    a->blending.key = compose(l, &s, a->query.n_out, a->key.n_out);
}

/* The bias is added after the delay, so that the first position has it too. */
static void load_values(loader *l, attention *a, bool has_bias) {
    size_t half = a->key.n_out / 2;
    if (a->key.n_out % 2 != 0)
        setting_refuse(l, "head_dim", "even");
    a->value = weights_linear(l, ROLE_VALUE, half, l->model->dim, has_bias);
    a->blending.delayed_value = weights_linear(l, ROLE_ZAYA_DELAYED_VALUE, half, l->model->dim, has_bias);
    float *taps = loader_allocate(l, 2 * half, sizeof *taps);
    for (size_t i = 0; i < half; i++)
        taps[half + i] = 1;
    a->blending.delay = (convolution){.width = 2, .taps = taps, .bias = a->blending.delayed_value.bias};
    a->blending.delayed_value.bias = NULL;
}

void zaya_describe_attention(loader *l, attention *a) {
    bool has_bias = weights_have_bias(l, ROLE_QUERY, 0, "attention_bias");
    a->query = weights_linear(l, ROLE_QUERY, a->n_heads * a->head_dim, l->model->dim, has_bias);
    a->key = weights_linear(l, ROLE_KEY, a->n_kv_heads * a->head_dim, l->model->dim, has_bias);
    load_values(l, a, has_bias);
    load_convolutions(l, a);
    a->query_norm = (normalizer){NORM_RMS, FLT_EPSILON * FLT_EPSILON / (float)a->head_dim, .width = a->head_dim};
    const float *temperatures = weights_vector(l, ROLE_KEY_NORM, a->n_kv_heads);
    float *gain = loader_allocate(l, a->key.n_out, sizeof *gain);
    for (size_t i = 0; temperatures && i < a->key.n_out; i++)
        gain[i] = temperatures[i / a->head_dim];
    a->blending.key_gain = (convolution){.width = 1, .taps = gain};
}

void zaya_describe_router(loader *l, mixture *m) {
    router_net *net = &m->router_net;
    size_t width = setting_size(l, "router_hidden_size", MAX_WIDTH);
    m->has_idle_expert = true;
    m->n_experts++;
    net->input = weights_linear(l, ROLE_ZAYA_ROUTER_INPUT, width, l->model->dim, true);
    if (l->layer > 0)
        net->carry = (convolution){.width = 1, .taps = weights_vector(l, ROLE_ROUTER_GAIN, width)};
    net->norm = weights_norm(l, ROLE_ZAYA_ROUTER_NORM, width);
    for (size_t i = 0; i < G_N_ELEMENTS(net->hidden); i++) {
        g_snprintf(l->item, sizeof l->item, "%zu", i + 1);
        net->hidden[i].up = weights_linear(l, ROLE_ZAYA_ROUTER_HIDDEN, width, width, true);
        net->hidden[i].activation = ACTIVATION_GELU_ERF;
    }
    m->router = weights_linear(l, ROLE_ROUTER, m->n_experts, width, false);
    m->choice_bias = weights_constants(l, ROLE_CHOICE_BIAS, m->n_experts);
}
