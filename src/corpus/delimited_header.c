#include "corpus/delimited_header.h"

#include <string.h>

#include "corpus/encoding.h"
#include "table/table.h"

enum { HEAD_BYTES = 1 << 20, MAX_TITLE_ROWS = 10, LONGEST_NAME = 200 };

static int is_never_space(G_GNUC_UNUSED unsigned char c) {
    return false;
}

void delimited_parser_init(struct csv_parser *parser, char delimiter, bool is_padded, unsigned char options) {
    csv_init(parser, options | CSV_APPEND_NULL);
    csv_set_delim(parser, delimiter);
    csv_set_space_func(parser, is_padded ? NULL : is_never_space);
    csv_set_blk_size(parser, 1 << 16);
}

typedef struct {
    const record_request *request;
    GPtrArray *keys;      /* Of the request's names. */
    bool asks_by_number;  /* So the file may well have no header. */
    delimited_layout row; /* As if the row being read were the header. */
    uint64_t exact_names; /* A bit for each that this row spells as it was typed. */
    size_t n_filled, n_padded, n_rows;
    bool ends_empty;
    delimited_layout found;
    bool is_found, is_done;
} search;

static int column_number(const char *name) {
    guint64 number;
    return g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &number, NULL) ? (int)number : NO_COLUMN;
}

static void start_row(search *s) {
    s->row = (delimited_layout){s->row.delimiter, .has_header = true, .n_title_rows = s->n_rows};
    s->n_filled = s->n_padded = s->exact_names = 0;
    for (size_t i = 0; i < s->request->n_names; i++)
        s->row.columns[i] = NO_COLUMN;
}

/* The first cell that spells a name as it was typed wins, and else the first that differs in case or punctuation. */
static void match_name(search *s, size_t i, const char *cell, const char *key) {
    const char *name = s->request->names[i];
    bool is_exact = g_str_equal(cell, name), is_first = s->row.columns[i] == NO_COLUMN;
    if (column_number(name) != NO_COLUMN || s->exact_names >> i & 1 ||
        !(is_exact || (is_first && *key && g_str_equal(key, s->keys->pdata[i]))))
        return;
    s->exact_names |= (uint64_t)is_exact << i;
    s->row.n_named += is_first;
    s->row.columns[i] = (int)s->row.n_columns;
    s->row.is_evident |= i < s->request->n_telling && !s->n_rows && !g_ascii_strcasecmp(cell, name);
}

static void match_cell(void *bytes, size_t length, void *data) {
    search *s = data;
    const char *cell = bytes;
    g_autofree char *key = length < LONGEST_NAME && g_utf8_validate_len(cell, length, NULL) ? table_key(cell) : NULL;
    for (size_t i = 0; key && length && i < s->request->n_names; i++)
        match_name(s, i, cell, key);
    s->n_padded += s->row.n_columns++ && *cell == ' ';
    s->n_filled += !delimited_is_blank(cell, length);
    s->ends_empty = !length;
}

/* A title has one cell. The first row with more is the header, if none above it had a name. */
static void judge_row(G_GNUC_UNUSED int terminator, void *data) {
    search *s = data;
    s->row.is_padded = s->n_padded && s->n_padded == s->row.n_columns - 1;
    /* Prose has spaces after its commas, and a table in Markdown ends each row with a bar. */
    s->row.is_evident &= !s->n_padded && !(s->ends_empty && s->row.delimiter == '|');
    if (s->n_filled && !s->is_done) {
        if (s->is_found) {
            s->found.is_evident &= s->row.n_columns == s->found.n_columns && s->row.n_columns > 1;
            s->is_done = true;
        } else {
            s->is_found = s->row.n_named || s->n_filled > 1 || (s->asks_by_number && s->request->n_telling == 1);
            if (s->is_found || !s->n_rows)
                s->found = s->row;
            s->is_done = s->n_rows == MAX_TITLE_ROWS;
        }
        s->n_rows++;
    }
    start_row(s);
}

static delimited_layout try_delimiter(search s, const stream *content, char delimiter) {
    enum { STEP_BYTES = 256 };
    struct csv_parser parser;
    delimited_parser_init(&parser, delimiter, false, 0);
    s.row.delimiter = delimiter;
    start_row(&s);
    s.found = s.row;
    size_t at = stream_holds(content, 0, UTF8_BOM) ? strlen(UTF8_BOM) : 0, end = MIN(content->n_bytes, HEAD_BYTES);
    for (; at < end && !s.is_done; at += STEP_BYTES)
        csv_parse(&parser, content->bytes + at, MIN(STEP_BYTES, end - at), match_cell, judge_row, &s);
    if (content->has_ended || !s.is_found)
        csv_fini(&parser, match_cell, judge_row, &s);
    csv_free(&parser);
    s.found.is_evident &= s.is_done;
    s.found.n_named *= !s.asks_by_number || s.found.n_named > 1; /* One name may be a cell's text by chance. */
    return s.found;
}

/* Without a name to go by, the semicolons in a text must not outweigh the commas around it. */
static bool is_better(const delimited_layout *a, const delimited_layout *b) {
    return a->n_named > b->n_named || (!b->n_named && b->n_columns < 2 && a->n_columns > 1);
}

delimited_layout delimited_find_layout(stream *content, char expected, const record_request *request) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    search s = {.request = request, .keys = keys};
    for (size_t i = 0; i < request->n_names; i++) {
        g_autofree char *name = g_utf8_make_valid(request->names[i], -1);
        g_ptr_array_add(keys, table_key(name));
        s.asks_by_number |= column_number(name) != NO_COLUMN;
    }
    bool has_head = stream_fill(content, HEAD_BYTES);
    delimited_layout best = try_delimiter(s, content, expected);
    for (const char *other = ",;\t|"; has_head && *other; other++) {
        delimited_layout layout = try_delimiter(s, content, *other);
        if (is_better(&layout, &best))
            best = layout;
    }
    best.has_header = !s.asks_by_number || best.n_named > 1;
    best.is_padded &= best.has_header;
    for (size_t i = 0; !best.has_header && i < request->n_names; i++)
        best.columns[i] = column_number(request->names[i]);
    return best;
}

/* Most files that come here are prose, which is turned away before it is parsed. */
char records_delimiter(stream *content, const record_request *request) {
    enum { LONGEST_HEADER = 4096 };
    const char *line_end =
        content->n_bytes ? memchr(content->bytes, '\n', MIN(content->n_bytes, LONGEST_HEADER)) : NULL;
    g_autofree char *line = line_end ? g_ascii_strdown(content->bytes, line_end - content->bytes) : NULL;
    bool has_name = false;
    for (size_t i = 0; line && i < request->n_telling; i++) {
        g_autofree char *name = g_ascii_strdown(request->names[i], -1);
        has_name |= strstr(line, name) != NULL;
    }
    if (!has_name)
        return 0;
    delimited_layout layout = delimited_find_layout(content, ',', request);
    return layout.is_evident && layout.has_header ? layout.delimiter : 0;
}
