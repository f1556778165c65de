#include "tokenizer/token_lists.h"

#include "tokenizer/gguf_splits.h"
#include "tokenizer/hugging_face.h"

#define WORLD_END_OF_TEXT "<|rwkv_tokenizer_end_of_text|>"

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

/* Takes the first line off *rest, without the white space at its end. */
static byte_span take_line(byte_span *rest) {
    byte_span line = {rest->bytes, 0};
    while (line.size < rest->size && line.bytes[line.size] != '\n' && line.bytes[line.size] != '\r')
        line.size++;
    bool has_two_ends = line.size + 1 < rest->size && memcmp(line.bytes + line.size, "\r\n", 2) == 0;
    *rest = span_between(*rest, MIN(line.size + 1 + has_two_ends, rest->size), rest->size);
    while (line.size && g_ascii_isspace(line.bytes[line.size - 1]))
        line.size--;
    return line;
}

/* Takes the number at the start of text off it, with one space. Returns -1 if there is none. */
static int64_t take_number(byte_span *text) {
    int64_t number = 0;
    size_t at = 0;
    for (; at < text->size && g_ascii_isdigit(text->bytes[at]) && number < G_MAXINT32; at++)
        number = 10 * number + (text->bytes[at] - '0');
    if (!at || (at < text->size && text->bytes[at] != ' '))
        return -1;
    *text = span_between(*text, MIN(at + 1, text->size), text->size);
    return number;
}

static bool set_bytes(vocabulary *v, int64_t id, byte_span bytes, errbuf *err) {
    g_autoptr(GString) spelling = g_string_new(NULL);
    step_spell_bytes(bytes, spelling);
    return vocabulary_set(v, id, (byte_span){spelling->str, spelling->len}, err);
}

/* BASE64 RANK. Returns the rank, or -1. */
static int64_t split_tiktoken(byte_span line, byte_span *base64) {
    size_t size = 0;
    while (size < line.size && (g_ascii_isalnum(line.bytes[size]) || is_one_of(line.bytes[size], "+/=")))
        size++;
    if (!size || size % 4 || size == line.size || line.bytes[size] != ' ')
        return -1;
    *base64 = span_between(line, 0, size);
    byte_span rest = span_between(line, size + 1, line.size);
    int64_t rank = take_number(&rest);
    return rest.size ? -1 : rank;
}

static bool read_tiktoken_line(vocabulary *v, byte_span line, errbuf *err) {
    byte_span base64;
    int64_t rank = split_tiktoken(line, &base64);
    if (rank < 0)
        return error_set(err, "not a token in Base64 and its rank");
    g_autofree char *bytes = g_strndup(base64.bytes, base64.size);
    gsize size;
    g_base64_decode_inplace(bytes, &size);
    return set_bytes(v, rank, (byte_span){bytes, size}, err);
}

/* Appends what the escape at *at, just past its backslash, stands for, and moves past it. */
static bool take_escape(byte_span literal, size_t *at, bool is_bytes, GString *out) {
    if (*at == literal.size)
        return false;
    char letter = literal.bytes[(*at)++];
    size_t n_digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    gunichar code = letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : n_digits ? 0 : letter;
    for (size_t i = 0; i < n_digits; i++) {
        if (*at == literal.size || !g_ascii_isxdigit(literal.bytes[*at]))
            return false;
        code = code << 4 | g_ascii_xdigit_value(literal.bytes[(*at)++]);
    }
    if (is_bytes)
        g_string_append_c(out, (char)code);
    else
        g_string_append_unichar(out, code);
    return n_digits || is_one_of(letter, "nrt\\'\"");
}

bool token_list_set_world(vocabulary *v, int64_t id, byte_span literal, bool is_bytes, errbuf *err) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (size_t at = 0; at < literal.size;) {
        char c = literal.bytes[at++];
        if (c != '\\')
            g_string_append_c(bytes, c);
        else if (!take_escape(literal, &at, is_bytes, bytes))
            return error_set(err, "token %" G_GINT64_FORMAT " has an escape that Python does not write", id);
    }
    return set_bytes(v, id, (byte_span){bytes->str, bytes->len}, err);
}

