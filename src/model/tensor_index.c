#include "model/tensor_index.h"

#include "model/settings.h"

/* Globs for what checkpoints hold besides the text model's weights. */
static const char *const other_tensors[] = {
    /* Vision, audio, and the prediction of several tokens at once. */
    "v.*", "a.*", "mm.*", "mtp.*", "*.mtp.*", "*vision_tower.*", "*vision_model.*", "*visual.*", "*mm_projector.*",
    "*multi_modal_projector.*", "*vision_adapter.*", "*vision_projection.*", "*audio_tower.*", "*embed_vision.*",
    "*embed_audio.*", "*vision_embedder.*",
    /* Heads that a trainer adds beside the language model's. */
    "*v_head.*", "*value_head.*", "*reward_head.*", "*medusa_head.*", "*multiple_choice_head.*", "score.*", "*.score.*",
    "classifier.*", "*.classifier.*",
    /* Constants that older versions of transformers saved, and Transformer Engine's notes. */
    "*.attn.bias", "*.attention.bias", "*.masked_bias", "*.rotary_emb.inv_freq", "*._extra_state",
    /* The scales of a quantized key-value cache. */
    "*.k_scale", "*.v_scale", "*.kv_scale"};

static bool is_outside_text_model(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(other_tensors); i++)
        if (g_pattern_match_simple(other_tensors[i], name))
            return true;
    return false;
}

/* These may wrap any module, and so stand anywhere in a name. */
static char *without_wrappers(const char *name) {
    static const char *const wrappers[] = {
        "_orig_mod", "module", "_fsdp_wrapped_module", "_forward_module", "base_layer", "_checkpoint_wrapped_module",
        NULL};
    g_auto(GStrv) parts = g_strsplit(name, ".", -1);
    GString *bare = g_string_new(NULL);
    for (char **part = parts; *part; part++)
        if (!g_strv_contains(wrappers, *part))
            g_string_append(g_string_append(bare, bare->len ? "." : ""), *part);
    return g_string_free(bare, FALSE);
}

static char *find_prefix(const loader *l, const checkpoint *c, const GPtrArray *names) {
    g_autofree char *pattern = g_strdup_printf("(?<![^.])(%s\\.[0-9]|(%s)\\.)", loader_spellings(l, ROLE_LAYER),
                                               loader_spellings(l, ROLE_EMBEDDING));
    g_autoptr(GRegex) own_start = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        int length;
        if (names->pdata[i] && g_regex_match(own_start, names->pdata[i], 0, &match) &&
            g_match_info_fetch_pos(match, 0, &length, NULL))
            return g_strndup(names->pdata[i], length);
    }
    return g_strdup(c == l->adapter ? "base_model.model." : "");
}

/* The head lies beside the text model, and so has only a part of the prefix. */
static const char *after_prefix(const char *name, const char *prefix) {
    const char *rest = name;
    for (size_t i = 0; prefix[i] && name[i] == prefix[i]; i++)
        if (name[i] == '.')
            rest = name + i + 1;
    return rest;
}

char *tensor_index_add(loader *l, const checkpoint *c) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < checkpoint_n_tensors(c); i++) {
        g_autofree char *name = without_wrappers(checkpoint_tensor_at(c, i)->name);
        g_ptr_array_add(names, is_outside_text_model(name) ? NULL : g_steal_pointer(&name));
    }
    char *prefix = l->is_gguf ? g_strdup("") : find_prefix(l, c, names);
    for (guint i = 0; i < names->len; i++) {
        if (!names->pdata[i])
            continue;
        const char *name = after_prefix(names->pdata[i], prefix);
        const tensor *t = checkpoint_tensor_at(c, i), *other = g_tree_lookup(l->tensors, name);
        if (other && checkpoint_find(c, other->name) == other)
            loader_fail(l, "tensors %.200s and %.200s are the same weight under two names", other->name, t->name);
        g_tree_insert(l->tensors, g_strdup(name), (void *)t);
    }
    return prefix;
}

/* Layers for predicting several tokens at once follow the others. */
static bool is_in_prediction_layer(loader *l, const char *name) {
    g_autofree char *layers = g_strconcat(loader_spellings(l, ROLE_LAYER), ".", NULL);
    if (!g_str_has_prefix(name, layers))
        return false;
    uint64_t index = g_ascii_strtoull(name + strlen(layers), NULL, 10);
    return index - l->model->n_layers < setting_size_or(l, "num_mtp_layers", MAX_LAYERS, 0);
}

static gboolean check_used(void *name, void *value, void *data) {
    loader *l = data;
    const tensor *t = value;
    if (!l->failed && !t->is_filler && !g_hash_table_contains(l->claimed, t) && !is_in_prediction_layer(l, name)) {
        l->is_unknown = true;
        loader_fail(l, "tensor %.200s is unused: a %s model with these settings has no such weight", t->name,
                    l->family->name);
    }
    return l->failed;
}

void tensor_index_check_all_used(loader *l) {
    g_tree_foreach(l->tensors, check_used, l);
}
