/* RWKV-7, as flash-linear-attention's folders and llama.cpp's GGUFs hold it. */
#include "model/recurrent.h"
#include "model/settings.h"
#include "model/weights.h"

/* RWKV's own constant: 1e-5 for each of a head's 64 elements. */
#define GGUF_HEAD_EPSILON 64e-5F

/* x + share * (the x before - x) */
static convolution make_shift(loader *l, const float *shares) {
    size_t dim = l->model->dim;
    float *taps = shares ? loader_allocate(l, 2 * dim, sizeof *taps) : NULL;
    for (size_t i = 0; shares && i < dim; i++) {
        taps[i] = 1 - shares[i];
        taps[dim + i] = shares[i];
    }
    return (convolution){.width = 2, .taps = taps};
}

static void load_shifts(loader *l, rwkv *net) {
    static const struct {
        rwkv_branch_name branch;
        const char *letter;
    } stored[] = {{RWKV_RECEPTANCE, "r"}, {RWKV_DECAY, "w"}, {RWKV_KEY, "k"},
                  {RWKV_VALUE, "v"},      {RWKV_RATE, "a"},  {RWKV_GATE, "g"}};
    size_t dim = l->model->dim;
    bool is_fused = l->is_gguf || weights_find(l, ROLE_RWKV_SHIFTS);
    const float *all = is_fused ? weights_values(l, ROLE_RWKV_SHIFTS, G_N_ELEMENTS(stored), dim) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(stored) && !l->failed; i++) {
        g_strlcpy(l->item, stored[i].letter, sizeof l->item);
        const float *shares = all ? all + i * dim : weights_vector(l, ROLE_RWKV_SHIFT, dim);
        net->branches[stored[i].branch].shift = make_shift(l, shares);
    }
    net->branches[RWKV_BLEND].shift = net->branches[RWKV_VALUE].shift;
}

/* The ranks that configs state are often not those of the weights. */
static void load_low_rank(loader *l, feed_forward *net, const char *letter, bool has_bias) {
    size_t dim = l->model->dim;
    g_strlcpy(l->item, letter, sizeof l->item);
    const tensor *narrowing = weights_find(l, ROLE_RWKV_NARROWING);
    size_t rank = narrowing ? CLAMP(narrowing->n_rows, 1, MAX_WIDTH) : 1;
    net->up = weights_linear(l, ROLE_RWKV_NARROWING, rank, dim, false);
    net->down = weights_linear(l, ROLE_RWKV_WIDENING, dim, rank, false);
    net->down.bias = has_bias ? weights_vector(l, ROLE_RWKV_OFFSET, dim) : NULL;
}

static void load_branches(loader *l, rwkv_branch *branches) {
    size_t dim = l->model->dim;
    branches[RWKV_RECEPTANCE].net.up = weights_linear(l, ROLE_QUERY, dim, dim, false);
    branches[RWKV_KEY].net.up = weights_linear(l, ROLE_KEY, dim, dim, false);
    branches[RWKV_VALUE].net.up = weights_linear(l, ROLE_VALUE, dim, dim, false);
    load_low_rank(l, &branches[RWKV_DECAY].net, "w", true);
    load_low_rank(l, &branches[RWKV_RATE].net, "a", true);
    load_low_rank(l, &branches[RWKV_GATE].net, "g", false);
    branches[RWKV_DECAY].net.activation = ACTIVATION_TANH;
    branches[RWKV_GATE].net.activation = ACTIVATION_SIGMOID;
    branches[RWKV_DECAY].is_activated = branches[RWKV_GATE].is_activated = true;
    if (l->layer > 0) {
        load_low_rank(l, &branches[RWKV_BLEND].net, "v", true);
        return;
    }
    g_strlcpy(l->item, "v", sizeof l->item);
    weights_skip(l, ROLE_RWKV_NARROWING);
    weights_skip(l, ROLE_RWKV_WIDENING);
    weights_skip(l, ROLE_RWKV_OFFSET);
}

void recurrent_describe_rwkv(loader *l, layer *out) {
    rwkv *net = &out->rwkv;
    size_t dim = l->model->dim;
    if (setting_value(l, "attn"))
        setting_refuse(l, "attn", "null: the engine does not know RWKV with attention layers");
    net->head_dim = setting_size_or(l, "head_dim", MAX_HEAD_DIM, 0);
    if (!net->head_dim)
        net->head_dim = dim / setting_size(l, "num_attention_heads", MAX_HEADS);
    if (net->head_dim == 0 || net->head_dim > MAX_HEAD_DIM || dim % net->head_dim != 0) {
        setting_refuse(l, "head_dim", "a divisor of the model's width");
        return;
    }
    net->n_heads = dim / net->head_dim;
    load_shifts(l, net);
    load_branches(l, net->branches);
    net->removal_gain = weights_vector(l, ROLE_RWKV_REMOVAL_GAIN, dim);
    net->rate_gain = weights_vector(l, ROLE_RWKV_RATE_GAIN, dim);
    net->bonus = weights_vector(l, ROLE_RWKV_BONUS, dim);
    net->output_norm = weights_norm(l, ROLE_RECURRENT_NORM, dim);
    net->output_norm.width = net->head_dim;
    net->output_norm.epsilon = l->is_gguf ? GGUF_HEAD_EPSILON : net->output_norm.epsilon * (float)net->head_dim;
    out->mixer_output = weights_linear(l, ROLE_RECURRENT_OUTPUT, dim, dim, false);
    out->feed_shift = make_shift(l, weights_vector(l, ROLE_RWKV_FEED_SHIFT, dim));
}
