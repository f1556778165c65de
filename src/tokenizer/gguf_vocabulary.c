#include "tokenizer/gguf_vocabulary.h"

#include "base/log.h"
#include "tokenizer/gguf_splits.h"
#include "tokenizer/token_lists.h"

#define KEY(name) "tokenizer.ggml." name

/* The values of token_type, which are SentencePiece's. */
enum { TYPE_NORMAL = 1, TYPE_UNKNOWN, TYPE_CONTROL, TYPE_USER_DEFINED, TYPE_UNUSED };

static bool is_on(const gguf *g, const char *key, bool fallback) {
    return json_flag_at(gguf_metadata(g), key, fallback);
}

static int32_t id_at(const tokenizer *t, const gguf *g, const char *key, int32_t fallback) {
    size_t id = fallback;
    json_to_size(json_object_get(gguf_metadata(g), key), &id);
    return id < VOCABULARY_MAX_TOKENS && tokenizer_spelling(t, id) ? (int32_t)id : -1;
}

static bool read_tokens(vocabulary *v, const gguf *g, size_t *n_tokens, errbuf *err) {
    g_autofree gguf_string *tokens = gguf_strings(g, KEY("tokens"), n_tokens);
    if (!tokens)
        return error_set(err, KEY("tokens") " is missing");
    for (size_t id = 0; id < *n_tokens; id++)
        if (!vocabulary_set(v, id, (byte_span){tokens[id].bytes, tokens[id].size_bytes}, err))
            return false;
    vocabulary_index(v);
    return true;
}

static bool read_merges(vocabulary *v, const gguf *g, const char *split_name, errbuf *err) {
    /* Kimi's original is a tiktoken file, and the first GGUFs of it have no merges. */
    if (g_str_equal(split_name, "kimi-k2")) {
        token_list_merge_by_id(v);
        return true;
    }
    size_t n_merges;
    g_autofree gguf_string *merges = gguf_strings(g, KEY("merges"), &n_merges);
    if (!merges)
        return error_set(err, KEY("merges") " is missing");
    g_autoptr(GString) joined = g_string_new(NULL);
    for (size_t i = 0; i < n_merges; i++) {
        byte_span text = {merges[i].bytes, merges[i].size_bytes};
        const char *space = text.size ? memchr(text.bytes + 1, ' ', text.size - 1) : NULL;
        size_t left_size = space ? space - text.bytes : 0;
        g_string_append_len(g_string_truncate(joined, 0), text.bytes, text.size);
        if (space)
            g_string_erase(joined, left_size, 1);
        if (!vocabulary_add_merge(v, (byte_span){joined->str, joined->len}, left_size, err))
            return false;
    }
    return true;
}

/* Returns one number for each token, or fallback for each if the key is absent. Release with g_free(). */
static double *read_per_token(const gguf *g, const char *key, size_t n_tokens, double fallback, errbuf *err) {
    size_t n;
    g_autofree double *values = gguf_numbers(g, key, &n);
    if (values && n < n_tokens) {
        error_format(err, false, "%s has %zu values for %zu tokens", key, n, n_tokens);
        return NULL;
    }
    if (!values) {
        values = g_new(double, n_tokens);
        for (size_t id = 0; id < n_tokens; id++)
            values[id] = fallback;
    }
    return g_steal_pointer(&values);
}

/* Its tokens are escaped as Python prints bytes. The converter pads the list with [PAD65530] and the like. */
static bool read_world(tokenizer *t, const gguf *g, errbuf *err) {
    size_t n_tokens;
    g_autofree gguf_string *tokens = gguf_strings(g, KEY("tokens"), &n_tokens);
    if (!tokens)
        return error_set(err, KEY("tokens") " is missing");
    g_autofree double *types = read_per_token(g, KEY("token_type"), n_tokens, TYPE_NORMAL, err);
    for (size_t id = 1; types && id < n_tokens; id++)
        if (types[id] != TYPE_UNUSED &&
            !token_list_set_world(t->model.vocabulary, id, (byte_span){tokens[id].bytes, tokens[id].size_bytes}, true,
                                  err))
            return false;
    vocabulary_index(t->model.vocabulary);
    return types && token_list_finish_world(t, err);
}

