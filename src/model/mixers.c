#include "model/mixers.h"

#include <math.h>

#include "model/rope.h"
#include "model/settings.h"
#include "model/weights.h"

typedef enum { MIXER_FULL, MIXER_SLIDING, MIXER_DELTA_NET } mixer_kind;

static bool is_set(const json_t *item) {
    return json_is_true(item) || json_number_value(item) != 0;
}

static bool ends_period(loader *l, const char *key) {
    size_t count = has_trait(l, PERIODS_FROM_END) ? l->model->n_layers - 1 - l->layer : l->layer + 1;
    return count % setting_size(l, key, MAX_CONTEXT) == 0;
}

static bool has_rope(loader *l) {
    if (setting_value(l, "no_rope_layers"))
        return is_set(setting_layer_item(l, "no_rope_layers")); /* The list marks the layers that do have one. */
    if (setting_value(l, "no_rope_layer_interval"))
        return !ends_period(l, "no_rope_layer_interval");
    return !has_trait(l, LEARNED_POSITIONS);
}

static size_t window_size(loader *l) {
    /* SmolLM3's switch only gives its layer_types their default. */
    bool is_listed = setting_value(l, "no_rope_layer_interval") && setting_value(l, "layer_types");
    bool is_on = is_listed || setting_flag_or(l, "use_sliding_window", true);
    return is_on ? setting_size_or(l, "sliding_window", MAX_CONTEXT, 0) : 0;
}

static bool slides_by_default(loader *l) {
    if (window_size(l) == 0)
        return false;
    if (json_is_array(setting_value(l, "sliding_window_pattern")))
        return is_set(setting_layer_item(l, "sliding_window_pattern"));
    if (setting_value(l, "sliding_window_pattern"))
        return !ends_period(l, "sliding_window_pattern");
    if (setting_value(l, "no_rope_layer_interval"))
        return !has_rope(l);
    return l->layer >= setting_size_or(l, "max_window_layers", MAX_CONTEXT, 0);
}

static mixer_kind named_kind(loader *l, const char *name) {
    if (!name)
        setting_refuse(l, "layer_types", "a list of names");
    else if (g_str_equal(name, "sliding_attention"))
        return window_size(l) > 0 ? MIXER_SLIDING : MIXER_FULL;
    else if (g_str_equal(name, "linear_attention") && setting_value(l, "linear_key_head_dim"))
        return MIXER_DELTA_NET;
    else if (!g_str_equal(name, "full_attention"))
        loader_fail_unknown(l, "layer type", name);
    return MIXER_FULL;
}

static mixer_kind kind_of_layer(loader *l) {
    if (has_trait(l, GEMMA4_LAYERS) && l->layer + 1 == l->model->n_layers)
        return MIXER_FULL;
    if (setting_value(l, "layer_types"))
        return named_kind(l, json_string_value(setting_layer_item(l, "layer_types")));
    if (!setting_value(l, "full_attention_interval"))
        return slides_by_default(l) ? MIXER_SLIDING : MIXER_FULL;
    bool is_recurrent = setting_value(l, "attention.recurrent_layers")
                            ? is_set(setting_layer_item(l, "attention.recurrent_layers"))
                            : !ends_period(l, "full_attention_interval");
    return is_recurrent ? MIXER_DELTA_NET : MIXER_FULL;
}

static void check_groups(loader *l, size_t n_heads, size_t n_shared_heads) {
    if (n_heads % n_shared_heads != 0)
        loader_fail(l, "layer %zu: %zu heads cannot share %zu key heads evenly", l->layer, n_heads, n_shared_heads);
}

/* Gemma 4's full layers may do without a value matrix. */
static bool keys_serve_as_values(loader *l, const attention *a) {
    if (!has_trait(l, GEMMA4_LAYERS) || a->window > 0)
        return false;
    return l->is_gguf ? !weights_find(l, ROLE_VALUE) : setting_flag_or(l, "attention_k_eq_v", false);
}

static void describe_heads(loader *l, attention *a) {
    a->n_heads = setting_size(l, "num_attention_heads", MAX_HEADS);
    a->n_kv_heads = setting_size_or(l, "num_key_value_heads", MAX_HEADS, a->n_heads);
    a->head_dim = setting_size_or(l, "head_dim", MAX_HEAD_DIM, l->model->dim / a->n_heads);
    if (a->window == 0 && !setting_value(l, "per_layer_config")) {
        a->head_dim = setting_size_or(l, "global_head_dim", MAX_HEAD_DIM, a->head_dim);
        if (keys_serve_as_values(l, a))
            a->n_kv_heads = setting_size_or(l, "num_global_key_value_heads", MAX_HEADS, a->n_kv_heads);
    }
    if (a->head_dim == 0 || a->head_dim > MAX_HEAD_DIM) {
        loader_fail(l, "a width of %zu cannot be split into %zu heads of 1 to %d elements", l->model->dim, a->n_heads,
                    MAX_HEAD_DIM);
        a->head_dim = 1;
    }
    a->value_dim = a->head_dim;
    check_groups(l, a->n_heads, a->n_kv_heads);
}

