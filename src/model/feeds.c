#include "model/feeds.h"

#include <math.h>

#include "model/settings.h"
#include "model/weights.h"

typedef struct {
    role gate, up, down;
} feed_roles;

static activation named_activation(loader *l) {
    static const struct {
        const char *name;
        activation activation;
    } known[] = {
        {"silu", ACTIVATION_SILU},
        {"swish", ACTIVATION_SILU},
        {"gelu", ACTIVATION_GELU_ERF},
        {"gelu_python", ACTIVATION_GELU_ERF},
        {"gelu_new", ACTIVATION_GELU_TANH},
        {"gelu_fast", ACTIVATION_GELU_TANH},
        {"gelu_accurate", ACTIVATION_GELU_TANH},
        {"gelu_pytorch_tanh", ACTIVATION_GELU_TANH},
        {"gelu_python_tanh", ACTIVATION_GELU_TANH},
        {"relu", ACTIVATION_RELU},
        {"relu2", ACTIVATION_RELU_SQUARED},
        {"sqrelu", ACTIVATION_RELU_SQUARED},
        {"tanh", ACTIVATION_TANH},
        {"sigmoid", ACTIVATION_SIGMOID},
    };
    const char *name = setting_text_or(l, "hidden_act", has_trait(l, SCALED_EMBEDDING) ? "gelu_new" : "silu");
    if (has_trait(l, GELU_IS_TANH) && g_str_equal(name, "gelu"))
        return ACTIVATION_GELU_TANH;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(known[i].name, name))
            return known[i].activation;
    loader_fail_unknown(l, "activation", name);
    return ACTIVATION_SILU;
}

static feed_forward without_weights(loader *l) {
    if (!has_trait(l, CLAMPED_EXPERTS))
        return (feed_forward){.activation = named_activation(l)};
    if (setting_number(l, "swiglu_alpha") != 1.702)
        setting_refuse(l, "swiglu_alpha", "1.702, the only value that the engine knows");
    return (feed_forward){.activation = ACTIVATION_CLAMPED_SWIGLU, .limit = setting_number(l, "swiglu_limit")};
}

static linear load_stack(loader *l, role r, size_t n_matrices, size_t n_out, size_t n_in) {
    return weights_stack(l, r, n_matrices, n_out, n_in, weights_have_bias(l, r, FEED_BIAS, "mlp_bias"));
}

static linear load_matrix(loader *l, role r, size_t n_out, size_t n_in) {
    return load_stack(l, r, 1, n_out, n_in);
}

static void split_gate_and_up(loader *l, linear both, feed_forward *f) {
    size_t width = both.n_out / 2;
    if (has_trait(l, CLAMPED_EXPERTS)) {
        f->gate = weights_select(l, both, width, (output_order){.first = 0, .group = 1, .group_stride = 2});
        f->up = weights_select(l, both, width, (output_order){.first = 1, .group = 1, .group_stride = 2});
    } else {
        f->gate = weights_slice(l, both, 0, width);
        f->up = weights_slice(l, both, width, width);
    }
}

static feed_forward load_feed_forward(loader *l, feed_roles roles, size_t width) {
    size_t dim = l->model->dim;
    feed_forward f = without_weights(l);
    if (weights_are_expected(l, ROLE_GATE_UP)) {
        split_gate_and_up(l, load_matrix(l, ROLE_GATE_UP, 2 * width, dim), &f);
    } else {
        if (!has_trait(l, UNGATED))
            f.gate = load_matrix(l, roles.gate, width, dim);
        f.up = load_matrix(l, roles.up, width, dim);
    }
    f.down = load_matrix(l, roles.down, dim, width);
    return f;
}

static void load_stacked_experts(loader *l, feed_forward *experts, size_t n_experts, size_t width) {
    size_t dim = l->model->dim;
    bool is_fused = !l->is_gguf || weights_find(l, ROLE_STACKED_GATE_UP);
    linear gates = is_fused ? load_stack(l, ROLE_STACKED_GATE_UP, n_experts, 2 * width, dim)
                            : load_stack(l, ROLE_STACKED_GATE, n_experts, width, dim);
    linear ups = is_fused ? gates : load_stack(l, ROLE_STACKED_UP, n_experts, width, dim);
    linear downs = load_stack(l, ROLE_STACKED_DOWN, n_experts, dim, width);
    feed_forward blank = without_weights(l);
    for (size_t e = 0; e < n_experts; e++) {
        experts[e] = blank;
        experts[e].gate = weights_stack_item(gates, e);
        experts[e].up = weights_stack_item(ups, e);
        experts[e].down = weights_stack_item(downs, e);
        if (is_fused)
            split_gate_and_up(l, experts[e].gate, &experts[e]);
    }
}

