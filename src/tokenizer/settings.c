/* The keys are those that transformers reads in tokenization_utils_base.py and tokenization_utils_tokenizers.py. */
#include "tokenizer/settings.h"

#include "formats/layout.h"
#include "tokenizer/gguf_splits.h"
#include "tokenizer/hugging_face.h"

/* Keys of our own, which hold whole files. */
#define MODEL_CONFIG LAYOUT_CONFIG
#define OLDER_TOKENS "added_tokens.json"

/* A file that is absent reads as an empty object. */
static json_t *read_optional(const char *folder, const char *name, errbuf *err) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return layout_has_file(folder, name) ? json_read_object(path, err) : json_object();
}

static bool include_file(json_t *settings, const char *folder, const char *name, errbuf *err) {
    return json_object_set_new(settings, name, read_optional(folder, name, err)) == 0;
}

json_t *settings_read(const char *folder, const char *model_folder, errbuf *err) {
    g_autoptr(json_t) settings = read_optional(folder, "tokenizer_config.json", err);
    g_autoptr(json_t) roles = settings ? read_optional(folder, "special_tokens_map.json", err) : NULL;
    if (!roles)
        return NULL;
    /* The older files count in full only where the settings list no tokens. */
    bool lists_tokens = json_object_get(settings, "added_tokens_decoder");
    (lists_tokens ? json_object_update_missing : json_object_update)(settings, roles);
    if (layout_has_file(folder, "chat_template.jinja") || layout_has_file(folder, "chat_template.json"))
        json_object_set_new(settings, "chat_template", json_string("in a file"));
    bool is_read = include_file(settings, model_folder, MODEL_CONFIG, err) &&
                   (lists_tokens || include_file(settings, folder, OLDER_TOKENS, err));
    return is_read ? g_steal_pointer(&settings) : NULL;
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
static json_t *list_special_tokens(json_t *settings) {
    json_t *list = json_array(), *token;
    const char *key;
    for (const char *const *role = roles; *role; role++)
        json_array_append(list, json_object_get(settings, *role));
    json_object_foreach (settings, key, token)
        if (g_str_has_suffix(key, "_token") && !g_strv_contains(roles, key))
            json_array_append(list, token);
    append_members(list, json_object_get(settings, "model_specific_special_tokens"));
    json_t *extra = json_object_get(settings, "extra_special_tokens");
    bool has_extra = json_array_size(extra) || json_object_size(extra);
    append_members(list, has_extra ? extra : json_object_get(settings, "additional_special_tokens"));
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

static bool add_listed_tokens(tokenizer *t, json_t *settings, const json_t *specials, errbuf *err) {
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(listed_token));
    g_array_set_clear_func(tokens, clear_listed);
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(settings, "added_tokens_decoder"), key, value) {
        gint64 id = -1;
        g_ascii_string_to_signed(key, 10, 0, VOCABULARY_MAX_TOKENS - 1, &id, NULL);
        g_array_append_vals(tokens, &(listed_token){id, json_incref(value)}, 1);
    }
    g_autoptr(GHashTable) special_spellings = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(specials); i++)
        g_hash_table_add(special_spellings, (char *)spelling_in(json_array_get(specials, i)));
    json_object_foreach (json_object_get(settings, OLDER_TOKENS), key, value) {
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
static int32_t read_role(tokenizer *t, const json_t *settings, const char *role) {
    int32_t id = tokenizer_find(t, spelling_in(json_object_get(settings, role)));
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

static void read_roles(tokenizer *t, const json_t *settings) {
    const json_t *config = json_object_get(settings, MODEL_CONFIG);
    t->bos = read_role(t, settings, "bos_token");
    t->eos = read_role(t, settings, "eos_token");
    read_role(t, settings, "unk_token");
    read_role(t, settings, "pad_token");
    t->models_bos =
        t->opening_ids->len ? g_array_index(t->opening_ids, int32_t, 0) : configured_id(t, config, "bos_token_id");
    if (t->eos < 0)
        t->eos = configured_id(t, config, "eos_token_id");
    /* Beside a tokenizer.json, transformers drops these two keys for its post-processor. */
    if (t->keeps_stated_ids && t->bos >= 0 && json_is_true(json_object_get(settings, "add_bos_token")))
        g_array_append_val(t->opening_ids, t->bos);
    if (t->keeps_stated_ids && t->eos >= 0 && json_is_true(json_object_get(settings, "add_eos_token")))
        g_array_append_val(t->closing_ids, t->eos);
}

/* The first of that kind, or n_steps. */
static size_t find_step(const tokenizer *t, step_kind kind) {
    size_t index = 0;
    while (index < t->n_steps && t->steps[index].rule.kind != kind)
        index++;
    return index;
}

/* Only the classes of particular models heed these keys. */
static bool follow_prefix_keys(tokenizer *t, const json_t *settings, errbuf *err) {
    const char *class_name = json_text_at(settings, "tokenizer_class", "");
    if (g_strv_contains((const char *[]){"PreTrainedTokenizerFast", "TokenizersBackend", NULL}, class_name))
        return true;
    const json_t *adds_space = json_object_get(settings, "add_prefix_space"),
                 *legacy = json_object_get(settings, "legacy");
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
        if (!pipeline_insert_step(t, index = marks_spaces ? 0 : find_step(t, STEP_ADDED_TOKENS) + 1, rule, err))
            return false;
    }
    /* It says whether the text after an added token gets a marker too. */
    if (json_is_boolean(legacy) && marks_spaces && index < t->n_steps)
        t->steps[index].rule.only_at_start = json_is_false(legacy);
    return true;
}

/* transformers takes the key only from Mistral's models with the Tekken vocabulary. */
static bool follow_mistral_key(tokenizer *t, const json_t *settings, errbuf *err) {
    static const char *const families[] = {"mistral", "mistral3", "ministral", "pixtral", "voxtral", NULL};
    const char *family = json_text_at(json_object_get(settings, MODEL_CONFIG), "model_type", "");
    size_t index = find_step(t, STEP_SPLIT);
    if (!json_is_true(json_object_get(settings, "fix_mistral_regex")) || !g_strv_contains(families, family) ||
        !t->model.is_byte_level || index == t->n_steps)
        return true;
    pipeline_remove_step(t, index);
    return pipeline_insert_step(t, index, (step_rule){.kind = STEP_SPLIT, .pattern = gguf_splits_tekken}, err);
}

bool settings_apply(tokenizer *t, json_t *settings, errbuf *err) {
    if (json_array_size(json_object_get(settings, "fast_tokenizer_files")))
        return error_set(err, "\"fast_tokenizer_files\" is not supported");
    const json_t *template = json_object_get(settings, "chat_template");
    t->has_chat_template = json_string_length(template) || json_array_size(template);
    t->splits_special = json_is_true(json_object_get(settings, "split_special_tokens"));
    g_autoptr(json_t) specials = list_special_tokens(settings);
    if (!add_listed_tokens(t, settings, specials, err) || !add_special_tokens(t, specials, err))
        return false;
    read_roles(t, settings);
    return follow_prefix_keys(t, settings, err) && follow_mistral_key(t, settings, err);
}
