/* Faults that other engines have shipped, each of which gives a plausible number and no error.
 * model_families.c covers those that only a comparison with transformers shows. */
#include <sys/resource.h>

#include "engine/rotation.h"
#include "support/tiny_models.h"
#include "support/unit.h"

enum { N_TOKENS = 80, LLAMA_ROWS = 269, LLAMA_DIM = 64 };

static int32_t tokens[N_TOKENS];

static opened_model open_changed(const char *name, const char *changes) {
    g_auto(draft_model) d = draft_read(name);
    draft_set(&d, changes);
    opened_model o = draft_open(&d);
    assert_ok(o.model, &o.refusal);
    return o;
}

static float *score_draft(const draft_model *d, engine_precision precision) {
    g_auto(opened_model) o = draft_open(d);
    return tiny_score(&o, precision, tokens, N_TOKENS);
}

static void assert_scores_as(const draft_model *d, const char *name) {
    g_auto(opened_model) original = tiny_open(name);
    g_autofree float *want = tiny_score(&original, PRECISION_EXACT, tokens, N_TOKENS);
    g_autofree float *got = score_draft(d, PRECISION_EXACT);
    for (size_t i = 0; i + 1 < N_TOKENS; i++)
        assert_near(got[i], want[i], 1e-5, 0);
}

static const rope *rope_of(const opened_model *o, size_t index) {
    assert_ok(o->model, &o->refusal);
    return o->model->layers[index].attention.rope;
}

static void assert_frequencies(const rope *r, size_t n_pairs, double theta, double factor) {
    assert_int_equal(r->n_pairs, n_pairs);
    for (size_t i = 0; i < n_pairs; i++)
        assert_near(r->frequencies[i], pow(theta, -(double)i / n_pairs) / factor, 0, 1e-5);
}

static void scale_tensor(const draft_model *d, const char *name, float factor) {
    draft_tensor *t = draft_find(d, name);
    for (size_t i = 0; i < t->n_values; i++)
        t->values[i] *= factor;
}

TEST(llama3_scaling_slows_only_the_low_frequencies) {
    g_auto(draft_model) d = draft_read("llama");
    draft_rename(&d, "model.layers.1.", NULL);
    draft_add(&d, "model.layers.0.self_attn.k_proj.weight", 64, LLAMA_DIM);
    draft_add(&d, "model.layers.0.self_attn.v_proj.weight", 64, LLAMA_DIM);
    draft_set(&d, "'num_hidden_layers': 1, 'num_attention_heads': 1, 'num_key_value_heads': 1, "
                  "'rope_scaling': {'original_max_position_embeddings': 8192}");
    g_auto(opened_model) o = draft_open(&d);
    for (size_t i = 0; i < 32; i++) {
        double divisor = pow(500000, -(double)i / 32) / rope_of(&o, 0)->frequencies[i];
        if (i >= 15 && i <= 17)
            assert_true(divisor > 1.1 && divisor < 31);
        else
            assert_near(divisor, i < 15 ? 1 : 32, 0, 1e-5);
    }
}

TEST(a_ggufs_rope_freqs_agree_with_the_config) {
    g_auto(opened_model) folder = tiny_open("llama"), gguf = tiny_open("llama.gguf");
    for (size_t i = 0; i < rope_of(&folder, 0)->n_pairs; i++)
        assert_near(rope_of(&gguf, 0)->frequencies[i], rope_of(&folder, 0)->frequencies[i], 0, 1e-5);
}

/* PyTorch's softplus is its argument above 20, whereas exp() leaves float32 at 89. */
TEST(a_large_slope_of_xielu_stays_finite) {
    g_auto(opened_model) o = open_changed("apertus.gguf", "'xielu.alpha_p': 166, 'xielu.alpha_n': 90");
    const xielu *curve = &o.model->layers[0].dense.xielu;
    assert_near(curve->alpha_p, 166, 0, 0);
    assert_near(curve->alpha_n, 90 + curve->beta, 0, 0);
    g_autofree float *nats = tiny_score(&o, PRECISION_EXACT, tokens, N_TOKENS);
    assert_true(isfinite(nats[N_TOKENS - 2]));
}