static double attention_scale(loader *l, const attention *a) {
    if (setting_value(l, "attention_multiplier"))
        return setting_number(l, "attention_multiplier");
    bool is_27b = l->is_gguf && l->model->n_layers == l->family->n_layers_of_27b;
    double width = setting_number_or(l, "query_pre_attn_scalar", is_27b ? l->model->dim / a->n_heads : a->head_dim);
    double scale = setting_flag_or(l, "scale_attn_weights", !has_trait(l, GEMMA4_LAYERS)) ? 1 / sqrt(width) : 1;
    scale *= setting_number_or(l, "qk_scale_factor", 1);
    return setting_flag_or(l, "scale_attn_by_inverse_layer_idx", false) ? scale / (l->layer + 1) : scale;
}

/* Gemma 4's last layers reuse the keys and values of the last earlier layer of their kind. */
static size_t find_kv_layer(loader *l, const attention *a) {
    size_t n_owners = l->model->n_layers - setting_size_or(l, "num_kv_shared_layers", l->model->n_layers, 0);
    if (l->layer < n_owners)
        return l->layer;
    for (size_t i = n_owners; i-- > 0;) {
        const attention *owner = &l->model->layers[i].attention;
        if (owner->window == a->window && owner->head_dim == a->head_dim && a->n_heads % owner->n_kv_heads == 0)
            return i;
    }
    loader_fail(l, "layer %zu is to reuse the keys of an earlier layer like it, but there is none", l->layer);
    return l->layer;
}

static bool turns_neighbours(const loader *l) {
    if (setting_value(l, "rope.dimension_sections"))
        return false; /* The GGUF of a GLM that sees images has its rows reordered for halves. */
    return has_trait(l, PAIRED_ROPE) || (l->is_gguf && has_trait(l, PAIRED_GGUF_ROPE));
}

/* Heads `stride` rows apart from `first` on. Those that RoPE turns are put in the engine's order. */
static linear select_heads(loader *l, const attention *a, linear whole, role r, size_t first, size_t stride) {
    size_t n_pairs = turns_neighbours(l) && a->rope && r != ROLE_VALUE ? a->rope->n_pairs : 0;
    size_t n_heads = r == ROLE_QUERY ? a->n_heads : a->n_kv_heads;
    return weights_select(l, whole, n_heads * a->head_dim, (output_order){first, a->head_dim, stride, n_pairs, 0});
}

static linear load_projection(loader *l, role r, size_t n_out) {
    return weights_linear(l, r, n_out, l->model->dim, weights_have_bias(l, r, QKV_BIAS, "attention_bias"));
}

static void load_fused(loader *l, attention *a) {
    size_t d = a->head_dim;
    linear whole = load_projection(l, ROLE_QKV, (a->n_heads + 2 * a->n_kv_heads) * d);
    bool is_by_head = has_trait(l, QKV_BY_HEAD) && !l->is_gguf;
    if (is_by_head && a->n_kv_heads != a->n_heads)
        setting_refuse(l, "num_key_value_heads", "the number of query heads");
    size_t stride = is_by_head ? 3 * d : d;
    a->query = select_heads(l, a, whole, ROLE_QUERY, 0, stride);
    a->key = select_heads(l, a, whole, ROLE_KEY, is_by_head ? d : a->n_heads * d, stride);
    a->value = select_heads(l, a, whole, ROLE_VALUE, is_by_head ? 2 * d : (a->n_heads + a->n_kv_heads) * d, stride);
}

static void load_query(loader *l, attention *a) {
    size_t stride = has_trait(l, GATED_ATTENTION) ? 2 * a->head_dim : a->head_dim;
    linear whole = load_projection(l, ROLE_QUERY, a->n_heads * stride);
    a->query = select_heads(l, a, whole, ROLE_QUERY, 0, stride);
    if (has_trait(l, GATED_ATTENTION))
        a->output_gate = select_heads(l, a, whole, ROLE_QUERY, a->head_dim, stride);
}

static bool norms_heads(loader *l) {
    if (l->is_gguf && setting_value(l, "use_qk_norm"))
        return weights_find(l, ROLE_QUERY_NORM);
    return setting_flag_or(l, "use_qk_norm", has_trait(l, HEAD_NORMS | ROW_NORMS));
}

static void load_key_and_value(loader *l, attention *a) {
    size_t width = a->n_kv_heads * a->head_dim;
    a->key = select_heads(l, a, load_projection(l, ROLE_KEY, width), ROLE_KEY, 0, a->head_dim);
    a->value = keys_serve_as_values(l, a) ? a->key : load_projection(l, ROLE_VALUE, width);
    if (norms_heads(l))
        a->key_norm = weights_norm(l, ROLE_KEY_NORM, has_trait(l, ROW_NORMS) ? width : a->head_dim);
    if (has_trait(l, GEMMA4_LAYERS))
        a->value_norm = weights_bare_norm(l, a->head_dim);
}

