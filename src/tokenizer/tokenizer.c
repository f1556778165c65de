#include "tokenizer/tokenizer.h"

#include "base/mapping.h"
#include "formats/layout.h"
#include "tokenizer/gguf_vocabulary.h"
#include "tokenizer/hugging_face.h"
#include "tokenizer/settings.h"
#include "tokenizer/token_lists.h"

static bool read_gguf(tokenizer *t, const char *path, errbuf *err) {
    g_autoptr(gguf) g = gguf_open(path, err);
    return g && (gguf_vocabulary_read(t, g, err) || error_at(err, "%s", path));
}

static bool offer_conversion(const char *folder, const char *name, errbuf *err) {
    g_autofree char *quoted = g_shell_quote(folder);
    return error_set(err,
                     "%s has %s but no tokenizer.json; with transformers, sentencepiece and protobuf installed, "
                     "this command makes one: python3 -c 'import sys, transformers; transformers.AutoTokenizer"
                     ".from_pretrained(sys.argv[1]).backend_tokenizer.save(sys.argv[1] + \"/tokenizer.json\")' %s",
                     folder, name, quoted);
}

static bool read_file(tokenizer *t, const char *path, const char *model_folder, errbuf *err) {
    g_autoptr(GBytes) bytes = mapping_open(path, err);
    if (!bytes)
        return false;
    byte_span file = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)}, mark = span_of("\uFEFF");
    if (span_starts_with(file, mark))
        file = span_between(file, mark.size, file.size);
    /* RWKV's settings are passed over: they make "\n\n" a special token with an id that the model never saw. */
    if (token_list_is_world(file))
        return token_list_read_world(t, file, err) || error_at(err, "%s", path);
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    bool is_tiktoken = token_list_is_tiktoken(file);
    if (!is_tiktoken && g_str_equal(name, "tiktoken.model"))
        return error_set(err, "%s: line 1: not a token in Base64 and its rank", path);
    if (!is_tiktoken && g_str_has_suffix(name, ".model"))
        return offer_conversion(folder, name, err);
    g_auto(tokenizer_settings) settings = {0};
    if (!settings_read(&settings, folder, model_folder ? model_folder : folder, err))
        return false;
    if (!(is_tiktoken ? token_list_read_tiktoken(t, file, settings_class(&settings), err)
                      : hugging_face_read_tokenizer(t, file, err)))
        return error_at(err, "%s", path);
    return settings_apply(t, &settings, err) || error_at(err, "the tokenizer's settings in %s", folder);
}

static bool read_folder(tokenizer *t, const char *folder, const char *model_folder, errbuf *err) {
    for (const char *const *name = (const char *[]){LAYOUT_VOCABULARIES, NULL}; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (layout_has_file(folder, *name))
            return read_file(t, path, model_folder, err);
    }
    for (const char *const *name = (const char *[]){"spiece.model", "vocab.json", "tekken.json", NULL}; *name; name++)
        if (layout_has_file(folder, *name))
            return offer_conversion(folder, *name, err);
    return error_set(err, "%s has no tokenizer.json; copy it from the original model, or name that with --tokenizer",
                     folder);
}

static bool read_any(tokenizer *t, const char *path, const char *model_folder, errbuf *err) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_folder(t, path, model_folder, err);
    return gguf_has_magic(path) ? read_gguf(t, path, err) : read_file(t, path, model_folder, err);
}

/* Qwen3.5 names its BOS only in generation_config.json, which a GGUF leaves out. Its EOS is no substitute: that ends
 * a turn of a chat, so the model would expect another turn. */
static void imply_bos(tokenizer *t) {
    if (t->models_bos < 0 && g_strcmp0(tokenizer_spelling(t, t->eos), "<|im_end|>") == 0)
        t->models_bos = tokenizer_find(t, "<|endoftext|>");
}