TEST(yarns_stated_magnitude_replaces_the_usual_one) {
    g_auto(opened_model) usual = open_changed("qwen2", "'rope_scaling': {'type': 'yarn', 'factor': 4}");
    assert_near(rope_of(&usual, 0)->magnitude, 1.1386, 1e-4, 0);
    assert_int_equal(usual.model->context, 4 * 2048);
    g_auto(opened_model) stated =
        open_changed("qwen2", "'rope_scaling': {'type': 'yarn', 'factor': 4, 'attention_factor': 0.5}");
    assert_near(rope_of(&stated, 0)->magnitude, 0.5, 0, 0);
}

TEST(longrope_goes_by_the_window_and_not_by_the_context) {
    enum { SHORT_CONTEXT = 64 };
    g_auto(opened_model) o = tiny_open("phi3");
    g_auto(opened_model) other = open_changed("phi3", "'rope_scaling': {'long_factor': [9, 9, 9]}");
    for (size_t n_inputs = SHORT_CONTEXT; n_inputs <= SHORT_CONTEXT + 1; n_inputs++) {
        g_autofree float *a = tiny_score(&o, PRECISION_EXACT, tokens, n_inputs + 1);
        g_autofree float *b = tiny_score(&other, PRECISION_EXACT, tokens, n_inputs + 1);
        assert_int_equal(a[10] == b[10], n_inputs == SHORT_CONTEXT);
    }
}

TEST(theta_is_found_in_every_spelling) {
    static const char *const spellings[] = {
        "'rope_theta': 300",
        "'rope_parameters': {'rope_type': 'default', 'rope_theta': 300}",
        "'rope_parameters': {'full_attention': {'rope_theta': 300}, 'sliding_attention': {'rope_theta': 7}}",
        "'rope_parameters': {'rope_theta': 300}, 'rope_scaling': {'type': 'linear', 'factor': 1}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_auto(opened_model) o = open_changed("qwen2", spellings[i]);
        assert_frequencies(rope_of(&o, 0), 3, 300, 1);
    }
}

TEST(partial_rotary_takes_its_frequencies_from_its_own_width) {
    g_auto(opened_model) o = tiny_open("gpt_neox");
    assert_int_equal(o.model->layers[0].attention.head_dim, 12);
    assert_frequencies(rope_of(&o, 0), 3, 10000, 1);
}

TEST(a_sliding_window_holds_exactly_its_size) {
    enum { WINDOW = 24, POSITION = 60 };
    g_auto(draft_model) d = draft_read("mistral");
    draft_rename(&d, "model.layers.1.", NULL);
    draft_set(&d, "'num_hidden_layers': 1");
    g_auto(opened_model) o = draft_open(&d);
    g_autofree float *before = tiny_score(&o, PRECISION_EXACT, tokens, N_TOKENS);
    for (size_t distance = WINDOW - 1; distance <= WINDOW; distance++) {
        g_autofree int32_t *changed = g_memdup2(tokens, sizeof tokens);
        changed[POSITION - distance]++;
        g_autofree float *after = tiny_score(&o, PRECISION_EXACT, changed, N_TOKENS);
        assert_int_equal(after[POSITION] == before[POSITION], distance == WINDOW);
    }
}

static void assert_gemma3_ropes(const opened_model *o, double factor) {
    for (size_t i = 0; i < 7; i++) {
        assert_frequencies(rope_of(o, i), 4, i == 5 ? 1e6 : 1e4, i == 5 ? factor : 1);
        assert_int_equal(o->model->layers[i].attention.window, i == 5 ? 0 : 24);
    }
}

TEST(gemma_slides_first_and_scales_only_its_full_layers) {
    g_auto(opened_model) gemma2 = tiny_open("gemma2"), gemma3 = tiny_open("gemma3"), gguf = tiny_open("gemma3.gguf");
    assert_int_equal(gemma2.model->layers[0].attention.window, 24);
    assert_int_equal(gemma2.model->layers[1].attention.window, 0);
    assert_gemma3_ropes(&gemma3, 8);
    assert_gemma3_ropes(&gguf, 8);
}

