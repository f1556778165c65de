/* Every tiny model against transformers in float32, token by token. tests/reference/tiny_models.py made the values. */
#include "engine/cuda/open.h"
#include "model/config.h"
#include "support/tiny_models.h"
#include "support/unit.h"

enum { MAX_TEST_TOKENS = 1024, MAX_TESTS = 128 };

static int32_t tokens[MAX_TEST_TOKENS];
static size_t window_sizes[2]; /* The reference scored that many of the tokens, then fewer. */

static void read_tokens(void) {
    g_autoptr(json_t) file = tiny_read_json("model_tokens.json");
    for (size_t i = 0; i < MAX_TEST_TOKENS; i++)
        tokens[i] = (int32_t)json_number_value(json_array_get(json_object_get(file, "tokens"), i));
    for (size_t i = 0; i < G_N_ELEMENTS(window_sizes); i++)
        window_sizes[i] = (size_t)json_number_value(json_array_get(json_object_get(file, "windows"), i));
}

static json_t *read_cases(const char *name) {
    g_autofree char *file = g_strdup_printf("model_nats/%s.json", name);
    return tiny_read_json(file);
}

static void assert_matches(opened_model o, const json_t *test_case, const char *form) {
    const json_t *wanted = json_object_get(test_case, "nats");
    size_t n_compared = 0;
    for (size_t w = 0; w < G_N_ELEMENTS(window_sizes); w++) {
        g_autofree float *nats = tiny_score(&o, PRECISION_EXACT, tokens, window_sizes[w]);
        for (size_t i = 0; i + 1 < window_sizes[w]; i++) {
            double want = json_number_value(json_array_get(wanted, n_compared++));
            if (!(fabs(nats[i] - want) <= 1e-3))
                fail_msg("%s with %s: position %zu of %zu has %f nats, not %f", form,
                         json_dumps(json_object_get(test_case, "changes"), 0), i, window_sizes[w], nats[i], want);
        }
    }
    assert_int_equal(n_compared, json_array_size(wanted));
    opened_model_close(&o);
}

static void assert_variant_matches(const char *name, const json_t *test_case) {
    g_auto(draft_model) d = draft_read(name);
    json_object_update(d.config, json_object_get(test_case, "changes"));
    assert_matches(draft_open(&d), test_case, "the maker's spelling");
    json_object_clear(d.config);
    json_object_update(d.config, json_object_get(test_case, "full_config"));
    assert_matches(draft_open(&d), test_case, "transformers 5's spelling");
}

static void matches_transformers(const char *name) {
    g_autoptr(json_t) cases = read_cases(name);
    g_autofree char *gguf = g_strconcat(name, ".gguf", NULL);
    g_auto(opened_model) folder = tiny_open(name);
    assert_matches(tiny_open(name), json_array_get(cases, 0), "safetensors");
    size_t index;
    const json_t *test_case;
    json_array_foreach (cases, index, test_case) {
        if (json_is_true(json_object_get(test_case, "is_gguf")))
            assert_matches(tiny_open(gguf), test_case, "GGUF");
        /* A draft holds plain floats, which gpt-oss stores the other way round. */
        if (!json_object_get(checkpoint_config(folder.checkpoint), "quantization_config"))
            assert_variant_matches(name, test_case);
    }
}

/* Some tokens may be far off, where rounding tips a router to another expert or 46 layers magnify it. */
static void assert_close_to_exact(const opened_model *o, engine_precision precision, double bound_nats) {
    size_t n = window_sizes[0] - 1, n_close = 0;
    g_autofree float *exact = tiny_score(o, PRECISION_EXACT, tokens, n + 1);
    g_autofree float *nats = tiny_score(o, precision, tokens, n + 1);
    double mean_gap = 0;
    for (size_t i = 0; i < n; i++) {
        n_close += fabsf(nats[i] - exact[i]) <= bound_nats;
        mean_gap += (nats[i] - exact[i]) / n;
    }
    assert_in_range(n_close, n * 3 / 4, n);
    assert_near(mean_gap, 0, bound_nats / 2, 0);
}

static void is_close_at_every_precision(const char *name) {
    g_auto(opened_model) o = tiny_open(name);
    /* A card multiplies in float16, which has fewer bits than int16. */
    assert_close_to_exact(&o, PRECISION_HIGH, cuda_count_cards(&(errbuf){0}) ? 0.04 : 5e-3);
    assert_close_to_exact(&o, PRECISION_FAST, 0.2);
}

static float *score_windows(const model *m, int n_threads, const window *windows, size_t n_windows, bool shares) {
    errbuf err;
    g_autoptr(engine) e = engine_open(m, &(engine_options){.precision = PRECISION_HIGH, .n_threads = n_threads}, &err);
    assert_ok(e, &err);
    float *nats = g_new0(float, n_windows *MAX_TEST_TOKENS);
    assert_ok((shares ? engine_score_sharing : engine_score)(e, windows, n_windows, nats, &err), &err);
    return nats;
}