static bool add_character_map(tokenizer *t, const gguf *g, errbuf *err) {
    size_t size;
    g_autofree double *numbers = gguf_numbers(g, KEY("precompiled_charsmap"), &size);
    g_autofree guchar *bytes = g_malloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = numbers[i] >= INT8_MIN && numbers[i] <= UINT8_MAX ? (guchar)(int)numbers[i] : 0;
    g_autofree char *map = g_base64_encode(bytes, size);
    return !size || pipeline_add_step(t, (step_rule){.kind = STEP_CHARACTER_MAP, .content = map}, err);
}

static bool read_unigram(tokenizer *t, const gguf *g, size_t n_tokens, errbuf *err) {
    step_rule trim = {.kind = STEP_REPLACE, .pattern = "\\A +|(?<! ) ++\\z|(?<= ) +"};
    g_autofree double *scores = read_per_token(g, KEY("scores"), n_tokens, 0, err);
    if (!scores)
        return false;
    t->model.method = WORDS_BY_SCORES;
    g_array_append_vals(t->model.scores, scores, n_tokens);
    return add_character_map(t, g, err) &&
           (!is_on(g, KEY("remove_extra_whitespaces"), false) || pipeline_add_step(t, trim, err)) &&
           gguf_splits_add_marked(t, is_on(g, KEY("add_space_prefix"), false), err);
}

static bool can_be_merged(double type) {
    return type == TYPE_NORMAL || type == TYPE_USER_DEFINED;
}

static bool are_scores_alike(const double *scores, const double *types, size_t n_tokens) {
    const double *previous = NULL;
    for (size_t id = 0; id < n_tokens; id++) {
        if (types[id] != TYPE_NORMAL)
            continue;
        if (previous && scores[id] != *previous)
            return false;
        previous = &scores[id];
    }
    return true;
}

/* SentencePiece numbers its tokens in the order of their scores, except that runs of spaces merge last. */
static float score_from_id(const vocabulary *v, int32_t id) {
    const char *rest = vocabulary_spelling(v, id).bytes;
    while (g_str_has_prefix(rest, WORD_MARKER))
        rest += strlen(WORD_MARKER);
    return *rest ? -id : -VOCABULARY_MAX_TOKENS;
}

static bool read_scores(vocabulary *v, const gguf *g, const double *types, size_t n_tokens, errbuf *err) {
    g_autofree double *scores = read_per_token(g, KEY("scores"), n_tokens, 0, err);
    if (!scores)
        return false;
    /* llama.cpp's converter writes one score for all when it has no tokenizer.model, and equal scores would merge from
     * left to right. */
    bool are_lost = are_scores_alike(scores, types, n_tokens);
    if (are_lost)
        log_message(LOG_DETAIL, "the vocabulary's scores are all equal; merging in the order of its ids");
    for (size_t id = 0; id < n_tokens; id++)
        if (can_be_merged(types[id]))
            vocabulary_add_score(v, id, are_lost ? score_from_id(v, id) : scores[id]);
    return true;
}

static bool add_marked_tokens(tokenizer *t, const double *types, size_t n_tokens, errbuf *err) {
    for (size_t id = 0; id < n_tokens; id++) {
        /* Converters often leave BOS and EOS marked as ordinary or user-defined. */
        bool is_special =
            types[id] == TYPE_CONTROL || types[id] == TYPE_UNKNOWN || (int32_t)id == t->bos || (int32_t)id == t->eos;
        if (!is_special && types[id] != TYPE_USER_DEFINED)
            continue;
        if (!pipeline_add_token(t, vocabulary_spelling(t->model.vocabulary, id),
                                (added_token){.id = id, .is_special = is_special}, err))
            return false;
    }
    return true;
}

/* What llama.cpp adds when the file does not say. */
static bool adds_bos_by_default(const char *kind, const char *split_name) {
    static const char *const names[] = {"llama-bpe", "llama3",   "llama-v3", "falcon3", "falcon-h1",
                                        "pixtral",   "midm-2.0", "lfm2",     "tekken",  NULL};
    return g_str_equal(kind, "llama") || g_strv_contains(names, split_name);
}