static const feed_forward *load_experts(loader *l, size_t n_experts) {
    const char *width_key = setting_value(l, "moe_intermediate_size") ? "moe_intermediate_size" : "intermediate_size";
    size_t width = setting_size(l, width_key, MAX_WIDTH);
    feed_forward *experts = loader_allocate(l, n_experts, sizeof *experts);
    l->expert = 0;
    if (!weights_find(l, ROLE_EXPERT_GATE) && !weights_find(l, ROLE_EXPERT_DOWN)) {
        load_stacked_experts(l, experts, n_experts, width);
        return experts;
    }
    for (; l->expert < n_experts; l->expert++)
        experts[l->expert] =
            load_feed_forward(l, (feed_roles){ROLE_EXPERT_GATE, ROLE_EXPERT_UP, ROLE_EXPERT_DOWN}, width);
    return experts;
}

static void load_gemma4_norms(loader *l, mixture *m) {
    size_t dim = l->model->dim;
    float *gain = weights_values(l, ROLE_ROUTER_GAIN, 1, dim);
    for (size_t i = 0; gain && i < dim; i++)
        gain[i] /= sqrt(dim);
    m->router_norm = weights_bare_norm(l, dim);
    m->router_norm.gain = gain;
    m->input_norm = weights_norm(l, ROLE_EXPERTS_NORM, dim);
    m->output_norm = weights_norm(l, ROLE_EXPERTS_OUTPUT_NORM, dim);
    m->dense_output_norm = weights_norm(l, ROLE_DENSE_OUTPUT_NORM, dim);

    /* An NVFP4 GGUF has these merged into the scales of the experts' own weights. */
    const tensor *downs = l->is_gguf ? m->experts[0].down.weights : NULL;
    if (!downs || !g_str_equal(tensor_format_name(downs), "NVFP4") || weights_find(l, ROLE_EXPERT_SCALES))
        m->expert_scales = weights_values(l, ROLE_EXPERT_SCALES, 1, m->n_experts);
}

static bool has_experts(loader *l) {
    size_t index;
    const json_t *dense_layer;
    json_array_foreach (setting_value(l, "mlp_only_layers"), index, dense_layer)
        if (json_is_number(dense_layer) && json_number_value(dense_layer) == l->layer)
            return false;
    return setting_flag_or(l, "enable_moe_block", true) && setting_size_or(l, "num_local_experts", MAX_EXPERTS, 0) &&
           (l->layer + 1) % setting_size_or(l, "decoder_sparse_step", MAX_CONTEXT, 1) == 0;
}

static void describe_mixture(loader *l, mixture *m) {
    m->n_experts = setting_size(l, "num_local_experts", MAX_EXPERTS);
    m->n_active = setting_size(l, "num_experts_per_tok", m->n_experts);
    m->renormalizes = setting_flag_or(l, "norm_topk_prob", true);
    m->router = load_matrix(l, ROLE_ROUTER, m->n_experts, l->model->dim);
    m->experts = load_experts(l, m->n_experts);
    if (has_trait(l, GEMMA4_LAYERS))
        load_gemma4_norms(l, m);
}

static feed_forward load_dense(loader *l, bool reuses_keys) {
    size_t width = setting_size_or(l, "intermediate_size", MAX_WIDTH, 4 * l->model->dim);
    if (reuses_keys && setting_flag_or(l, "use_double_wide_mlp", false))
        width *= 2;
    return load_feed_forward(l, (feed_roles){ROLE_GATE, ROLE_UP, ROLE_DOWN}, width);
}

static void describe_input(loader *l, layer_input *in, size_t width) {
    const model *m = l->model;
    in->embedding = weights_table(l, ROLE_INPUT_EMBEDDING, m->embedding->n_rows, m->n_layers * width);
    linear all_layers = weights_linear(l, ROLE_INPUT_PROJECTION, m->n_layers * width, m->dim, false);
    in->projection = weights_slice(l, all_layers, l->layer * width, width);
    in->projection_norm = weights_norm(l, ROLE_INPUT_PROJECTION_NORM, width);
    in->gate = weights_linear(l, ROLE_INPUT_GATE, width, m->dim, false);
    in->output = weights_linear(l, ROLE_INPUT_OUTPUT, m->dim, width, false);
    in->output_norm = weights_norm(l, ROLE_INPUT_OUTPUT_NORM, m->dim);
    in->activation = named_activation(l);
}

void feeds_describe(loader *l, layer *out) {
    bool is_sparse = has_experts(l);
    if (is_sparse)
        describe_mixture(l, &out->mixture);

    size_t shared_width = setting_size_or(l, "shared_expert_intermediate_size", MAX_WIDTH, 0);
    if (is_sparse && shared_width > 0) {
        feed_roles roles = {ROLE_SHARED_GATE, ROLE_SHARED_UP, ROLE_SHARED_DOWN};
        out->dense = load_feed_forward(l, roles, shared_width);
        out->mixture.dense_gate = weights_linear(l, ROLE_SHARED_WEIGHT, 1, l->model->dim, false);
    } else if (!is_sparse || has_trait(l, GEMMA4_LAYERS)) {
        out->dense = load_dense(l, (size_t)out->attention.kv_layer != l->layer);
    }

    size_t input_width = setting_size_or(l, "hidden_size_per_layer_input", MAX_HEAD_DIM, 0);
    if (input_width > 0)
        describe_input(l, &out->input, input_width);
}