TEST(a_setting_of_another_family_is_ignored) {
    g_auto(draft_model) d = draft_read("llama");
    draft_set(&d, "'sliding_window': 8, 'partial_rotary_factor': 0.5, 'logits_scaling': 4");
    assert_scores_as(&d, "llama");
}

TEST(a_logit_of_60_is_capped_at_28_92) {
    g_auto(draft_model) d = draft_read("gemma2");
    draft_set(&d, "'final_logit_softcapping': 30");
    /* The layers add nothing, and the input is a one-hot row, which the final norm makes sqrt(24) long. */
    for (size_t i = 0; i < 4; i++) {
        g_autofree char *name =
            g_strdup_printf("model.layers.%zu.%s.weight", i / 2, i % 2 ? "mlp.down_proj" : "self_attn.o_proj");
        scale_tensor(&d, name, 0);
    }
    scale_tensor(&d, "model.norm.weight", 0);
    draft_add(&d, "model.embed_tokens.weight", 264, 24)->values[0] = 60 / sqrtf(24);
    g_auto(opened_model) o = draft_open(&d);
    g_autofree float *nats = tiny_score(&o, PRECISION_EXACT, (int32_t[]){0, 1}, 2);
    assert_near(nats[0], 28.92, 0.005, 0);
}

TEST(only_a_tied_head_may_be_absent) {
    g_auto(opened_model) tied = tiny_open("llama");
    assert_ptr_equal(tied.model->head.weights, tied.model->embedding);

    g_auto(draft_model) d = draft_read("llama");
    draft_set(&d, "'tie_word_embeddings': false");
    g_auto(opened_model) untied = draft_open(&d);
    assert_null(untied.model);
    assert_string_equal(untied.refusal.message, "tensor lm_head.weight is missing");
}

TEST(the_softmax_covers_rows_that_no_token_has) {
    g_auto(draft_model) d = draft_read("llama");
    draft_add(&d, "lm_head.weight", LLAMA_ROWS, LLAMA_DIM);
    g_auto(opened_model) o = draft_open(&d);
    g_autofree float *nats = tiny_score(&o, PRECISION_EXACT, tokens, 2);
    assert_near(nats[0], log(LLAMA_ROWS), 1e-5, 0);

    errbuf err;
    g_autoptr(engine) e = engine_open(o.model, &(engine_options){0}, &err);
    assert_false(engine_score(e, &(window){(int32_t[]){0, LLAMA_ROWS}, 2, 1}, 1, nats, &err));
    assert_non_null(strstr(err.message, "269"));
}

TEST(activations_past_the_range_of_float16_change_nothing) {
    const float factor = 1 << 17;
    g_auto(draft_model) d = draft_read("rnj1");
    g_autofree float *want = score_draft(&d, PRECISION_EXACT);
    scale_tensor(&d, "model.layers.0.mlp.up_proj.weight", factor);
    scale_tensor(&d, "model.layers.1.self_attn.v_proj.weight", factor);
    for (engine_precision precision = PRECISION_EXACT; precision <= PRECISION_HIGH; precision++) {
        g_autofree float *got = score_draft(&d, precision);
        for (size_t i = 0; i + 1 < N_TOKENS; i++)
            assert_near(got[i], want[i], 0.01, 0);
    }
}

