#include "model/mixture.h"

#include <math.h>

#include "model/feeds.h"
#include "model/settings.h"
#include "model/weights.h"
#include "model/zaya.h"

static bool is_layer_of_type(loader *l, const char *key, const char *type) {
    return g_strcmp0(json_string_value(setting_layer_item(l, key)), type) == 0;
}

static bool has_experts(loader *l) {
    if (!setting_flag_or(l, "enable_moe_block", true) || !setting_size_or(l, "num_local_experts", MAX_EXPERTS, 0))
        return false;
    if (has_trait(l, ONE_PART_LAYERS))
        return is_layer_of_type(l, "layer_types", "moe");
    if (setting_value(l, "mlp_layer_types"))
        return is_layer_of_type(l, "mlp_layer_types", "sparse");
    if (setting_value(l, "moe_layers"))
        return setting_lists_layer(l, "moe_layers");
    return !setting_lists_layer(l, "mlp_only_layers") &&
           l->layer >= setting_size_or(l, "first_k_dense_replace", MAX_CONTEXT, 0) &&
           (l->layer + 1) % setting_size_or(l, "decoder_sparse_step", MAX_CONTEXT, 1) == 0;
}

static void describe_groups(loader *l, mixture *m) {
    size_t n_groups = setting_size_or(l, "n_group", m->n_experts, 1);
    size_t n_active_groups = setting_size_or(l, "topk_group", n_groups, n_groups);
    if (n_active_groups == n_groups)
        return;
    m->n_groups = n_groups;
    m->n_active_groups = setting_size(l, "topk_group", MAX_ACTIVE_GROUPS);
    if (m->n_experts % n_groups != 0 || m->n_experts < 2 * n_groups)
        setting_refuse(l, "n_group", "one that parts the experts evenly, two or more to a group");
    if (m->n_active > n_active_groups * (m->n_experts / n_groups))
        setting_refuse(l, "topk_group", "enough groups to hold the experts that a token takes");
}

/* DeepSeek-V2 has the GGUF architecture of V3, but a softmax without a bias. */
static void describe_biased_router(loader *l, mixture *m) {
    enum { GGUF_SIGMOID = 2 };
    const char *scoring = setting_text_or(l, "scoring_func", "sigmoid");
    if (l->is_gguf && (!weights_find(l, ROLE_CHOICE_BIAS) ||
                       setting_size_or(l, "expert_gating_func", MAX_WIDTH, GGUF_SIGMOID) != GGUF_SIGMOID))
        scoring = "other than a biased sigmoid";
    if (!g_str_equal(scoring, "sigmoid"))
        loader_fail_unknown(l, "scoring of experts", scoring);
    m->choice_bias = weights_constants(l, ROLE_CHOICE_BIAS, m->n_experts);
    describe_groups(l, m);
    float *scales = loader_allocate(l, m->n_experts, sizeof *scales);
    scales[0] = setting_number(l, "routed_scaling_factor");
    for (size_t e = 1; e < m->n_experts; e++)
        scales[e] = scales[0];
    m->expert_scales = scales;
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

static void load_experts(loader *l, mixture *m, size_t width) {
    size_t dim = l->model->dim, latent = setting_size_or(l, "moe_latent_size", MAX_WIDTH, 0);
    if (latent) {
        bool has_bias = weights_have_bias(l, ROLE_EXPERTS_NARROWING, 0, "mlp_bias");
        m->narrowing = weights_linear(l, ROLE_EXPERTS_NARROWING, latent, dim, has_bias);
        m->widening = weights_linear(l, ROLE_EXPERTS_WIDENING, dim, latent, has_bias);
    }
    m->experts = feeds_load_experts(l, m->n_experts, latent ? latent : dim, width);
}

void mixture_describe(loader *l, layer *out) {
    if (!has_experts(l))
        return;
    mixture *m = &out->mixture;
    router_style style = l->family->router;
    m->n_experts = setting_size(l, "num_local_experts", MAX_EXPERTS);
    m->n_active = setting_size(l, "num_experts_per_tok", m->n_experts);
    m->renormalizes = setting_flag_or(l, "norm_topk_prob", true);
    m->scores_by_sigmoid = style == ROUTER_BIASED_SIGMOID || style == ROUTER_LLAMA4;
    m->weighs_inputs = style == ROUTER_LLAMA4;

    const char *width_key = setting_value(l, "moe_intermediate_size") ? "moe_intermediate_size" : "intermediate_size";
    size_t width = setting_size(l, width_key, MAX_WIDTH);
    load_experts(l, m, width);
    if (style == ROUTER_ZAYA)
        zaya_describe_router(l, m);
    else
        m->router = weights_linear(l, ROLE_ROUTER, m->n_experts, l->model->dim,
                                   weights_have_bias(l, ROLE_ROUTER, FEED_BIAS, NULL));
    if (style == ROUTER_BIASED_SIGMOID)
        describe_biased_router(l, m);
    if (has_trait(l, GEMMA4_LAYERS))
        load_gemma4_norms(l, m);
    size_t shared_width = setting_size_or(l, "shared_expert_intermediate_size", MAX_WIDTH,
                                          width * setting_size_or(l, "n_shared_experts", MAX_EXPERTS, 0));
    if (shared_width)
        out->dense = feeds_load_shared_expert(l, shared_width);
    if (shared_width && style == ROUTER_SOFTMAX)
        m->dense_gate = weights_linear(l, ROLE_SHARED_WEIGHT, 1, l->model->dim, false);
}
