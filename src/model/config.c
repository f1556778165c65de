#include "model/config.h"

#include "model/identify.h"
#include "model/settings.h"

typedef struct {
    const char *setting, *key;
} synonym;

/* Of two keys for one setting, the later wins. Some are Ollama's. */
static const synonym gguf_synonyms[] = {
    {"hidden_size", "embedding_length"},
    {"intermediate_size", "feed_forward_length"},
    {"num_hidden_layers", "block_count"},
    {"num_mtp_layers", "nextn_predict_layers"},
    {"max_position_embeddings", "context_length"},
    {"num_attention_heads", "attention.head_count"},
    {"num_key_value_heads", "attention.head_count_kv"},
    {"head_dim", "attention.key_length"},
    {"head_dim", "attention.key_length_swa"},
    {"global_head_dim", "attention.key_length"},
    {"rms_norm_eps", "attention.layer_norm_epsilon"},
    {"rms_norm_eps", "attention.layer_norm_rms_epsilon"},
    {"sliding_window", "attention.sliding_window"},
    {"sliding_window_pattern", "attention.sliding_window_pattern"},
    {"num_kv_shared_layers", "attention.shared_kv_layers"},
    {"attention_multiplier", "attention.scale"},
    {"embedding_multiplier", "embedding_scale"},
    {"residual_multiplier", "residual_scale"},
    {"logits_scaling", "logit_scale"},
    {"attn_logit_softcapping", "attn_logit_softcapping"},
    {"final_logit_softcapping", "final_logit_softcapping"},
    {"use_parallel_residual", "use_parallel_residual"},
    {"rope_theta", "rope.global.freq_base"},
    {"rope_theta", "rope.freq_base"},
    {"rope_local_base_freq", "rope.local.freq_base"},
    {"rope_local_base_freq", "rope.freq_base_swa"},
    {"original_max_position_embeddings", "rope.scaling.original_context_length"},
    {"num_local_experts", "expert_count"},
    {"num_experts_per_tok", "expert_used_count"},
    {"moe_intermediate_size", "expert_feed_forward_length"},
    {"shared_expert_intermediate_size", "expert_shared_feed_forward_length"},
    {"n_shared_experts", "expert_shared_count"},
    {"n_group", "expert_group_count"},
    {"topk_group", "expert_group_used_count"},
    {"routed_scaling_factor", "expert_weights_scale"},
    {"norm_topk_prob", "expert_weights_norm"},
    {"first_k_dense_replace", "leading_dense_block_count"},
    {"decoder_sparse_step", "interleave_moe_layer_step"},
    {"moe_latent_size", "moe_latent_size"},
    {"expert_gating_func", "expert_gating_func"},
    {"hidden_size_per_layer_input", "embedding_length_per_layer_input"},
    {"full_attention_interval", "full_attention_interval"},
    {"linear_conv_kernel_dim", "ssm.conv_kernel"},
    {"linear_key_head_dim", "ssm.state_size"},
    {"linear_num_key_heads", "ssm.group_count"},
    {"linear_num_value_heads", "ssm.time_step_rank"},
    {"linear_conv_kernel_dim", "shortconv.l_cache"},
    {"head_dim", "wkv.head_size"},
    {"q_lora_rank", "attention.q_lora_rank"},
    {"kv_lora_rank", "attention.kv_lora_rank"},
    {"qk_nope_head_dim", "attention.key_length"},
    {"qk_nope_head_dim", "attention.key_length_mla"},
    {"v_head_dim", "attention.value_length"},
    {"v_head_dim", "attention.value_length_mla"},
    {"index_n_heads", "attention.indexer.head_count"},
    {"index_head_dim", "attention.indexer.key_length"},
    {"index_topk", "attention.indexer.top_k"},
    {"indexer_types", "attention.indexer.types"},
};

/* rope.scaling.yarn_attn_factor is left out, as in llama.cpp: its converter puts two different quantities there. */
static const synonym gguf_rope_synonyms[] = {
    {"rope_type", "rope.scaling.type"},
    {"factor", "rope.scale_linear"},
    {"factor", "rope.scaling.factor"},
    {"attention_factor", "rope.scaling.attn_factor"},
    {"beta_fast", "rope.scaling.beta_fast"},
    {"beta_fast", "rope.scaling.yarn_beta_fast"},
    {"beta_slow", "rope.scaling.beta_slow"},
    {"beta_slow", "rope.scaling.yarn_beta_slow"},
    {"mscale_all_dim", "rope.scaling.mscale_all_dim"},
    {"mscale_all_dim", "rope.scaling.yarn_log_multiplier"},
    {"llama_4_scaling_beta", "rope.scaling_beta"},
    {"llama_4_scaling_beta", "attention.temperature_scale"},
};

void config_add(json_t *object, const char *members) {
    g_autofree char *text = g_strconcat("{", members ? members : "", "}", NULL);
    json_t *parsed = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    g_assert(parsed);
    json_object_update_new(object, parsed);
}

