#include "tokenizer/tokenizer.h"

#include "base/mapping.h"
#include "tokenizer/gguf_vocabulary.h"
#include "tokenizer/hugging_face.h"

static bool read_gguf(tokenizer *t, const char *path, errbuf *err) {
    g_autoptr(gguf) g = gguf_open(path, err);
    return g && (gguf_vocabulary_read(t, g, err) || error_at(err, "%s", path));
}

static bool read_json(tokenizer *t, const char *path, errbuf *err) {
    g_autoptr(GBytes) file = mapping_open(path, err);
    if (!file)
        return false;
    if (!hugging_face_read_tokenizer(t, (byte_span){g_bytes_get_data(file, NULL), g_bytes_get_size(file)}, err))
        return error_at(err, "%s", path);
    g_autofree char *folder = g_path_get_dirname(path);
    return hugging_face_read_settings(t, folder, err);
}

static bool refuse_folder(const char *folder, errbuf *err) {
    static const char *const other_forms[] = {"tokenizer.model", "spiece.model", "vocab.json", "tekken.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(other_forms); i++) {
        g_autofree char *path = g_build_filename(folder, other_forms[i], NULL), *quoted = g_shell_quote(folder);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return error_set(
                err,
                "%s has %s but no tokenizer.json; with transformers, sentencepiece and protobuf installed, "
                "this command makes one: python3 -c 'import sys, transformers; transformers.AutoTokenizer"
                ".from_pretrained(sys.argv[1]).backend_tokenizer.save(sys.argv[1] + \"/tokenizer.json\")' %s",
                folder, other_forms[i], quoted);
    }
    return error_set(err, "%s has no tokenizer.json; copy it from the original model, or name that with --tokenizer",
                     folder);
}

static bool read_any(tokenizer *t, const char *path, errbuf *err) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return gguf_has_magic(path) ? read_gguf(t, path, err) : read_json(t, path, err);
    g_autofree char *file = g_build_filename(path, "tokenizer.json", NULL);
    return g_file_test(file, G_FILE_TEST_EXISTS) ? read_json(t, file, err) : refuse_folder(path, err);
}

/* Qwen3.5 names its BOS only in generation_config.json, which a GGUF leaves out. Its EOS is no substitute: that ends
 * a turn of a chat, so the model would expect another turn. */
static void imply_bos(tokenizer *t) {
    if (t->models_bos < 0 && g_strcmp0(tokenizer_spelling(t, t->eos), "<|im_end|>") == 0)
        t->models_bos = tokenizer_find(t, "<|endoftext|>");
}

tokenizer *tokenizer_open(const char *path, errbuf *err) {
    g_autoptr(tokenizer) t = pipeline_new();
    if (!read_any(t, path, err) || !(pipeline_finish(t, err) || error_at(err, "%s", path)))
        return NULL;
    imply_bos(t);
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
    GHashTableIter tokens;
    g_hash_table_iter_init(&tokens, t->added_tokens);
    for (added_token *token; *spelling && g_hash_table_iter_next(&tokens, NULL, (gpointer *)&token);)
        if (g_str_equal(tokenizer_spelling(t, token->id), spelling))
            return token->id;
    return vocabulary_find(t->model.vocabulary, span_of(spelling));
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
    const bpe_model *m = &t->model;
    int32_t settings[] = {m->unknown, m->fuses_unknowns, m->falls_back, m->takes_whole_words, tokenizer_bos(t), t->eos};
    digest d = digest_join(vocabulary_digest(m->vocabulary), digest_of(settings, sizeof settings));
    d = digest_join(d, digest_join(digest_of_ids(t->opening_ids), digest_of_ids(t->closing_ids)));
    for (size_t i = 0; i < t->n_steps; i++)
        d = digest_join(d, step_digest(&t->steps[i]));
    return digest_join(d, digest_join(added_set_digest(t->raw_tokens), added_set_digest(t->normalized_tokens)));
}
