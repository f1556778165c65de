/* The keys are those that transformers reads in tokenization_utils_base.py and tokenization_utils_tokenizers.py. */
#include "tokenizer/settings.h"

#include <fnmatch.h>

#include "formats/layout.h"
#include "tokenizer/gguf_splits.h"
#include "tokenizer/hugging_face.h"

/* A file that is absent reads as an empty object. */
static json_t *read_optional(const char *folder, const char *name, errbuf *err) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return layout_has_file(folder, name) ? json_read_object(path, err) : json_object();
}

static bool read_keys(tokenizer_settings *s, const char *folder, errbuf *err) {
    s->keys = read_optional(folder, "tokenizer_config.json", err);
    g_autoptr(json_t) roles = s->keys ? read_optional(folder, "special_tokens_map.json", err) : NULL;
    if (!roles)
        return false;
    /* The older files count in full only where tokenizer_config.json lists no tokens. */
    if (json_object_get(s->keys, "added_tokens_decoder")) {
        json_object_update_missing(s->keys, roles);
        return true;
    }
    json_object_update(s->keys, roles);
    return (s->older_tokens = read_optional(folder, "added_tokens.json", err));
}

bool settings_read(tokenizer_settings *s, const char *folder, const char *model_folder, errbuf *err) {
    s->has_template_file =
        layout_has_file(folder, "chat_template.jinja") || layout_has_file(folder, "chat_template.json");
    return read_keys(s, folder, err) && (s->model_config = read_optional(model_folder, LAYOUT_CONFIG, err));
}

void settings_clear(tokenizer_settings *s) {
    json_decref(s->keys);
    json_decref(s->older_tokens);
    json_decref(s->model_config);
}

const char *settings_class(const tokenizer_settings *s) {
    return json_text_at(s->keys, "tokenizer_class", "");
}

/* A token is written as its spelling, or as an object with flags. */
static const char *spelling_in(const json_t *token) {
    return json_is_string(token) ? json_string_value(token) : json_text_at(token, "content", "");
}

static const char *const roles[] = {"bos_token", "eos_token", "unk_token",  "sep_token",
                                    "pad_token", "cls_token", "mask_token", NULL};

static void append_members(json_t *list, json_t *group) {
    const char *key;
    json_t *token;
    json_array_extend(list, group);
    json_object_foreach (group, key, token)
        json_array_append(list, token);
}

/* In the order in which transformers numbers those that are new. */
static json_t *list_special_tokens(const tokenizer_settings *s) {
    json_t *list = json_array(), *token;
    const char *key;
    for (const char *const *role = roles; *role; role++)
        json_array_append(list, json_object_get(s->keys, *role));
    json_object_foreach (s->keys, key, token)
        if (g_str_has_suffix(key, "_token") && !g_strv_contains(roles, key))
            json_array_append(list, token);
    append_members(list, json_object_get(s->keys, "model_specific_special_tokens"));
    json_t *extra = json_object_get(s->keys, "extra_special_tokens");
    bool has_extra = json_array_size(extra) || json_object_size(extra);
    append_members(list, has_extra ? extra : json_object_get(s->keys, "additional_special_tokens"));
    return list;
}

typedef struct {
    int32_t id;
    json_t *spec;
} listed_token;

static int compare_ids(const void *a, const void *b) {
    return ((const listed_token *)a)->id - ((const listed_token *)b)->id;
}

static void clear_listed(void *listed) {
    json_decref(((listed_token *)listed)->spec);
}