static void load_separate(loader *l, attention *a) {
    load_query(l, a);
    if (norms_heads(l))
        a->query_norm = weights_norm(l, ROLE_QUERY_NORM, has_trait(l, ROW_NORMS) ? a->query.n_out : a->head_dim);
    if ((size_t)a->kv_layer == l->layer) {
        load_key_and_value(l, a);
        return;
    }
    a->n_kv_heads = l->model->layers[a->kv_layer].attention.n_kv_heads;
    weights_skip(l, ROLE_KEY);
    weights_skip(l, ROLE_KEY_NORM);
    weights_skip(l, ROLE_VALUE);
}

static void describe_attention(loader *l, attention *a, bool is_sliding) {
    a->window = is_sliding ? window_size(l) : 0;
    describe_heads(l, a);
    a->scale = attention_scale(l, a);
    if (has_rope(l))
        rope_describe(l, a, a->head_dim);
    a->soft_cap = setting_number_or(l, "attn_logit_softcapping", 0);
    a->kv_layer = (int)find_kv_layer(l, a);
    /* No family that norms its heads fuses them, and load_fused() would leave the norms out. */
    if (!norms_heads(l) && weights_are_expected(l, ROLE_QKV))
        load_fused(l, a);
    else
        load_separate(l, a);
    const char *bias_key = has_trait(l, NO_OUTPUT_BIAS) ? NULL : "attention_bias";
    a->output = weights_linear(l, ROLE_ATTENTION_OUTPUT, l->model->dim, a->n_heads * a->head_dim,
                               weights_have_bias(l, ROLE_ATTENTION_OUTPUT, OUTPUT_BIAS, bias_key));
    if (has_trait(l, SINKS))
        a->sinks = weights_values(l, ROLE_SINKS, 1, a->n_heads);
    if (has_trait(l, GLIMMER_LAYERS)) {
        a->query_norm = a->key_norm = weights_bare_norm(l, a->head_dim);
        a->output_gate = weights_linear(l, ROLE_ATTENTION_GATE, a->query.n_out, l->model->dim, false);
    }
}

static void describe_delta_shape(loader *l, delta_net *d) {
    d->n_key_heads = setting_size(l, "linear_num_key_heads", MAX_HEADS);
    d->n_value_heads = setting_size(l, "linear_num_value_heads", MAX_HEADS);
    d->key_dim = setting_size(l, "linear_key_head_dim", MAX_HEAD_DIM);
    d->value_dim = l->is_gguf ? setting_size(l, "ssm.inner_size", d->n_value_heads * MAX_HEAD_DIM) / d->n_value_heads
                              : setting_size(l, "linear_value_head_dim", MAX_HEAD_DIM);
    if (d->value_dim == 0)
        setting_refuse(l, "ssm.inner_size", "a multiple of the number of heads");
    d->conv_width = setting_size(l, "linear_conv_kernel_dim", MAX_CONV_WIDTH);
    d->key_heads_are_tiled = setting_flag_or(l, "ssm.v_head_reordered", l->is_gguf);
    check_groups(l, d->n_value_heads, d->n_key_heads);
    if (!g_str_equal(setting_text_or(l, "hidden_act", "silu"), "silu"))
        setting_refuse(l, "hidden_act", "\"silu\", which a delta net needs");
}

static void describe_delta_net(loader *l, delta_net *d) {
    describe_delta_shape(l, d);
    size_t dim = l->model->dim, value_width = d->n_value_heads * d->value_dim;
    d->qkv = weights_linear(l, ROLE_DELTA_QKV, 2 * d->n_key_heads * d->key_dim + value_width, dim, false);
    d->output_gate = weights_linear(l, ROLE_DELTA_GATE, value_width, dim, false);
    d->beta = weights_linear(l, ROLE_DELTA_BETA, d->n_value_heads, dim, false);
    d->decay = weights_linear(l, ROLE_DELTA_DECAY, d->n_value_heads, dim, false);
    d->output = weights_linear(l, ROLE_DELTA_OUTPUT, dim, value_width, false);
    d->conv = weights_values(l, ROLE_DELTA_CONV, d->qkv.n_out, d->conv_width);
    d->decay_bias = weights_values(l, ROLE_DELTA_DECAY_BIAS, 1, d->n_value_heads);

    float *rate = weights_values(l, ROLE_DELTA_DECAY_RATE, 1, d->n_value_heads);
    for (size_t h = 0; rate && !l->is_gguf && h < d->n_value_heads; h++)
        rate[h] = -expf(rate[h]);
    d->decay_rate = rate;
    d->output_norm = weights_norm(l, ROLE_DELTA_NORM, d->value_dim);
}

void mixer_describe(loader *l, layer *out) {
    mixer_kind kind = kind_of_layer(l);
    out->attention.kv_layer = (int)l->layer;
    if (kind == MIXER_DELTA_NET)
        describe_delta_net(l, &out->delta_net);
    else
        describe_attention(l, &out->attention, kind == MIXER_SLIDING);
}
