#include "tokenizer/hugging_face.h"

#include "tokenizer/json_steps.h"
#include "tokenizer/json_stream.h"

static bool is_set(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

/* Returns -1 for anything but an id. */
static int32_t id_in(const json_t *value) {
    size_t id;
    return json_to_size(value, &id) && id < VOCABULARY_MAX_TOKENS ? (int32_t)id : -1;
}

static bool read_model(bpe_model *m, const json_t *spec, errbuf *err) {
    if (!json_is_object(spec))
        return error_set(err, "not a tokenizer: it has no \"model\"");
    /* The oldest files leave the type out. */
    const char *type = json_text_at(spec, "type", json_object_get(spec, "merges") ? "BPE" : "unnamed");
    if (!g_str_equal(type, "BPE"))
        return error_set(err, "the tokenizer's model is %s%s; only BPE is supported", type,
                         g_str_equal(type, "WordPiece") ? ", which encoders such as BERT use" : "");
    if (!json_is_object(json_object_get(spec, "vocab")) || !json_is_array(json_object_get(spec, "merges")))
        return error_set(err, "the model needs the object \"vocab\" and the list \"merges\"");
    if (json_number_value(json_object_get(spec, "dropout")) != 0)
        return error_set(err, "the model has \"dropout\", which makes its ids random");
    for (const char *const *key = (const char *[]){"continuing_subword_prefix", "end_of_word_suffix", NULL}; *key;
         key++)
        if (*json_text_at(spec, *key, ""))
            return error_set(err, "the model's \"%s\" is not supported", *key);
    m->unknown = vocabulary_find(m->vocabulary, span_of(json_text_at(spec, "unk_token", "")));
    m->fuses_unknowns = is_set(spec, "fuse_unk");
    m->falls_back = is_set(spec, "byte_fallback");
    m->takes_whole_words = is_set(spec, "ignore_merges");
    return true;
}

static bool add_token(tokenizer *t, const json_t *spec, int32_t stated_id, errbuf *err) {
    const json_t *content = json_object_get(spec, "content");
    if (!json_is_string(content) || stated_id < 0)
        return error_set(err, "an added token needs \"content\" and an id below %d", VOCABULARY_MAX_TOKENS);
    byte_span spelling = {json_string_value(content), json_string_length(content)};
    int32_t known_id = vocabulary_find(t->model.vocabulary, spelling);
    added_token token = {.id = known_id >= 0 ? known_id : stated_id,
                         .is_special = is_set(spec, "special"),
                         .is_normalized = is_set(spec, "normalized"),
                         .is_whole_word = is_set(spec, "single_word"),
                         .strips_left = is_set(spec, "lstrip"),
                         .strips_right = is_set(spec, "rstrip")};
    return pipeline_add_token(t, spelling, token, err);
}

static bool add_ids(GArray *ids, const json_t *list, errbuf *err) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        int32_t id = id_in(json_array_get(list, i));
        if (id < 0 || ids->len >= TOKENIZER_MAX_STEPS)
            return error_set(err, "a template needs ids, at most %d on each side of the text", TOKENIZER_MAX_STEPS);
        g_array_append_val(ids, id);
    }
    return true;
}

static bool read_template(tokenizer *t, const json_t *spec, errbuf *err) {
    const json_t *parts = json_object_get(spec, "single"), *specials = json_object_get(spec, "special_tokens");
    GArray *side = t->opening_ids;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *name = json_text_at(json_object_get(json_array_get(parts, i), "SpecialToken"), "id", NULL);
        if (!name)
            side = t->closing_ids;
        else if (!add_ids(side, json_object_get(json_object_get(specials, name), "ids"), err))
            return false;
    }
    return true;
}

static bool read_post_processor(tokenizer *t, const json_t *spec, errbuf *err) {
    const char *type = json_text_at(spec, "type", "ByteLevel");
    const json_t *members = json_object_get(spec, "processors");
    for (size_t i = 0; i < json_array_size(members); i++)
        if (!read_post_processor(t, json_array_get(members, i), err))
            return false;
    if (g_str_equal(type, "TemplateProcessing"))
        return read_template(t, spec, err);
    if (g_str_equal(type, "RobertaProcessing")) {
        g_autoptr(json_t) opening = json_pack("[O?]", json_array_get(json_object_get(spec, "cls"), 1));
        g_autoptr(json_t) closing = json_pack("[O?]", json_array_get(json_object_get(spec, "sep"), 1));
        return add_ids(t->opening_ids, opening, err) && add_ids(t->closing_ids, closing, err);
    }
    return g_str_equal(type, "Sequence") || g_str_equal(type, "ByteLevel") ||
           error_set(err, "type \"%s\" is not supported", type);
}

