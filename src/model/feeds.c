#include "model/feeds.h"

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
        {"xielu", ACTIVATION_XIELU},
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

/* A GGUF has them among its metadata, by layer. */
static float xielu_value(loader *l, const char *name, bool is_learned) {
    l->model->n_parameters += is_learned;
    g_strlcpy(l->item, name, sizeof l->item);
    if (!l->is_gguf) {
        const float *value = weights_constants(l, ROLE_XIELU, 1);
        return value ? *value : 0;
    }
    g_autofree char *key = g_strconcat("xielu.", name, NULL);
    const json_t *all = json_object_get(checkpoint_config(l->checkpoint), key);
    const json_t *value = json_is_array(all) ? json_array_get(all, l->layer) : all;
    if (!json_is_number(value))
        loader_fail(l, "GGUF metadata: %s has no number for layer %zu", key, l->layer);
    return json_number_value(value);
}

static xielu load_xielu(loader *l) {
    xielu x = {.beta = xielu_value(l, "beta", false), .epsilon = xielu_value(l, "eps", false)};
    x.alpha_p = softplus(xielu_value(l, "alpha_p", true));
    x.alpha_n = softplus(xielu_value(l, "alpha_n", true)) + x.beta;
    return x;
}

static feed_forward without_weights(loader *l) {
    if (!has_trait(l, CLAMPED_EXPERTS)) {
        activation kind = named_activation(l);
        return (feed_forward){.activation = kind, .xielu = kind == ACTIVATION_XIELU ? load_xielu(l) : (xielu){0}};
    }
    if (setting_number(l, "swiglu_alpha") != 1.702)
        setting_refuse(l, "swiglu_alpha", "1.702, the only value that the engine knows");
    return (feed_forward){.activation = ACTIVATION_CLAMPED_SWIGLU, .limit = setting_number(l, "swiglu_limit")};
}

static linear load_stack(loader *l, role r, size_t n_matrices, size_t n_out, size_t n_in) {
    bool is_routed = r >= ROLE_EXPERT_GATE && r <= ROLE_ROUTER;
    return weights_stack(l, r, n_matrices, n_out, n_in,
                         weights_have_bias(l, r, FEED_BIAS, is_routed ? NULL : "mlp_bias"));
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

static feed_forward load_feed_forward(loader *l, feed_roles roles, size_t dim, size_t width) {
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

static void load_stacked_experts(loader *l, feed_forward *experts, size_t n_experts, size_t dim, size_t width) {
    bool is_gated = !has_trait(l, UNGATED),
         is_fused = is_gated && (!l->is_gguf || weights_find(l, ROLE_STACKED_GATE_UP));
    linear gates = is_gated && !is_fused ? load_stack(l, ROLE_STACKED_GATE, n_experts, width, dim) : (linear){0};
    linear ups = is_fused ? load_stack(l, ROLE_STACKED_GATE_UP, n_experts, 2 * width, dim)
                          : load_stack(l, ROLE_STACKED_UP, n_experts, width, dim);
    linear downs = load_stack(l, ROLE_STACKED_DOWN, n_experts, dim, width);
    feed_forward blank = without_weights(l);
    for (size_t e = 0; e < n_experts; e++) {
        experts[e] = blank;
        experts[e].gate = weights_stack_item(gates, e);
        experts[e].up = weights_stack_item(ups, e);
        experts[e].down = weights_stack_item(downs, e);
        if (is_fused)
            split_gate_and_up(l, experts[e].up, &experts[e]);
    }
}

const feed_forward *feeds_load_experts(loader *l, size_t n_experts, size_t dim, size_t width) {
    feed_forward *experts = loader_allocate(l, n_experts, sizeof *experts);
    g_strlcpy(l->item, "0", sizeof l->item);
    if (!weights_find(l, ROLE_EXPERT_UP) && !weights_find(l, ROLE_EXPERT_DOWN)) {
        load_stacked_experts(l, experts, n_experts, dim, width);
        return experts;
    }
    for (size_t e = 0; e < n_experts; e++) {
        g_snprintf(l->item, sizeof l->item, "%zu", e);
        experts[e] = load_feed_forward(l, (feed_roles){ROLE_EXPERT_GATE, ROLE_EXPERT_UP, ROLE_EXPERT_DOWN}, dim, width);
    }
    return experts;
}

feed_forward feeds_load_shared_expert(loader *l, size_t width) {
    return load_feed_forward(l, (feed_roles){ROLE_SHARED_GATE, ROLE_SHARED_UP, ROLE_SHARED_DOWN}, l->model->dim, width);
}

static feed_forward load_dense(loader *l, bool reuses_keys) {
    size_t width = setting_size_or(l, "intermediate_size", MAX_WIDTH, 4 * l->model->dim);
    if (reuses_keys && setting_flag_or(l, "use_double_wide_mlp", false))
        width *= 2;
    return load_feed_forward(l, (feed_roles){ROLE_GATE, ROLE_UP, ROLE_DOWN}, l->model->dim, width);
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
    if (in->activation == ACTIVATION_XIELU)
        loader_fail_unknown(l, "activation", "xielu");
}

void feeds_describe(loader *l, layer *out) {
    if (!out->mixture.n_experts || has_trait(l, GEMMA4_LAYERS))
        out->dense = load_dense(l, (size_t)out->attention.kv_layer != l->layer);
    size_t input_width = setting_size_or(l, "hidden_size_per_layer_input", MAX_HEAD_DIM, 0);
    if (input_width > 0)
        describe_input(l, &out->input, input_width);
}