static void read_roles(tokenizer *t, const gguf *g, const char *kind, const char *split_name) {
    bool is_sentencepiece = g_str_equal(kind, "llama"), is_gemma4 = g_str_equal(kind, "gemma4");
    bool is_unigram = g_str_equal(kind, "t5");
    t->bos = id_at(t, g, KEY("bos_token_id"), is_sentencepiece ? 1 : -1);
    t->eos = id_at(t, g, KEY("eos_token_id"), is_sentencepiece ? 2 : is_unigram ? 1 : -1);
    if (is_sentencepiece || is_gemma4 || is_unigram)
        t->model.unknown = id_at(t, g, KEY("unknown_token_id"), is_sentencepiece ? 0 : is_unigram ? 2 : -1);
    if (t->bos >= 0 && (is_gemma4 || is_on(g, KEY("add_bos_token"), adds_bos_by_default(kind, split_name))))
        g_array_append_val(t->opening_ids, t->bos);
    if (t->eos >= 0 && is_on(g, KEY("add_eos_token"), is_unigram))
        g_array_append_val(t->closing_ids, t->eos);
}

static bool check_kind(const char *kind, errbuf *err) {
    if (!*kind || g_str_equal(kind, "none") || g_str_equal(kind, "no_vocab"))
        return error_set(err, "the file holds no vocabulary; name the original model with --tokenizer");
    if (g_str_equal(kind, "bert"))
        return error_set(err, "its vocabulary is WordPiece, which encoders such as BERT use");
    return g_strv_contains((const char *[]){"llama", "gpt2", "gemma4", "t5", NULL}, kind) ||
           error_set(err, KEY("model") " \"%s\" is not supported", kind);
}

/* Ollama and old converters leave the name out, but some families have only ever had one tokenizer. */
static const char *split_name_of(const tokenizer *t, const gguf *g, const char *architecture) {
    static const char *const by_architecture[][2] = {
        {"gptoss", "gpt-4o"}, {"gpt-oss", "gpt-4o"}, {"llama4", "llama4"}, {"mistral3", "tekken"},
        {"qwen2", "qwen2"},   {"qwen25vl", "qwen2"}, {"qwen3", "qwen2"},   {"qwen3moe", "qwen2"},
        {"qwen3vl", "qwen2"}, {"qwen35", "qwen35"},  {"phi2", "phi-2"},
    };
    const char *stated = json_text_at(gguf_metadata(g), KEY("pre"), ""), *implied = NULL;
    if (*stated && !g_str_equal(stated, "default"))
        return stated;
    for (size_t i = 0; i < G_N_ELEMENTS(by_architecture); i++)
        if (g_str_equal(architecture, by_architecture[i][0]))
            implied = by_architecture[i][1];
    if (g_strcmp0(tokenizer_spelling(t, 128000), "<|begin_of_text|>") == 0)
        implied = "llama-bpe";
    if (implied)
        log_message(LOG_NOTE, "the file does not name its pre-tokenizer; using its family's, %s", implied);
    return implied ? implied : "";
}

bool gguf_vocabulary_read(tokenizer *t, const gguf *g, errbuf *err) {
    const char *architecture = json_text_at(gguf_metadata(g), "general.architecture", "");
    const char *kind = json_text_at(gguf_metadata(g), KEY("model"), "");
    vocabulary *v = t->model.vocabulary;
    size_t n_tokens;
    t->has_chat_template = *json_text_at(gguf_metadata(g), "tokenizer.chat_template", "");
    if (g_str_equal(kind, "rwkv"))
        return read_world(t, g, err);
    if (!check_kind(kind, err) || !read_tokens(v, g, &n_tokens, err))
        return false;
    g_autofree double *types = read_per_token(g, KEY("token_type"), n_tokens, TYPE_NORMAL, err);
    if (!types)
        return false;
    /* Ollama files Gemma 4's merges under the kind "llama", and never says that Gemma puts no space first. */
    if (g_str_equal(json_text_at(gguf_metadata(g), KEY("pre"), ""), "gemma4"))
        kind = "gemma4";
    bool has_space_prefix = is_on(g, KEY("add_space_prefix"), !g_str_has_prefix(architecture, "gemma"));
    const char *split_name = g_str_equal(kind, "gpt2") ? split_name_of(t, g, architecture) : kind;
    read_roles(t, g, kind, split_name);
    bool is_read;
    if (g_str_equal(kind, "t5"))
        is_read = read_unigram(t, g, n_tokens, err);
    else if (g_str_equal(kind, "llama"))
        is_read = gguf_splits_add_marked(t, has_space_prefix, err) && read_scores(v, g, types, n_tokens, err);
    else
        is_read = gguf_splits_add(t, split_name, err) && read_merges(v, g, split_name, err);
    return is_read && add_marked_tokens(t, types, n_tokens, err);
}
