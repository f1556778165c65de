/* What model_open() refuses, and that it names the cause. */
#include "support/tiny_models.h"
#include "support/unit.h"

enum { DAMAGED, UNKNOWN_GGUF };

static void assert_refused(const draft_model *d, int kind, const char *cause) {
    g_auto(opened_model) o = draft_open(d);
    if (o.model || !strstr(o.refusal.message, cause))
        fail_msg("not refused with \"%s\": %s", cause, o.model ? "accepted" : o.refusal.message);
    assert_int_equal(model_is_unknown_gguf(o.checkpoint), kind == UNKNOWN_GGUF);
}

static void assert_change_refused(const char *name, const char *changes, int kind, const char *cause) {
    g_auto(draft_model) d = draft_read(name);
    draft_set(&d, changes);
    assert_refused(&d, kind, cause);
}

TEST(unknown_things_in_a_config_are_named) {
    static const char *const cases[][3] = {
        {"llama", "'model_type': 'jamba'", "architecture \"jamba\""},
        {"llama", "'model_type': null", "no model_type"},
        {"llama", "'rope_scaling': {'rope_type': 'spiral'}", "RoPE type \"spiral\""},
        {"qwen2", "'rope_parameters': {'rope_type': 'spiral'}", "RoPE type \"spiral\""},
        {"llama", "'hidden_act': 'mish'", "activation \"mish\""},
        {"qwen2", "'layer_types': ['full_attention', 'chunked_attention']", "layer type \"chunked_attention\""},
        {"qwen2", "'layer_types': ['full_attention', 'linear_attention']", "layer type \"linear_attention\""},
        {"qwen2", "'per_layer_config': {'1': {'skip': ['mlp']}}", "per_layer_config setting \"skip\""},
        {"gpt_oss", "'swiglu_alpha': 1", "swiglu_alpha is 1, not 1.702"},
        {"gemma3", "'model_type': 'paligemma'", "architecture \"paligemma\""},
        {"mistral3", "'text_config': {'model_type': 'mistral4'}", "architecture \"mistral4\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_change_refused(cases[i][0], cases[i][1], DAMAGED, cases[i][2]);
}

TEST(impossible_settings_are_named) {
    static const char *const cases[][3] = {
        {"llama", "'num_hidden_layers': 1e9", "num_hidden_layers is 1000000000, not a whole number from 1 to 512"},
        {"llama", "'num_attention_heads': 0", "num_attention_heads is 0,"},
        {"llama", "'hidden_size': -64", "hidden_size is -64,"},
        {"llama", "'hidden_size': 64.5", "hidden_size is 64.5,"},
        {"llama", "'hidden_size': '64'", "hidden_size is \"64\","},
        {"gpt2", "'n_layer': 0", "n_layer is 0,"},
        {"llama", "'num_key_value_heads': 3", "4 heads cannot share 3 key heads"},
        {"llama", "'num_attention_heads': 128", "cannot be split into 128 heads"},
        {"llama", "'head_dim': 15", "cannot turn 15 of a head's 15"},
        {"llama", "'rope_theta': -1", "rope_theta is -1, not a positive number"},
        {"llama", "'rms_norm_eps': null", "rms_norm_eps is absent"},
        {"llama", "'rope_scaling': 8", "rope_scaling is 8, not an object"},
        {"llama", "'rope_scaling': {'low_freq_factor': null}", "low_freq_factor is absent"},
        {"llama", "'attention_bias': 'yes'", "attention_bias is \"yes\", not true or false"},
        {"phi", "'partial_rotary_factor': 2", "partial_rotary_factor is 2,"},
        {"phi3", "'rope_scaling': {'long_factor': [1, 2]}", "not a list of 3 numbers"},
        {"phi3", "'rope_scaling': {'short_factor': [1, 0, 1]}", "short_factor holds a value"},
        {"qwen2", "'layer_types': ['full_attention']", "an item for each layer"},
        {"mixtral", "'num_experts_per_tok': 5", "num_experts_per_tok is 5, not a whole number from 1 to 4"},
        {"gemma4", "'text_config': {'num_kv_shared_layers': 5}", "layer 0 is to reuse the keys"},
        {"deepseek_v3", "'n_group': 3", "n_group is 3, not one that parts the experts evenly"},
        {"deepseek_v3", "'topk_group': 1", "topk_group is 1, not enough groups"},
        {"deepseek_v3", "'scoring_func': 'softmax'", "scoring of experts \"softmax\""},
        {"deepseek_v32", "'index_head_dim': 2", "index_head_dim is 2,"},
        {"nemotron_h", "'hybrid_override_pattern': 'M-X-'", "hybrid_override_pattern is \"M-X-\","},
        {"nemotron_h", "'mamba_hidden_act': 'relu'", "mamba_hidden_act is \"relu\","},
        {"rwkv7", "'attn': {'layers': [1]}", "RWKV with attention layers"},
        {"qwen3_5_moe", "'linear_num_key_heads': 4", "6 heads cannot share 4 key heads"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_change_refused(cases[i][0], cases[i][1], DAMAGED, cases[i][2]);
}

TEST(settings_that_disagree_with_the_tensors_name_one) {
    static const char *const cases[][3] = {
        {"llama", "'intermediate_size': 100",
         "model.layers.0.mlp.gate_proj.weight has the shape [96, 64], but the settings make it [100, 64]"},
        {"llama", "'vocab_size': 300", "model.embed_tokens.weight has the shape [269, 64]"},
        {"gpt2", "'n_positions': 2048", "transformer.wpe.weight has the shape [1024, 36]"},
        {"llama", "'num_hidden_layers': 3", "model.layers.2.input_layernorm.weight is missing"},
        {"llama", "'attention_bias': true", "model.layers.0.self_attn.q_proj.bias is missing"},
        {"llama", "'num_hidden_layers': 1", "tensor model.layers.1."},
        {"llama_biased", "'mlp_bias': false", "_proj.bias is unused"},
        {"qwen3", "'model_type': 'llama'", "_norm.weight is unused"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_change_refused(cases[i][0], cases[i][1], DAMAGED, cases[i][2]);
}

static void assert_every_tensor_is_needed(const char *name) {
    g_auto(draft_model) d = draft_read(name);
    g_autoptr(GList) names = g_hash_table_get_keys(d.tensors);
    for (GList *each = names; each; each = each->next) {
        if (g_str_has_prefix(each->data, "mtp."))
            continue;
        void *t = draft_find(&d, each->data);
        g_hash_table_steal(d.tensors, each->data);
        assert_refused(&d, DAMAGED, each->data);
        g_hash_table_insert(d.tensors, each->data, t);
    }
}

TEST(any_missing_tensor_is_named) {
    static const char *const names[] = {"gpt2",        "gpt_neox",   "phi",          "phi3",           "mixtral",
                                        "qwen3_5_moe", "gemma4_moe", "glm4",         "gemma2.gguf",    "zaya",
                                        "rwkv7",       "lfm2",       "deepseek_v32", "nemotron_h_moe", "qwen3.gguf"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_every_tensor_is_needed(names[i]);
}

TEST(a_transposed_tensor_is_misshapen) {
    g_auto(draft_model) d = draft_read("llama");
    draft_add(&d, "model.layers.1.mlp.down_proj.weight", 96, 64);
    assert_refused(&d, DAMAGED, "model.layers.1.mlp.down_proj.weight has the shape [96, 64]");
}

TEST(other_kinds_of_model_are_told_what_they_are) {
    static const char *const cases[][3] = {
        {"llama", "'model_type': 'xlm-roberta'", "an encoder or embedding model (xlm-roberta)"},
        {"llama", "'model_type': 'new', 'architectures': ['NewForMaskedLM']", "an encoder"},
        {"rnj1", "'use_bidirectional_attention': true", "an encoder"},
        {"llama", "'architectures': ['LlamaForSequenceClassification']", "a classifier"},
        {"llama.gguf", "'general.architecture': 'nomic-bert'", "an encoder"},
        {"qwen3.gguf", "'qwen3.pooling_type': 3", "embedding model"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_change_refused(cases[i][0], cases[i][1], DAMAGED, cases[i][2]);
}

TEST(an_unknown_gguf_is_told_from_a_damaged_one) {
    assert_change_refused("llama.gguf", "'general.architecture': 'jamba'", UNKNOWN_GGUF, "architecture \"jamba\"");
    assert_change_refused("llama.gguf", "'llama.rope.scaling.type': 'spiral'", UNKNOWN_GGUF, "RoPE type \"spiral\"");
    assert_change_refused("llama.gguf", "'llama.attention.head_count': 0", DAMAGED, "attention.head_count is 0,");
    assert_change_refused("llama.gguf", "'llama.block_count': 3", DAMAGED, "blk.2.attn_norm.weight is missing");
    assert_change_refused("llama.gguf", "'llama.rope.dimension_count': 18", DAMAGED, "rope.dimension_count is 18,");

    g_auto(draft_model) d = draft_read("llama.gguf");
    draft_add(&d, "blk.0.attn_sub_norm.weight", 1, 64);
    assert_refused(&d, UNKNOWN_GGUF, "blk.0.attn_sub_norm.weight is unused");

    g_auto(draft_model) deepseek_v2 = draft_read("deepseek_v3.gguf");
    draft_rename(&deepseek_v2, "blk.1.exp_probs_b", NULL);
    assert_refused(&deepseek_v2, UNKNOWN_GGUF, "scoring of experts");

    g_auto(opened_model) sound = tiny_open("llama.gguf");
    assert_false(model_is_unknown_gguf(sound.checkpoint));
}

TEST(a_format_of_a_fork_is_unknown) {
    enum { IQ2_K = 137, BLOCK_BYTES = 76 };
    g_auto(draft_model) d = draft_read("llama.gguf");
    draft_tensor *t = draft_add(&d, "blk.0.ffn_down.weight", 64, 256);
    t->gguf_type = IQ2_K;
    t->n_values = 64 * BLOCK_BYTES / sizeof(float);
    assert_refused(&d, UNKNOWN_GGUF, "weight format \"an unknown GGUF type\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_things_in_a_config_are_named),
        cmocka_unit_test(impossible_settings_are_named),
        cmocka_unit_test(settings_that_disagree_with_the_tensors_name_one),
        cmocka_unit_test(any_missing_tensor_is_named),
        cmocka_unit_test(a_transposed_tensor_is_misshapen),
        cmocka_unit_test(other_kinds_of_model_are_told_what_they_are),
        cmocka_unit_test(an_unknown_gguf_is_told_from_a_damaged_one),
        cmocka_unit_test(a_format_of_a_fork_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