/* Windows part from the first early, within a stretch of a recurrence, and past the length that an indexer keeps. */
static void keeps_its_bits_beside_other_windows(const char *name) {
    static const size_t forks[] = {470, 1, 70, 71, 440}, lengths[] = {470, 9, 130, 80, 460};
    enum { N_WINDOWS = G_N_ELEMENTS(forks) };
    g_auto(opened_model) o = tiny_open(name);
    int32_t texts[N_WINDOWS][MAX_TEST_TOKENS];
    window windows[N_WINDOWS];
    for (size_t w = 0; w < N_WINDOWS; w++) {
        for (size_t i = 0; i < lengths[w]; i++)
            texts[w][i] = tokens[i < forks[w] ? i : i + w];
        windows[w] = (window){texts[w], lengths[w], 1};
    }
    g_autofree float *together = score_windows(o.model, 3, windows, N_WINDOWS, true);
    for (size_t w = 0, first = 0; w < N_WINDOWS; first += lengths[w++] - 1) {
        g_autofree float *alone = score_windows(o.model, 1, &windows[w], 1, false);
        assert_memory_equal(alone, together + first, (lengths[w] - 1) * sizeof *alone);
        assert_memory_equal(alone, together, (forks[w] - 1) * sizeof *alone);
    }
}

static void counts_parameters_as_transformers_does(const char *name) {
    g_autoptr(json_t) cases = read_cases(name);
    g_autofree char *gguf = g_strconcat(name, ".gguf", NULL);
    double want = json_number_value(json_object_get(json_array_get(cases, 0), "n_parameters"));
    size_t index;
    const json_t *test_case;
    json_array_foreach (cases, index, test_case) {
        g_auto(opened_model) o = tiny_open(json_is_true(json_object_get(test_case, "is_gguf")) ? gguf : name);
        assert_int_equal(o.model->n_parameters, (uint64_t)want);
    }
}

/* Lists and objects are worked out layer by layer, which the tiny models test. */
static void assert_same_default(const family *f, const char *key, const json_t *ours, const json_t *reference) {
    const json_t *theirs = json_object_get(reference, key);
    if ((json_is_number(theirs) || json_is_boolean(theirs) || json_is_string(theirs)) && !json_equal(ours, theirs))
        fail_msg("%s's %s is %s by default", f->name, key, json_dumps(theirs, JSON_ENCODE_ANY));
}

static json_t *worked_out_defaults(const family *f) {
    json_t *defaults = config_defaults(f), *n_heads = json_object_get(defaults, "num_attention_heads");
    double dim = json_number_value(json_object_get(defaults, "hidden_size"));
    if (json_is_null(json_object_get(defaults, "head_dim")))
        json_object_set_new(defaults, "head_dim", json_real(dim / json_number_value(n_heads)));
    if (json_is_null(json_object_get(defaults, "num_key_value_heads")))
        json_object_set(defaults, "num_key_value_heads", n_heads);
    json_object_update(defaults, json_object_get(defaults, "rope_parameters"));
    json_object_del(defaults, "vocab_size"); /* The embedding tells. */
    return defaults;
}

TEST(defaults_are_those_of_transformers) {
    g_autoptr(json_t) references = tiny_read_json("model_defaults.json");
    assert_int_equal(json_object_size(references), n_families - 1); /* transformers lacks RWKV-7. */
    for (const family *f = families; f < families + n_families; f++) {
        const json_t *reference = json_object_get(references, f->name);
        assert_true(reference || f->recurrence == MIXER_RWKV);
        g_autoptr(json_t) defaults = worked_out_defaults(f);
        g_autoptr(json_t) keys = config_keys(f);
        const char *setting;
        const json_t *value;
        json_object_foreach (defaults, setting, value) {
            const char *spellings = json_text_at(keys, setting, setting);
            g_autofree char *key = g_strndup(spellings, strcspn(spellings, "|"));
            assert_same_default(f, key, value, reference);
            assert_same_default(f, setting, value, json_object_get(reference, "rope_parameters"));
        }
    }
}

static void checks_one_model(void **state) {
    matches_transformers(*state);
    is_close_at_every_precision(*state);
    keeps_its_bits_beside_other_windows(*state);
    counts_parameters_as_transformers_does(*state);
}

int main(void) {
    read_tokens();
    struct CMUnitTest tests[MAX_TESTS] = {cmocka_unit_test(defaults_are_those_of_transformers)};
    size_t n_tests = 1;
    g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
    g_autoptr(GDir) folder = g_dir_open("tests/data/model_nats", 0, NULL);
    for (const char *file; n_tests < MAX_TESTS && (file = g_dir_read_name(folder));) {
        char *name = g_string_chunk_insert_len(names, file, (gssize)strcspn(file, "."));
        tests[n_tests++] = (struct CMUnitTest){.name = name, .test_func = checks_one_model, .initial_state = name};
    }
    return _cmocka_run_group_tests("families", tests, n_tests, NULL, NULL);
}