TEST(positions_times_rows_may_pass_32_bits) {
    enum { N_POSITIONS = 16384, N_ROWS = 152064, DIM = 8 };
    g_auto(draft_model) d = draft_read("gemma2_deep");
    for (size_t i = 1; i < 46; i++) {
        g_autofree char *prefix = g_strdup_printf("model.layers.%zu.", i);
        draft_rename(&d, prefix, NULL);
    }
    draft_set(&d, "'num_hidden_layers': 1, 'vocab_size': 152064, 'max_position_embeddings': 16384, "
                  "'final_logit_softcapping': null");
    draft_add(&d, "model.embed_tokens.weight", N_ROWS, DIM);
    g_autofree int32_t *many = g_new(int32_t, N_POSITIONS + 1);
    for (int32_t i = 0; i <= N_POSITIONS; i++)
        many[i] = N_ROWS - 1 - i;
    g_auto(opened_model) o = draft_open(&d);
    g_autofree float *nats = tiny_score(&o, PRECISION_HIGH, many, N_POSITIONS + 1);
    for (size_t i = 0; i < N_POSITIONS; i++)
        assert_near(nats[i], log(N_ROWS), 1e-4, 0);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    assert_in_range(usage.ru_maxrss, 0, 1000 * 1000); /* In kB; all the logits would take 10 GB. */
}

TEST(a_text_model_is_found_under_old_and_new_prefixes) {
    g_auto(draft_model) d = draft_read("mistral3");
    draft_rename(&d, "language_model.model.", "model.language_model.");
    draft_rename(&d, "language_model.lm_head.", "lm_head.");
    draft_rename(&d, "vision_tower.", "model.vision_tower.");
    draft_rename(&d, "multi_modal_projector.", "model.multi_modal_projector.");
    assert_scores_as(&d, "mistral3");

    g_auto(draft_model) bare = draft_read("gpt2");
    draft_rename(&bare, "transformer.", "");
    draft_add(&bare, "h.0.attn.bias", 4, 4);
    assert_scores_as(&bare, "gpt2");
}

TEST(a_trainers_wrappers_and_heads_are_seen_through) {
    static const char *const renamings[][2] = {
        {"", "_orig_mod."},
        {"", "module."},
        {"", "pretrained_model."},
        {"", "base_model.model."},
        {"", "model."},
        {"model.layers.1.", "model.layers.1._checkpoint_wrapped_module._orig_mod."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(renamings); i++) {
        g_auto(draft_model) d = draft_read("qwen2");
        draft_rename(&d, renamings[i][0], renamings[i][1]);
        draft_add(&d, "v_head.summary.weight", 1, 24);
        assert_scores_as(&d, "qwen2");
    }
}

TEST(a_tied_matrix_may_be_stored_as_the_head) {
    g_auto(draft_model) d = draft_read("llama");
    draft_rename(&d, "model.embed_tokens.", "lm_head.");
    assert_scores_as(&d, "llama");
}

/* As transformers' num_parameters() does. */
TEST(a_head_counts_unless_it_is_tied_and_wholly_a_copy) {
    g_auto(opened_model) tied = tiny_open("llama");
    for (int is_changed = 0; is_changed <= 1; is_changed++) {
        g_auto(draft_model) d = draft_read("llama");
        draft_tensor *head = draft_add(&d, "lm_head.weight", LLAMA_ROWS, LLAMA_DIM);
        memcpy(head->values, draft_find(&d, "model.embed_tokens.weight")->values, head->n_values * sizeof(float));
        head->values[5] += is_changed;
        g_auto(opened_model) o = draft_open(&d);
        assert_int_equal(o.model->n_parameters, tied.model->n_parameters + is_changed * head->n_values);
    }
}

/* Each as transformers 5 reads it. */
TEST(a_key_counts_only_where_its_family_reads_it) {
    g_auto(opened_model) first = open_changed("gemma", "'hidden_activation': 'silu'");
    assert_int_equal(first.model->layers->dense.activation, ACTIVATION_GELU_TANH);
    g_auto(opened_model) second = open_changed("gemma2", "'hidden_activation': 'gelu'");
    assert_int_equal(second.model->layers->dense.activation, ACTIVATION_GELU_ERF);
    g_auto(opened_model) third = open_changed("gemma3", "'text_config': {'final_logit_softcapping': 3}");
    assert_near(third.model->logit_soft_cap, 0, 0, 0);
    g_auto(opened_model) fourth = open_changed("gemma4_moe", "'num_experts_per_tok': 1");
    assert_int_equal(fourth.model->layers->mixture.n_active, 2);
    g_auto(opened_model) unset = open_changed("ministral3", "'rope_parameters': null");
    assert_int_equal(unset.model->layers->attention.growth.period, 16384);
}

TEST(dynamic_rope_keeps_only_the_tables_in_use) {
    g_auto(opened_model) o = open_changed("qwen2", "'rope_scaling': {'type': 'dynamic', 'factor': 4}");
    assert_int_equal(o.model->stated_context, 2048);
    assert_int_equal(o.model->context, 4 * 2048);
    g_autoptr(GPtrArray) tables = rotation_tables_new();
    for (size_t n_inputs = 2040; n_inputs < 2080; n_inputs++) {
        rotation_tables_trim(tables);
        rotation_tables_cover(tables, rope_of(&o, 0), n_inputs);
    }
    assert_int_equal(tables->len, 2);
}

/* Before llama.cpp parted them, a head's keys and values were one matrix, and the stated widths were a head's. */
TEST(an_early_deepseek_gguf_has_one_matrix_for_keys_and_values) {
    g_auto(draft_model) d = draft_read("deepseek_v3.gguf"), folder = draft_read("deepseek_v3");
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *from = g_strdup_printf("model.layers.%zu.self_attn.kv_b_proj.weight", i);
        g_autofree char *to = g_strdup_printf("blk.%zu.attn_kv_b.weight", i);
        memcpy(draft_add(&d, to, 48, 10)->values, draft_find(&folder, from)->values, 480 * sizeof(float));
        for (const char *letter = "kv"; *letter; letter++) {
            g_autofree char *parted = g_strdup_printf("blk.%zu.attn_%c_b.", i, *letter);
            draft_rename(&d, parted, NULL);
        }
    }
    draft_set(&d, "'deepseek2.attention.key_length_mla': null, 'deepseek2.attention.value_length_mla': null, "
                  "'deepseek2.attention.key_length': 11, 'deepseek2.attention.value_length': 5");
    assert_scores_as(&d, "deepseek_v3.gguf");
}

