#include "model/identify.h"

static const json_t *gguf_value(const json_t *metadata, const char *architecture, const char *key) {
    g_autofree char *full_key = g_strconcat(architecture, ".", key, NULL);
    return json_object_get(metadata, full_key);
}

static bool is_among(const char *name, const char *names) {
    g_auto(GStrv) each = g_strsplit(names ? names : "", "|", -1);
    return g_strv_contains((const char *const *)each, name);
}

static bool is_encoder_name(const char *name) {
    static const char *const others[] = {"electra", "mpnet", "t5", "mt5", "t5encoder", "bart", NULL};
    return strstr(name, "bert") || g_str_has_suffix(name, "embedding") || g_strv_contains(others, name);
}

static const family *refuse_encoder(loader *l, const char *name) {
    loader_fail(l, "this is an encoder or embedding model (%.100s): it does not predict the next token", name);
    return NULL;
}

static const family *identify_gguf(loader *l, const json_t *metadata) {
    const char *name = json_text_at(metadata, "general.architecture", NULL);
    if (!name) {
        loader_fail(l, "the GGUF has no general.architecture");
        return NULL;
    }
    if (is_encoder_name(name) || json_is_false(gguf_value(metadata, name, "attention.causal")) ||
        json_number_value(gguf_value(metadata, name, "pooling_type")) > 0)
        return refuse_encoder(l, name);
    for (const family *f = families; f < families + n_families; f++)
        if (is_among(name, f->gguf_names) &&
            (!f->gguf_marker || json_number_value(gguf_value(metadata, name, f->gguf_marker)) > 0))
            return f;
    loader_fail_unknown(l, "architecture", name);
    return NULL;
}

static const family *family_named(const char *name) {
    for (const family *f = families; f < families + n_families; f++)
        if (g_str_equal(f->name, name) || is_among(name, f->other_names))
            return f;
    return NULL;
}

static bool looks_both_ways(const json_t *config) {
    const json_t *both_ways = json_object_get(config, "use_bidirectional_attention");
    return json_is_true(both_ways) || g_strcmp0(json_string_value(both_ways), "all") == 0 ||
           json_is_false(json_object_get(config, "is_causal")) ||
           json_is_true(json_object_get(config, "is_encoder_decoder"));
}

static const family *identify_folder(loader *l, const json_t *config) {
    const char *name = json_text_at(config, "model_type", NULL);
    if (!name) {
        loader_fail(l, "config.json has no model_type");
        return NULL;
    }
    const json_t *text_config = identify_text_config(config);
    const char *class = json_string_value(json_array_get(json_object_get(config, "architectures"), 0));
    if (is_encoder_name(name) || looks_both_ways(text_config) || (class && g_str_has_suffix(class, "ForMaskedLM")))
        return refuse_encoder(l, name);
    if (class && g_str_has_suffix(class, "Classification")) {
        loader_fail(l, "this is a classifier (%.100s): it does not predict the next token", class);
        return NULL;
    }

    /* An unknown wrapper may run a known text model in a way of its own, so both must be known. */
    if (family_named(name))
        name = json_text_at(text_config, "model_type", name);
    const family *f = family_named(name);
    if (!f)
        loader_fail(l, "the engine does not know the architecture \"%.100s\": score a GGUF of it, or use --server",
                    name);
    return f;
}

const family *identify_family(loader *l, const json_t *config) {
    return l->is_gguf ? identify_gguf(l, config) : identify_folder(l, config);
}

const json_t *identify_text_config(const json_t *config) {
    const json_t *inner = json_object_get(config, "text_config");
    return json_is_object(inner) ? inner : config;
}