static bool add_listed_tokens(tokenizer *t, const tokenizer_settings *s, const json_t *specials, errbuf *err) {
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(listed_token));
    g_array_set_clear_func(tokens, clear_listed);
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(s->keys, "added_tokens_decoder"), key, value) {
        gint64 id = -1;
        g_ascii_string_to_signed(key, 10, 0, VOCABULARY_MAX_TOKENS - 1, &id, NULL);
        g_array_append_vals(tokens, &(listed_token){id, json_incref(value)}, 1);
    }
    g_autoptr(GHashTable) special_spellings = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(specials); i++)
        g_hash_table_add(special_spellings, (char *)spelling_in(json_array_get(specials, i)));
    json_object_foreach (s->older_tokens, key, value) {
        int32_t id = hugging_face_id(value);
        bool is_special = g_hash_table_contains(special_spellings, key);
        /* tokenizer.json has the last word on the ids that it lists. */
        if (!pipeline_added_token(t, id)) {
            json_t *spec = json_pack("{ss sb sb}", "content", key, "special", is_special, "normalized", !is_special);
            g_array_append_vals(tokens, &(listed_token){id, spec}, 1);
        }
    }
    g_array_sort(tokens, compare_ids);
    for (size_t i = 0; i < tokens->len; i++) {
        listed_token token = g_array_index(tokens, listed_token, i);
        if (!hugging_face_add_token(t, token.spec, token.id, err))
            return false;
    }
    return true;
}

static bool add_special_tokens(tokenizer *t, const json_t *specials, errbuf *err) {
    for (size_t i = 0; i < json_array_size(specials); i++) {
        json_t *token = json_array_get(specials, i);
        const char *spelling = spelling_in(token);
        int32_t id = tokenizer_find(t, spelling);
        if (!*spelling || pipeline_added_token(t, id))
            continue;
        g_autoptr(json_t) spec = json_is_object(token) ? json_copy(token) : json_pack("{sO}", "content", token);
        json_object_set_new(spec, "special", json_true());
        if (!hugging_face_add_token(t, spec, id >= 0 ? id : (int32_t)vocabulary_size(t->model.vocabulary), err))
            return false;
    }
    return true;
}

/* Finds the token that plays a role such as "bos_token", which makes it special; -1 if none does. */
static int32_t read_role(tokenizer *t, const tokenizer_settings *s, const char *role) {
    int32_t id = tokenizer_find(t, spelling_in(json_object_get(s->keys, role)));
    added_token *token = pipeline_added_token(t, id);
    if (token)
        token->is_special = true;
    return id;
}

/* The value may be a list, and a multimodal model keeps it under text_config. */
static int32_t configured_id(const tokenizer *t, const json_t *config, const char *key) {
    const json_t *value = json_object_get(json_object_get(config, "text_config"), key);
    if (!value || json_is_null(value))
        value = json_object_get(config, key);
    int32_t id = hugging_face_id(json_is_array(value) ? json_array_get(value, 0) : value);
    return tokenizer_spelling(t, id) ? id : -1;
}

static void read_roles(tokenizer *t, const tokenizer_settings *s) {
    t->bos = read_role(t, s, "bos_token");
    t->eos = read_role(t, s, "eos_token");
    read_role(t, s, "unk_token");
    read_role(t, s, "pad_token");
    t->models_bos = t->opening_ids->len ? g_array_index(t->opening_ids, int32_t, 0)
                                        : configured_id(t, s->model_config, "bos_token_id");
    if (t->eos < 0)
        t->eos = configured_id(t, s->model_config, "eos_token_id");
}

/* Beside a tokenizer.json, transformers drops these two keys for its post-processor. */
static void follow_template_keys(tokenizer *t, const tokenizer_settings *s) {
    if (t->is_from_json)
        return;
    if (t->bos >= 0 && json_flag_at(s->keys, "add_bos_token", false))
        g_array_append_val(t->opening_ids, t->bos);
    if (t->eos >= 0 && json_flag_at(s->keys, "add_eos_token", false))
        g_array_append_val(t->closing_ids, t->eos);
}

/* The first of that kind, or n_steps. */
static size_t find_step(const tokenizer *t, step_kind kind) {
    size_t index = 0;
    while (index < t->n_steps && t->steps[index].rule.kind != kind)
        index++;
    return index;
}

/* Only some classes of particular models do, and transformers overrules the class that is named for these families, and
 * for bytes under Llama's name. */
