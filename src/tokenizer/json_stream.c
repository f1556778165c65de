#include "tokenizer/json_stream.h"

#include <math.h>
#include <yajl/yajl_parse.h>

/* The depths of the file's object, the model's, the vocabulary or the list of merges, and a merge or scored token
 * written as a pair. */
enum { IN_FILE = 1, IN_MODEL, IN_TABLE, IN_PAIR, MAX_DEPTH = 64 };

typedef enum { TABLE_NONE, TABLE_VOCAB, TABLE_MERGES } table;

typedef struct {
    uint32_t left_size, size;
} merge_sizes;

typedef struct {
    yajl_handle parser;
    byte_span file;
    vocabulary *vocabulary;
    GArray *scores;
    errbuf *err;
    int depth;
    bool is_in_model;
    table table;     /* Which one the model's latest key names. */
    GString *rest;   /* The file without the two tables. */
    size_t rest_end; /* How much of the file has been copied to it or passed over. */
    GString *key;
    /* The merges wait here, as they may come before the vocabulary. */
    GString *merge_text;
    GArray *merges;
    merge_sizes pair;
    int n_pair_parts;
} reader;

static bool is_in(const reader *r, table which, int depth) {
    return r->table == which && r->depth == depth;
}

static bool is_word(const unsigned char *text, size_t size, const char *word) {
    return size == strlen(word) && memcmp(text, word, size) == 0;
}

static int on_key(void *data, const unsigned char *text, size_t size) {
    reader *r = data;
    if (is_in(r, TABLE_VOCAB, IN_TABLE)) {
        memcpy(g_string_set_size(r->key, size)->str, text, size);
    } else if (r->depth == IN_FILE) {
        r->is_in_model = is_word(text, size, "model");
        r->table = TABLE_NONE;
    } else if (r->depth == IN_MODEL && r->is_in_model) {
        r->table = is_word(text, size, "vocab")    ? TABLE_VOCAB
                   : is_word(text, size, "merges") ? TABLE_MERGES
                                                   : TABLE_NONE;
    }
    return true;
}

static bool refuse_merge(reader *r) {
    return error_set(r->err, "merge %u is not two tokens", r->merges->len + 1);
}

static bool refuse_scored_token(reader *r) {
    return error_set(r->err, "entry %u of the vocabulary is not a token and its score", r->scores->len + 1);
}

static int on_other_value(void *data) {
    reader *r = data;
    if (is_in(r, TABLE_VOCAB, IN_PAIR))
        return refuse_scored_token(r);
    if (is_in(r, TABLE_VOCAB, IN_TABLE))
        return error_set(r->err, "the id of token \"%.100s\" is not a whole number", r->key->str);
    return r->table != TABLE_MERGES || r->depth < IN_TABLE || refuse_merge(r);
}

static int on_boolean(void *data, G_GNUC_UNUSED int value) {
    return on_other_value(data);
}

/* Rounds twice, as the tokenizers library does: the digits, and then their quotient by a power of ten. The last bit
 * decides between orders of the same tokens, as in a row of dashes. */
static double read_score(const char *text, size_t size) {
    g_autofree char *number = g_strndup(text, size);
    char *point = strchr(number, '.');
    if (!point || strpbrk(number, "eE"))
        return g_ascii_strtod(number, NULL);
    size_t n_decimals = strlen(point + 1);
    memmove(point, point + 1, n_decimals + 1);
    return g_ascii_strtod(number, NULL) / pow(10, n_decimals);
}

static int on_number(void *data, const char *text, size_t size) {
    reader *r = data;
    if (is_in(r, TABLE_VOCAB, IN_PAIR) && r->n_pair_parts == 1) {
        g_array_append_vals(r->scores, &(double){read_score(text, size)}, 1);
        r->n_pair_parts = 0;
        return vocabulary_set(r->vocabulary, r->scores->len - 1, (byte_span){r->key->str, r->key->len}, r->err);
    }
    if (!is_in(r, TABLE_VOCAB, IN_TABLE))
        return on_other_value(r);
    int64_t id = 0;
    for (size_t i = 0; i < size; i++) {
        if (!g_ascii_isdigit(text[i]) || id > G_MAXINT64 / 100)
            return on_other_value(r);
        id = 10 * id + (text[i] - '0');
    }
    return vocabulary_set(r->vocabulary, id, (byte_span){r->key->str, r->key->len}, r->err);
}

static void add_merge_part(reader *r, const unsigned char *text, size_t size) {
    g_string_append_len(r->merge_text, (const char *)text, size);
    r->pair.left_size = r->pair.size;
    r->pair.size += size;
    r->n_pair_parts++;
}