json_t *config_defaults(const family *f) {
    json_t *defaults = json_object();
    config_add(defaults, usual_defaults);
    config_add(defaults, f->defaults);
    return defaults;
}

json_t *config_keys(const family *f) {
    json_t *keys = json_object();
    config_add(keys, f->keys);
    return keys;
}

static void take(loader *l, const char *setting, const char *key, json_t *value) {
    json_object_set(l->settings, setting, value);
    json_object_set_new(l->spellings, setting, json_string(key));
}

static void take_synonym(loader *l, const synonym *s, const json_t *source) {
    json_t *value = json_object_get(source, s->key);
    if (value && setting_exists(l, s->setting))
        take(l, s->setting, s->key, value);
}

/* As in Python, null turns a flag off; and transformers fills in a missing object. */
static void read_setting(loader *l, const json_t *config, const char *setting, const char *key, const json_t *usual) {
    json_t *value = json_object_get(config, key);
    if (json_is_null(value) && json_is_boolean(usual))
        take(l, setting, key, json_false());
    else if (value && !(json_is_null(value) && json_is_object(usual)))
        take(l, setting, key, value);
}

static void read_config_json(loader *l, const json_t *whole) {
    const json_t *config = identify_text_config(whole);
    g_autoptr(json_t) defaults = json_copy(l->settings), keys = config_keys(l->family);
    const char *setting;
    json_t *usual;
    json_object_foreach (defaults, setting, usual) {
        g_auto(GStrv) spellings = g_strsplit(json_text_at(keys, setting, setting), "|", -1);
        for (char **key = spellings; *key; key++)
            read_setting(l, config, setting, *key, usual);
    }
    if (json_object_size(json_object_get(config, "rope_scaling")) && !json_object_get(l->spellings, "rope_parameters"))
        config_add(l->settings, "\"rope_parameters\": null");
    if (config != whole && !json_is_false(json_object_get(whole, "tie_word_embeddings")))
        config_add(l->settings, "\"tie_word_embeddings\": true");
}

static void read_gguf_rope(loader *l, const json_t *own_keys) {
    json_t *parameters = json_object_get(l->settings, "rope_parameters");
    for (size_t i = 0; i < G_N_ELEMENTS(gguf_rope_synonyms); i++) {
        json_t *value = json_object_get(own_keys, gguf_rope_synonyms[i].key);
        if (json_number_value(value) != 0 || json_string_length(value) > 0)
            json_object_set(parameters, gguf_rope_synonyms[i].setting, value);
    }
    if (json_object_get(parameters, "mscale_all_dim"))
        json_object_set_new(parameters, "mscale", json_real(1));
    if (json_object_get(parameters, "factor") && !json_object_get(parameters, "rope_type"))
        json_object_set_new(parameters, "rope_type", json_string("linear"));
}

/* The keys that start with the architecture's name, less that name. */
static json_t *own_keys_of(const json_t *metadata) {
    g_autofree char *prefix = g_strconcat(json_text_at(metadata, "general.architecture", ""), ".", NULL);
    json_t *own_keys = json_object(), *value;
    const char *key;
    json_object_foreach ((json_t *)metadata, key, value)
        if (g_str_has_prefix(key, prefix))
            json_object_set(own_keys, key + strlen(prefix), value);
    return own_keys;
}

static void read_gguf(loader *l, const json_t *metadata) {
    config_add(l->settings, "\"num_key_value_heads\": null, \"head_dim\": null, \"tie_word_embeddings\": true, "
                            "\"rope_parameters\": {}, \"num_mtp_layers\": null, \"expert_gating_func\": null");
    config_add(l->settings, l->family->gguf_defaults);

    g_autoptr(json_t) own_keys = own_keys_of(metadata);
    for (size_t i = 0; i < G_N_ELEMENTS(gguf_synonyms); i++)
        take_synonym(l, &gguf_synonyms[i], own_keys);
    /* No setting's name has a dot, so these cannot give a family a setting that it lacks. */
    const char *key;
    json_t *value;
    json_object_foreach (own_keys, key, value)
        if (strchr(key, '.'))
            json_object_set(l->settings, key, value);
    read_gguf_rope(l, own_keys);
}

void config_read(loader *l) {
    l->settings = config_defaults(l->family);
    l->spellings = json_object();
    (l->is_gguf ? read_gguf : read_config_json)(l, checkpoint_config(l->checkpoint));
    if (l->family->mend)
        l->family->mend(l);
}

void config_enter_layer(loader *l, size_t index) {
    l->layer = index;
    l->layer_settings = NULL;
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(l->settings, "per_layer_config"), key, value)
        if (g_ascii_strtoull(key, NULL, 10) == index)
            l->layer_settings = value;
    json_object_foreach ((json_t *)l->layer_settings, key, value)
        if (!g_str_equal(key, "head_dim") && !g_str_equal(key, "num_key_value_heads"))
            loader_fail_unknown(l, "per_layer_config setting", key);
}