bool hugging_face_read_tokenizer(tokenizer *t, byte_span file, errbuf *err) {
    g_autoptr(json_t) spec = json_stream_read(file, t->model.vocabulary, err);
    if (!spec || !read_model(&t->model, json_object_get(spec, "model"), err) || !json_steps_add(t, spec, err))
        return false;
    const json_t *tokens = json_object_get(spec, "added_tokens");
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const json_t *token = json_array_get(tokens, i);
        if (!add_token(t, token, id_in(json_object_get(token, "id")), err))
            return false;
    }
    return read_post_processor(t, json_object_get(spec, "post_processor"), err) || error_at(err, "post_processor");
}

static bool has_file(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* A file that is absent reads as an empty object. */
static json_t *read_optional(const char *folder, const char *name, errbuf *err) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return has_file(folder, name) ? json_read_object(path, err) : json_object();
}

/* transformers adds these too, and some repositories list tokens here that tokenizer.json lacks. */
static bool add_configured_tokens(tokenizer *t, json_t *settings, errbuf *err) {
    const char *key;
    json_t *token;
    json_object_foreach (json_object_get(settings, "added_tokens_decoder"), key, token) {
        gint64 id = -1;
        g_ascii_string_to_signed(key, 10, 0, VOCABULARY_MAX_TOKENS - 1, &id, NULL);
        if (!add_token(t, token, id, err))
            return false;
    }
    return true;
}

/* Finds the token that plays a role such as "bos_token", which makes it special. *id is -1 if none does. */
static bool read_role(tokenizer *t, const json_t *settings, const char *role, int32_t *id, errbuf *err) {
    const char *spelling = json_text_at(json_object_get(settings, role), "content", json_text_at(settings, role, ""));
    if ((*id = tokenizer_find(t, spelling)) < 0)
        return true;
    added_token *known = pipeline_added_token(t, *id);
    if (known)
        known->is_special = true;
    return known || pipeline_add_token(t, span_of(spelling), (added_token){.id = *id, .is_special = true}, err);
}

/* The value may be a list, and a multimodal model keeps it under text_config. */
static int32_t configured_id(const tokenizer *t, const json_t *config, const char *key) {
    const json_t *value = json_object_get(json_object_get(config, "text_config"), key);
    if (!value || json_is_null(value))
        value = json_object_get(config, key);
    int32_t id = id_in(json_is_array(value) ? json_array_get(value, 0) : value);
    return tokenizer_spelling(t, id) ? id : -1;
}

static bool read_roles(tokenizer *t, const json_t *settings, const json_t *config, errbuf *err) {
    int32_t other;
    if (!read_role(t, settings, "bos_token", &t->bos, err) || !read_role(t, settings, "eos_token", &t->eos, err) ||
        !read_role(t, settings, "unk_token", &other, err) || !read_role(t, settings, "pad_token", &other, err))
        return false;
    if (t->bos < 0 && t->opening_ids->len)
        t->bos = g_array_index(t->opening_ids, int32_t, 0);
    t->models_bos = configured_id(t, config, "bos_token_id");
    if (t->eos < 0)
        t->eos = configured_id(t, config, "eos_token_id");
    return true;
}

bool hugging_face_read_settings(tokenizer *t, const char *folder, errbuf *err) {
    g_autoptr(json_t) settings = read_optional(folder, "tokenizer_config.json", err);
    g_autoptr(json_t) roles = settings ? read_optional(folder, "special_tokens_map.json", err) : NULL;
    g_autoptr(json_t) config = roles ? read_optional(folder, "config.json", err) : NULL;
    if (!config)
        return false;
    /* As in transformers, the older file has the last word only where the settings list no tokens. */
    if (json_object_get(settings, "added_tokens_decoder"))
        json_object_update_missing(settings, roles);
    else
        json_object_update(settings, roles);
    const json_t *template = json_object_get(settings, "chat_template");
    t->has_chat_template = json_string_length(template) || json_array_size(template) ||
                           has_file(folder, "chat_template.jinja") || has_file(folder, "chat_template.json");
    return (add_configured_tokens(t, settings, err) && read_roles(t, settings, config, err)) ||
           error_at(err, "%s/tokenizer_config.json", folder);
}