static bool end_merge(reader *r) {
    if (r->n_pair_parts != 2)
        return refuse_merge(r);
    g_array_append_val(r->merges, r->pair);
    r->pair.size = r->n_pair_parts = 0;
    return true;
}

static int on_string(void *data, const unsigned char *text, size_t size) {
    reader *r = data;
    if (is_in(r, TABLE_VOCAB, IN_PAIR) && r->n_pair_parts++ == 0) {
        memcpy(g_string_set_size(r->key, size)->str, text, size);
        return true;
    }
    if (is_in(r, TABLE_MERGES, IN_PAIR)) {
        add_merge_part(r, text, size);
        return true;
    }
    if (!is_in(r, TABLE_MERGES, IN_TABLE))
        return on_other_value(r);
    if (size >= strlen("#version") && is_word(text, strlen("#version"), "#version"))
        return true;
    const unsigned char *space = memchr(text, ' ', size);
    if (!space)
        return refuse_merge(r);
    add_merge_part(r, text, space - text);
    add_merge_part(r, space + 1, text + size - space - 1);
    return end_merge(r);
}

static void keep_until(reader *r, size_t end) {
    g_string_append_len(r->rest, r->file.bytes + r->rest_end, end - r->rest_end);
    r->rest_end = end;
}

static int on_open(void *data) {
    reader *r = data;
    if (++r->depth == IN_TABLE && r->table != TABLE_NONE)
        keep_until(r, yajl_get_bytes_consumed(r->parser));
    return r->depth <= MAX_DEPTH || error_set(r->err, "nested more than %d deep", MAX_DEPTH);
}

static int on_close(void *data) {
    reader *r = data;
    if (is_in(r, TABLE_VOCAB, IN_PAIR) && r->n_pair_parts)
        return refuse_scored_token(r);
    bool ends_pair = is_in(r, TABLE_MERGES, IN_PAIR);
    if (r->depth == IN_TABLE && r->table != TABLE_NONE)
        r->rest_end = yajl_get_bytes_consumed(r->parser) - 1;
    r->depth--;
    return !ends_pair || end_merge(r);
}

static bool refuse_syntax(const reader *r, size_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < MIN(offset, r->file.size); i++)
        line += r->file.bytes[i] == '\n';
    unsigned char *message = yajl_get_error(r->parser, false, NULL, 0);
    error_format(r->err, false, "line %zu: not valid JSON: %s", line, g_strstrip((char *)message));
    yajl_free_error(r->parser, message);
    return false;
}

static bool parse(reader *r) {
    yajl_status status = yajl_parse(r->parser, (const unsigned char *)r->file.bytes, r->file.size);
    size_t offset = yajl_get_bytes_consumed(r->parser);
    if (status == yajl_status_ok)
        status = yajl_complete_parse(r->parser);
    if (status == yajl_status_error)
        return refuse_syntax(r, offset);
    keep_until(r, r->file.size);
    return status == yajl_status_ok;
}

static bool add_merges(const reader *r) {
    const char *text = r->merge_text->str;
    for (guint i = 0; i < r->merges->len; i++) {
        merge_sizes sizes = g_array_index(r->merges, merge_sizes, i);
        if (!vocabulary_add_merge(r->vocabulary, (byte_span){text, sizes.size}, sizes.left_size, r->err))
            return false;
        text += sizes.size;
    }
    return true;
}

json_t *json_stream_read(byte_span file, vocabulary *v, GArray *scores, errbuf *err) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_other_value,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_open,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_open,
        .yajl_end_array = on_close,
    };
    if (file.size == 0 || file.size > JSON_MAX_BYTES) {
        error_format(err, false, "%zu bytes of JSON; from 1 to %d can be read", file.size, JSON_MAX_BYTES);
        return NULL;
    }
    g_autoptr(GString) rest = g_string_new(NULL), key = g_string_new(NULL), merge_text = g_string_new(NULL);
    g_autoptr(GArray) merges = g_array_new(FALSE, FALSE, sizeof(merge_sizes));
    reader r = {.file = file,
                .vocabulary = v,
                .scores = scores,
                .err = err,
                .rest = rest,
                .key = key,
                .merge_text = merge_text,
                .merges = merges};
    r.parser = yajl_alloc(&callbacks, NULL, &r);
    bool is_parsed = parse(&r);
    yajl_free(r.parser);
    if (!is_parsed)
        return NULL;
    vocabulary_index(v);
    return add_merges(&r) ? json_parse(rest->str, rest->len, "outside the vocabulary", err) : NULL;
}