static bool heeds_prefix_keys(const tokenizer *t, const tokenizer_settings *s) {
    static const char *const generic_families[] = {"glm*",    "granite*", "ministral*", "mistral*",
                                                   "mixtral", "olmo[23]", "phi3",       NULL};
    for (const char *const *family = generic_families; *family; family++)
        if (fnmatch(*family, json_text_at(s->model_config, "model_type", ""), 0) == 0)
            return false;
    const char *name = settings_class(s);
    return *name && !hugging_face_is_generic_class(name) && !g_str_has_prefix(name, "GemmaTokenizer") &&
           !(g_str_has_prefix(name, "LlamaTokenizer") && t->model.is_byte_level);
}

/* The step before which add_prefix_space takes effect. Qwen's classes split first, and so give each word a space. */
static size_t place_of_prefix(const tokenizer *t, const tokenizer_settings *s) {
    if (t->model.marks_spaces)
        return 0;
    return g_str_has_prefix(settings_class(s), "Qwen") ? find_step(t, STEP_BYTES) : find_step(t, STEP_ADDED_TOKENS) + 1;
}

static bool follow_prefix_keys(tokenizer *t, const tokenizer_settings *s, errbuf *err) {
    if (!heeds_prefix_keys(t, s))
        return true;
    const json_t *adds_space = json_object_get(s->keys, "add_prefix_space"),
                 *legacy = json_object_get(s->keys, "legacy");
    bool marks_spaces = t->model.marks_spaces;
    size_t index = find_step(t, STEP_PREPEND);
    if (json_is_false(adds_space) && index < t->n_steps) {
        pipeline_remove_step(t, index);
        return true;
    }
    if (json_is_true(adds_space) && index == t->n_steps) {
        step_rule rule = {.kind = STEP_PREPEND,
                          .content = marks_spaces ? WORD_MARKER : " ",
                          .only_if_absent = true,
                          .only_at_start = marks_spaces};
        index = place_of_prefix(t, s);
        if (!pipeline_insert_step(t, index, rule, err))
            return false;
    }
    /* It says whether the text after an added token gets a marker too. */
    if (json_is_boolean(legacy) && marks_spaces && index < t->n_steps)
        t->steps[index].rule.only_at_start = json_is_false(legacy);
    return true;
}

/* transformers takes the key only from Mistral's models with the Tekken vocabulary. */
static bool follow_mistral_key(tokenizer *t, const tokenizer_settings *s, errbuf *err) {
    static const char *const families[] = {"mistral", "mistral3", "ministral", "pixtral", "voxtral", NULL};
    const char *family = json_text_at(s->model_config, "model_type", "");
    size_t index = find_step(t, STEP_SPLIT);
    if (!json_flag_at(s->keys, "fix_mistral_regex", false) || !g_strv_contains(families, family) ||
        !t->model.is_byte_level || index == t->n_steps)
        return true;
    pipeline_remove_step(t, index);
    return pipeline_insert_step(t, index, (step_rule){.kind = STEP_SPLIT, .pattern = gguf_splits_tekken}, err);
}

bool settings_apply(tokenizer *t, const tokenizer_settings *s, errbuf *err) {
    if (json_array_size(json_object_get(s->keys, "fast_tokenizer_files")))
        return error_set(err, "\"fast_tokenizer_files\" is not supported");
    const json_t *template = json_object_get(s->keys, "chat_template");
    t->has_chat_template = s->has_template_file || json_string_length(template) || json_array_size(template);
    t->splits_special = json_flag_at(s->keys, "split_special_tokens", false);
    g_autoptr(json_t) specials = list_special_tokens(s);
    if (!add_listed_tokens(t, s, specials, err) || !add_special_tokens(t, specials, err))
        return false;
    read_roles(t, s);
    follow_template_keys(t, s);
    return follow_prefix_keys(t, s, err) && follow_mistral_key(t, s, err);
}