/* Some of GLM's tokenizers leave its two tokens to the chat template, and a GGUF has room for only one. */
static void choose_prefix(tokenizer *t) {
    int32_t glm[] = {tokenizer_find(t, "[gMASK]"), tokenizer_find(t, "<sop>")}, bos = tokenizer_bos(t);
    if (t->opening_ids->len > 1)
        g_array_append_vals(t->prefix, t->opening_ids->data, t->opening_ids->len);
    else if (pipeline_added_token(t, glm[0]) && pipeline_added_token(t, glm[1]))
        g_array_append_vals(t->prefix, glm, G_N_ELEMENTS(glm));
    else if (bos >= 0)
        g_array_append_val(t->prefix, bos);
}

tokenizer *tokenizer_open(const char *path, errbuf *err) {
    return tokenizer_open_for(path, NULL, err);
}

tokenizer *tokenizer_open_for(const char *path, const char *model_folder, errbuf *err) {
    g_autoptr(tokenizer) t = pipeline_new();
    if (!read_any(t, path, model_folder, err) || !(pipeline_finish(t, err) || error_at(err, "%s", path)))
        return NULL;
    imply_bos(t);
    choose_prefix(t);
    return g_steal_pointer(&t);
}

int32_t tokenizer_bos(const tokenizer *t) {
    return t->bos >= 0 ? t->bos : t->models_bos;
}

int32_t tokenizer_own_bos(const tokenizer *t) {
    return t->bos;
}

int32_t tokenizer_eos(const tokenizer *t) {
    return t->eos;
}

int32_t tokenizer_find(const tokenizer *t, const char *spelling) {
    void *id;
    return g_hash_table_lookup_extended(t->added_ids, spelling, NULL, &id)
               ? GPOINTER_TO_INT(id)
               : vocabulary_find(t->model.vocabulary, span_of(spelling));
}

const GArray *tokenizer_prefix(const tokenizer *t) {
    return t->prefix;
}

int32_t tokenizer_first_difference(const tokenizer *own, const tokenizer *other) {
    for (int32_t id = 0; id < (int32_t)vocabulary_size(other->model.vocabulary); id++) {
        byte_span spelling = vocabulary_spelling(other->model.vocabulary, id);
        /* Converters rename added tokens, and fill unused ids with [PAD1234]. */
        if (spelling.size && !pipeline_added_token(own, id) && !pipeline_added_token(other, id) &&
            !g_str_has_prefix(spelling.bytes, "[PAD") &&
            !span_equal(spelling, vocabulary_spelling(own->model.vocabulary, id)))
            return id;
    }
    return -1;
}

const char *tokenizer_spelling(const tokenizer *t, int32_t id) {
    return vocabulary_spelling(t->model.vocabulary, id).bytes;
}

bool tokenizer_has_chat_template(const tokenizer *t) {
    return t->has_chat_template;
}

static digest digest_of_ids(const GArray *ids) {
    return digest_of(ids->data, ids->len * sizeof(int32_t));
}

digest tokenizer_digest(const tokenizer *t) {
    const word_model *m = &t->model;
    int32_t settings[] = {m->unknown, m->fuses_unknowns, m->falls_back, m->takes_whole_words, tokenizer_bos(t), t->eos};
    digest d = digest_join(vocabulary_digest(m->vocabulary), digest_of(settings, sizeof settings));
    d = digest_join(d, digest_join(digest_of_ids(t->opening_ids), digest_of_ids(t->closing_ids)));
    /* Only where they are set, since stored results are found by this digest. */
    int32_t rare_settings[] = {m->method, t->splits_special};
    if (m->method != WORDS_BY_MERGES || t->splits_special)
        d = digest_join(digest_join(d, digest_of(rare_settings, sizeof rare_settings)),
                        digest_of(m->scores->data, m->scores->len * sizeof(double)));
    for (size_t i = 0; i < t->n_steps; i++)
        d = digest_join(d, step_digest(&t->steps[i]));
    return digest_join(d, digest_join(added_set_digest(t->raw_tokens), added_set_digest(t->normalized_tokens)));
}
