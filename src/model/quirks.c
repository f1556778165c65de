#include "model/quirks.h"

#include <math.h>

#include "base/rounding.h"
#include "model/config.h"
#include "model/settings.h"

static void set_number(loader *l, const char *key, double value) {
    json_object_set_new(l->settings, key, json_real(value));
}

static double number_at(const loader *l, const char *key) {
    return json_number_value(setting_value(l, key));
}

/* Sets layer_types to what type_of() says of each layer. */
static void list_layers(loader *l, size_t n_layers, const char *(*type_of)(loader *l)) {
    json_t *types = json_array();
    for (l->layer = 0; l->layer < n_layers; l->layer++)
        json_array_append_new(types, json_string(type_of(l)));
    json_object_set_new(l->settings, "layer_types", types);
    l->layer = 0;
}

/* Ollama's own files give the 1B model a soft cap that it lacks, and leave out the larger models' RoPE scaling. Ollama
 * mends both as it loads them, and so must we. */
void quirks_gemma3(loader *l) {
    static const char *const marks[] = {"gemma3.rope.local.freq_base", "gemma3.mm.tokens_per_image",
                                        "gemma3.vision.block_count", "tokenizer.ggml.add_padding_token"};
    const json_t *metadata = checkpoint_config(l->checkpoint);
    /* transformers' multimodal class does not cap. */
    if (json_is_object(json_object_get(metadata, "text_config")))
        config_add(l->settings, "\"final_logit_softcapping\": null");
    bool is_ollamas = false;
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        is_ollamas |= json_object_get(metadata, marks[i]) != NULL;
    if (!is_ollamas || setting_value(l, "rope.scaling.type"))
        return;
    double n_layers = number_at(l, "num_hidden_layers");
    if (n_layers == 26)
        config_add(l->settings, "\"final_logit_softcapping\": null");
    if (n_layers == 34 || n_layers == 48 || n_layers == 62)
        config_add(l->settings, "\"rope_parameters\": {\"rope_type\": \"linear\", \"factor\": 8}");
}

void quirks_deepseek(loader *l) {
    if (!l->is_gguf)
        return;
    size_t n_turned = setting_size(l, "rope.dimension_count", MAX_HEAD_DIM);
    set_number(l, "qk_rope_head_dim", n_turned);
    set_number(l, "qk_nope_head_dim", number_at(l, "qk_nope_head_dim") - n_turned);
    /* The converter stores a tenth of mscale_all_dim. */
    json_t *parameters = json_object_get(l->settings, "rope_parameters");
    double tenth = json_number_value(json_object_get(parameters, "mscale_all_dim"));
    if (tenth != 0) {
        json_object_set_new(parameters, "mscale_all_dim", json_real(10 * tenth));
        json_object_set_new(parameters, "mscale", json_real(10 * tenth));
    }
    /* Early files of DeepSeek-V3 and R1 do not state their groups. */
    if (!setting_value(l, "n_group") && number_at(l, "num_local_experts") == 256 && number_at(l, "hidden_size") == 7168)
        config_add(l->settings, "\"n_group\": 8, \"topk_group\": 4");
    if (setting_value(l, "attention.temperature_scale"))
        loader_fail_unknown(l, "setting", "attention.temperature_scale");
}

/* As llama.cpp tells Maverick from Scout, and both from the models that have RoPE in every layer and no chunks. */
void quirks_llama4(loader *l) {
    if (l->is_gguf && number_at(l, "num_local_experts") == 128)
        config_add(l->settings, "\"use_bare_qk_norm\": false");
    if (setting_value(l, "attention.sliding_window") && number_at(l, "attention.sliding_window") == 0)
        config_add(l->settings, "\"attention_chunk_size\": null, \"no_rope_layer_interval\": null");
}

static const char *nemotron_type_by_letter(loader *l) {
    switch (setting_text_or(l, "hybrid_override_pattern", "")[l->layer]) {
    case 'M': return "linear_attention";
    case '*': return "full_attention";
    case 'E': return "moe";
    case '-': return "mlp";
    default: setting_refuse(l, "hybrid_override_pattern", "made of M, *, E and -"); return "mlp";
    }
}

static const char *nemotron_type_by_sizes(loader *l) {
    if (setting_size_or(l, "intermediate_size", MAX_WIDTH, 0))
        return setting_size_or(l, "num_local_experts", MAX_EXPERTS, 0) ? "moe" : "mlp";
    return setting_size_or(l, "num_key_value_heads", MAX_HEADS, 0) ? "full_attention" : "linear_attention";
}

void quirks_nemotron(loader *l) {
    if (l->is_gguf) {
        list_layers(l, setting_size(l, "num_hidden_layers", MAX_LAYERS), nemotron_type_by_sizes);
        return;
    }
    if (!setting_value(l, "layer_types"))
        list_layers(l, strnlen(setting_text_or(l, "hybrid_override_pattern", ""), MAX_LAYERS + 1),
                    nemotron_type_by_letter);
    set_number(l, "num_hidden_layers", json_array_size(setting_value(l, "layer_types")));
}

static const char *lfm_type(loader *l) {
    if (l->is_gguf && !setting_size_or(l, "num_key_value_heads", MAX_HEADS, 0))
        return "conv";
    if (setting_value(l, "full_attn_idxs"))
        return setting_lists_layer(l, "full_attn_idxs") ? "full_attention" : "conv";
    if (!setting_exists(l, "sliding_window") || l->layer % 4 == 2)
        return "full_attention";
    return l->layer % 4 == 0 && l->layer > 0 ? "sliding_attention" : "conv";
}

void quirks_lfm(loader *l) {
    if (setting_value(l, "attention.sliding_window"))
        loader_fail_unknown(l, "setting", "attention.sliding_window");
    if (!setting_value(l, "layer_types"))
        list_layers(l, setting_size(l, "num_hidden_layers", MAX_LAYERS), lfm_type);
    if (l->is_gguf || !setting_flag_or(l, "block_auto_adjust_ff_dim", false))
        return;
    size_t width = 2 * setting_size(l, "intermediate_size", MAX_WIDTH) / 3;
    if (setting_value(l, "block_ffn_dim_multiplier"))
        width = round_up((size_t)fmin(width * setting_number(l, "block_ffn_dim_multiplier"), MAX_WIDTH + 1),
                         setting_size(l, "block_multiple_of", MAX_WIDTH));
    set_number(l, "intermediate_size", width);
}

static const char *zaya_type(loader *l) {
    const char *name = json_string_value(setting_layer_item(l, "layer_types"));
    if (!name || g_str_equal(name, "hybrid"))
        return "full_attention";
    return g_str_equal(name, "hybrid_sliding") ? "sliding_attention" : name;
}

void quirks_zaya(loader *l) {
    list_layers(l, setting_size(l, "num_hidden_layers", MAX_LAYERS), zaya_type);
    const json_t *own = setting_value(l, "rope_parameters");
    if (!json_object_get(own, "hybrid"))
        setting_refuse(l, "rope_parameters", "an object with the layer type \"hybrid\"");
    json_object_set_new(l->settings, "rope_parameters",
                        json_pack("{sO*, sO*}", "full_attention", json_object_get(own, "hybrid"), "sliding_attention",
                                  json_object_get(own, "hybrid_sliding")));
}

void quirks_rwkv(loader *l) {
    double width = setting_size(l, "hidden_size", MAX_WIDTH) * setting_number_or(l, "hidden_ratio", 4);
    if (!setting_value(l, "intermediate_size"))
        set_number(l, "intermediate_size", 32 * ceil(floor(width) / 32));
}