/* The following change llama.cpp's conversions as Ollama's convert and llama/compat folders show its own to differ. */

static void rename_keys(draft_model *d, const char *from, const char *to) {
    g_autoptr(json_t) old = json_copy(d->config);
    const char *key;
    json_t *value;
    json_object_foreach (old, key, value) {
        if (!g_str_has_prefix(key, from))
            continue;
        g_autofree char *new_key = g_strconcat(to, key + strlen(from), NULL);
        json_object_set(d->config, new_key, value);
        json_object_del(d->config, key);
    }
}

static opened_model open_ollamas_gemma3(size_t n_layers) {
    g_auto(draft_model) d = draft_read("gemma3.gguf");
    g_auto(draft_model) original = draft_read("gemma3.gguf");
    GHashTableIter each;
    g_hash_table_iter_init(&each, original.tensors);
    for (void *name, *item; g_hash_table_iter_next(&each, &name, &item);) {
        draft_tensor *t = item;
        size_t n_columns = json_integer_value(json_array_get(t->shape, json_array_size(t->shape) - 1));
        for (size_t i = 7; i < n_layers && g_str_has_prefix(name, "blk.0."); i++) {
            g_autofree char *copy = g_strdup_printf("blk.%zu.%s", i, (char *)name + strlen("blk.0."));
            draft_add(&d, copy, t->n_values / n_columns, n_columns);
        }
    }
    draft_add(&d, "v.blk.0.attn_q.weight", 4, 4);
    draft_add(&d, "mm.mm_input_projection.weight", 4, 4);
    json_object_set_new(d.config, "gemma3.block_count", json_real(n_layers));
    draft_set(&d, "'gemma3.rope.scaling.type': null, 'gemma3.rope.scaling.factor': null, "
                  "'gemma3.rope.local.freq_base': 1e4, 'gemma3.final_logit_softcapping': 30");
    return draft_open(&d);
}