/* ID 'TEXT' SIZE, or ID b'BYTES' SIZE. Returns the id, or -1. */
static int64_t split_world(byte_span line, byte_span *literal, bool *is_bytes) {
    int64_t id = take_number(&line);
    while (line.size && g_ascii_isdigit(line.bytes[line.size - 1]))
        line.size--;
    *is_bytes = line.size && line.bytes[0] == 'b';
    line = span_between(line, *is_bytes, line.size);
    if (line.size < 3 || !is_one_of(line.bytes[0], "'\"") || line.bytes[line.size - 2] != line.bytes[0])
        return -1;
    *literal = span_between(line, 1, line.size - 2);
    return id;
}

static bool read_world_line(vocabulary *v, byte_span line, errbuf *err) {
    byte_span literal;
    bool is_bytes;
    int64_t id = split_world(line, &literal, &is_bytes);
    return id < 0 ? error_set(err, "not an id, a quoted token and its length")
                  : token_list_set_world(v, id, literal, is_bytes, err);
}

bool token_list_is_tiktoken(byte_span file) {
    return split_tiktoken(take_line(&file), &(byte_span){0}) >= 0;
}

bool token_list_is_world(byte_span file) {
    return split_world(take_line(&file), &(byte_span){0}, &(bool){0}) >= 0;
}

static bool read_lines(vocabulary *v, byte_span file, bool read_line(vocabulary *, byte_span, errbuf *), errbuf *err) {
    for (size_t number = 1; file.size; number++) {
        byte_span line = take_line(&file);
        if (line.size && !read_line(v, line, err))
            return error_at(err, "line %zu", number);
    }
    vocabulary_index(v);
    return true;
}

void token_list_merge_by_id(vocabulary *v) {
    for (size_t id = 0; id < vocabulary_size(v); id++)
        vocabulary_add_score(v, id, -(float)id);
}

/* As a GGUF would name it; NULL if it cannot be told. */
static const char *tiktoken_split_name(const char *class_name, size_t n_tokens) {
    enum { LLAMA_4_TOKENS = 200000 };
    if (g_str_equal(class_name, "TikTokenTokenizer"))
        return "kimi-k2";
    if (g_str_equal(class_name, "ChatGLM4Tokenizer"))
        return "glm4";
    /* transformers gives Llama 3's pattern to every file of a generic class, but Llama 4 was trained with another. */
    if (hugging_face_is_generic_class(class_name))
        return n_tokens == LLAMA_4_TOKENS ? "llama4" : "llama-bpe";
    return NULL;
}

bool token_list_read_tiktoken(tokenizer *t, byte_span file, const char *class_name, errbuf *err) {
    vocabulary *v = t->model.vocabulary;
    if (!read_lines(v, file, read_tiktoken_line, err))
        return false;
    const char *split_name = tiktoken_split_name(class_name, vocabulary_size(v));
    if (!split_name)
        return error_set(err,
                         "a tiktoken file does not say how text is split into words, and the tokenizer_class in "
                         "tokenizer_config.json is %s; name a tokenizer.json or a GGUF of the model with --tokenizer",
                         *class_name ? "not one that is known here" : "missing");
    token_list_merge_by_id(v);
    return gguf_splits_add(t, split_name, err);
}

bool token_list_finish_world(tokenizer *t, errbuf *err) {
    t->model.method = WORDS_BY_LONGEST;
    t->bos = t->eos = 0;
    return pipeline_add_step(t, (step_rule){.kind = STEP_ADDED_TOKENS}, err) &&
           pipeline_add_step(t, (step_rule){.kind = STEP_BYTES}, err) &&
           pipeline_add_token(t, span_of(WORLD_END_OF_TEXT), (added_token){.id = 0, .is_special = true}, err);
}

bool token_list_read_world(tokenizer *t, byte_span file, errbuf *err) {
    return read_lines(t->model.vocabulary, file, read_world_line, err) && token_list_finish_world(t, err);
}
