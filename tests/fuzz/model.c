/* Changes the settings of a tiny model, and scores whatever model_open() accepts: the engine checks nothing itself.
 * The first byte picks the model, and each pair after it a setting and its new value. */
#include "model/config.h"
#include "support/tiny_models.h"

enum { MAX_CHANGES = 6 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char values[] = "[null, true, false, -1, 0, 0.25, 0.5, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 48, 512, "
                             "2048, 1e6, 1e9, 1e-38, 1e38, 1e300, \"\", \"yarn\", \"longrope\", \"proportional\", "
                             "\"full_attention\", \"sliding_attention\", \"linear_attention\", \"dynamic\", \"conv\", "
                             "\"moe\", \"xielu\", [0, 1], [2, 1, 1, 2, 1], "
                             "[true, true, true, true, true], {\"1\": {\"head_dim\": 4, \"num_key_value_heads\": 4}}]";

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *pick_model(uint8_t choice) {
    static GPtrArray *names;
    if (!names) {
        names = g_ptr_array_new();
        g_autoptr(GDir) folder = g_dir_open("tests/data/models", 0, NULL);
        for (const char *name; (name = g_dir_read_name(folder));)
            g_ptr_array_add(names, g_strdup(name));
        g_ptr_array_sort(names, compare_names);
    }
    return names->pdata[choice % names->len];
}

/* Sets the countdown-th member or item, at any depth. Returns false if there are fewer. */
static bool set_nested(json_t *container, size_t *countdown, json_t *value) {
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach (container, key, inner)
        if ((*countdown)-- == 0 ? json_object_set(container, key, value) == 0 : set_nested(inner, countdown, value))
            return true;
    json_array_foreach (container, index, inner)
        if ((*countdown)-- == 0)
            return json_array_set(container, index, value) == 0;
    return false;
}

/* So that the settings which a config leaves out can be changed too. */
static void spell_out_defaults(draft_model *d) {
    json_t *config = json_object_get(d->config, "text_config") ? json_object_get(d->config, "text_config") : d->config;
    for (const family *f = families; f < families + n_families; f++) {
        if (!g_str_equal(f->name, json_text_at(config, "model_type", "")))
            continue;
        g_autoptr(json_t) defaults = config_defaults(f), keys = config_keys(f);
        const char *setting;
        json_t *value;
        json_object_foreach (defaults, setting, value) {
            g_auto(GStrv) spellings = g_strsplit(json_text_at(keys, setting, setting), "|", -1);
            if (spellings[0] && !json_object_get(config, spellings[0]))
                json_object_set(config, spellings[0], value);
        }
    }
}

static void score(const model *m, engine_precision precision) {
    const int32_t tokens[] = {0, 1, 0, 2, 3, 0, 1};
    float nats[G_N_ELEMENTS(tokens)];
    errbuf err;
    g_autoptr(engine) e = engine_open(m, &(engine_options){.precision = precision, .n_threads = 1}, &err);
    if (!e || !engine_score(e, &(window){tokens, MIN(G_N_ELEMENTS(tokens), m->context + 1), 1}, 1, nats, &err))
        g_error("%s", err.message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    g_auto(draft_model) d = draft_read(pick_model(data[0]));
    spell_out_defaults(&d);
    for (size_t i = 1; i + 1 < size && i < 2 * MAX_CHANGES; i += 2) {
        g_autoptr(json_t) choices = json_loads(values, 0, NULL);
        json_t *value = json_array_get(choices, data[i + 1] % json_array_size(choices));
        for (size_t countdown = data[i]; !set_nested(d.config, &countdown, value);) {
        }
    }
    g_auto(opened_model) o = draft_open(&d);
    if (o.model)
        score(o.model, size % 2 ? PRECISION_EXACT : PRECISION_HIGH);
    return 0;
}