TEST(ollamas_gemma3_is_mended_as_ollama_mends_it) {
    g_auto(opened_model) small = open_ollamas_gemma3(26), large = open_ollamas_gemma3(34);
    assert_gemma3_ropes(&small, 1);
    assert_near(small.model->logit_soft_cap, 0, 0, 0);
    assert_gemma3_ropes(&large, 8);
}

TEST(ollamas_gpt_oss_has_other_names) {
    g_auto(draft_model) d = draft_read("gpt_oss.gguf");
    draft_set(&d, "'general.architecture': 'gptoss', 'gpt-oss.rope.scaling.type': null");
    rename_keys(&d, "gpt-oss.", "gptoss.");
    draft_rename(&d, "blk.0.attn_output.", "blk.0.attn_out.");
    draft_rename(&d, "blk.0.attn_sinks.weight", "blk.0.attn_sinks");
    draft_rename(&d, "blk.0.post_attention_norm.", "blk.0.ffn_norm.");
    assert_scores_as(&d, "gpt_oss.gguf");
}

TEST(ollamas_olmo3_states_its_magnitude) {
    g_auto(draft_model) d = draft_read("olmo3.gguf");
    draft_set(&d, "'general.architecture': 'olmo3', 'olmo2.rope.scaling.attn_factor': 1.2079441541679836");
    rename_keys(&d, "olmo2.", "olmo3.");
    assert_scores_as(&d, "olmo3.gguf");
}

TEST(ollamas_qwen3_5_lists_its_heads) {
    g_auto(draft_model) d = draft_read("qwen3_5.gguf");
    draft_set(&d, "'qwen35.attention.head_count_kv': [0, 2, 0, 2], 'qwen35.ssm.v_head_reordered': true");
    draft_rename(&d, "blk.0.ssm_dt.bias", "blk.0.ssm_dt");
    assert_scores_as(&d, "qwen3_5.gguf");
}

int main(void) {
    for (int32_t i = 0; i < N_TOKENS; i++)
        tokens[i] = (i * i * 7 + i) % 251;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(llama3_scaling_slows_only_the_low_frequencies),
        cmocka_unit_test(a_ggufs_rope_freqs_agree_with_the_config),
        cmocka_unit_test(a_large_slope_of_xielu_stays_finite),
        cmocka_unit_test(yarns_stated_magnitude_replaces_the_usual_one),
        cmocka_unit_test(longrope_goes_by_the_window_and_not_by_the_context),
        cmocka_unit_test(theta_is_found_in_every_spelling),
        cmocka_unit_test(partial_rotary_takes_its_frequencies_from_its_own_width),
        cmocka_unit_test(a_sliding_window_holds_exactly_its_size),
        cmocka_unit_test(gemma_slides_first_and_scales_only_its_full_layers),
        cmocka_unit_test(a_setting_of_another_family_is_ignored),
        cmocka_unit_test(a_logit_of_60_is_capped_at_28_92),
        cmocka_unit_test(only_a_tied_head_may_be_absent),
        cmocka_unit_test(the_softmax_covers_rows_that_no_token_has),
        cmocka_unit_test(activations_past_the_range_of_float16_change_nothing),
        cmocka_unit_test(positions_times_rows_may_pass_32_bits),
        cmocka_unit_test(a_text_model_is_found_under_old_and_new_prefixes),
        cmocka_unit_test(a_trainers_wrappers_and_heads_are_seen_through),
        cmocka_unit_test(a_tied_matrix_may_be_stored_as_the_head),
        cmocka_unit_test(a_head_counts_unless_it_is_tied_and_wholly_a_copy),
        cmocka_unit_test(a_key_counts_only_where_its_family_reads_it),
        cmocka_unit_test(dynamic_rope_keeps_only_the_tables_in_use),
        cmocka_unit_test(an_early_deepseek_gguf_has_one_matrix_for_keys_and_values),
        cmocka_unit_test(ollamas_gemma3_is_mended_as_ollama_mends_it),
        cmocka_unit_test(ollamas_gpt_oss_has_other_names),
        cmocka_unit_test(ollamas_olmo3_states_its_magnitude),
        cmocka_unit_test(ollamas_qwen3_5_lists_its_heads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
