#include "table/table.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "table/decode.h"
#include "table/grid.h"
#include "table/unit.h"

enum { HEADER_SEARCH_ROWS = 40, N_REPORTED_NOTES = 20 };

struct table {
    char *name;
    grid grid;
    char **headers;
    int n_columns;
    grid_row *rows; /* Within grid.rows. */
    size_t n_rows;
};

/* A title or a note above the header fills few cells; the header fills about as many as any row. */
static grid_row *find_header(const grid *g) {
    int most = 0;
    for (size_t i = 0; i < MIN(g->n_rows, HEADER_SEARCH_ROWS); i++)
        if (grid_cell(g, &g->rows[i], 0)[0] != '#')
            most = MAX(most, g->rows[i].n_filled);
    for (grid_row *row = g->rows;; row++) {
        const char *first = grid_cell(g, row, 0);
        bool is_comment = first[0] == '#' && first[1] && row->n_filled != most && most > 0;
        int n_named = row->n_filled + !first[0]; /* A column of row numbers has no name. */
        if (!is_comment && 3 * n_named > 2 * most)
            return row;
    }
}

static bool rows_are_equal(const grid *g, const grid_row *a, const grid_row *b) {
    if (a->n_filled != b->n_filled)
        return false;
    for (size_t i = 0; i < a->n_cells; i++)
        if (strcmp(grid_cell(g, a, i), grid_cell(g, b, i)) != 0)
            return false;
    return true;
}

static bool take_rows(table *t, grid_row *header, errbuf *err) {
    const grid *g = &t->grid;
    size_t n_notes = 0;
    t->rows = header + 1;
    for (const grid_row *row = t->rows; row < g->rows + g->n_rows; row++) {
        bool is_note = row->n_filled == 1 && t->n_columns > 2 && *grid_cell(g, row, 0);
        if (is_note)
            log_message(n_notes++ < N_REPORTED_NOTES ? LOG_NOTE : LOG_DETAIL,
                        "%s:%u: taking a line with one cell for a note: %.60s", t->name, row->line,
                        grid_cell(g, row, 0));
        if (is_note || rows_are_equal(g, row, header)) /* Joined files repeat the header. */
            continue;
        for (size_t i = header->n_cells; i < row->n_cells; i++)
            if (*grid_cell(g, row, i))
                return error_set(err, "%s:%u: %d cells, but the header has %d; quote any cell that holds '%c'", t->name,
                                 row->line, row->n_cells, header->n_cells, g->delimiter);
        t->rows[t->n_rows++] = *row;
    }
    return true;
}

/* Takes over text, which is NULL if it could not be had. */
static table *table_from_text(const char *name, char *text, errbuf *err) {
    if (text && g_str_has_prefix(text, "{\"")) {
        error_set(err, "this is JSON, not a CSV table; save it as CSV");
        g_clear_pointer(&text, g_free);
    }
    if (!text) {
        error_prepend(err, "%s", name);
        return NULL;
    }
    g_autoptr(table) t = g_new0(table, 1);
    t->name = g_strdup(name);
    if (!grid_split(&t->grid, text, name, err))
        return NULL;
    if (t->grid.n_rows == 0) {
        error_set(err, "%s: the table is empty", name);
        return NULL;
    }
    grid_row *header = find_header(&t->grid);
    t->n_columns = header->n_cells;
    t->headers = g_new0(char *, t->n_columns + 1);
    for (int i = 0; i < t->n_columns; i++)
        t->headers[i] = g_strstrip(g_strdup(grid_cell(&t->grid, header, i)));
    return take_rows(t, header, err) ? g_steal_pointer(&t) : NULL;
}

table *table_read(const char *path, errbuf *err) {
    return table_from_text(strcmp(path, "-") ? path : "standard input", decode_file(path, err), err);
}

table *table_parse(const char *name, const void *bytes, size_t size_bytes, errbuf *err) {
    return table_from_text(name, decode_bytes(bytes, size_bytes, err), err);
}

void table_free(table *t) {
    if (!t)
        return;
    g_free(t->name);
    grid_clear(&t->grid);
    g_strfreev(t->headers);
    g_free(t);
}

const char *table_name(const table *t) {
    return t->name;
}

size_t table_n_rows(const table *t) {
    return t->n_rows;
}

int table_n_columns(const table *t) {
    return t->n_columns;
}

const char *table_header(const table *t, int column) {
    return t->headers[column];
}

size_t table_line(const table *t, size_t row) {
    return t->rows[row].line;
}

const char *table_text(const table *t, size_t row, int column) {
    return column == TABLE_NO_COLUMN ? "" : grid_cell(&t->grid, &t->rows[row], column);
}

char table_delimiter(const table *t) {
    return t->grid.delimiter;
}

char *table_key(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *key = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_isalnum(c) || g_utf8_strchr("+±∆<>", -1, c)) /* MMLU-Pro+ is another test; MMLU ± is none. */
            g_string_append_unichar(key, g_unichar_tolower(c));
    }
    return g_string_free(key, FALSE);
}

static char *without_unit(const char *header) {
    size_t length = strcspn(header, "([");
    g_autofree char *rest = table_key(header + length);
    return g_strndup(header, unit_is_known(rest) || !strcmp(rest, "yyyymmdd") ? length : strlen(header));
}

static bool headers_are_alike(const char *a, const char *b) {
    g_autofree char *bare_a = without_unit(a), *bare_b = without_unit(b);
    g_autofree char *key_a = table_key(bare_a), *key_b = table_key(bare_b);
    g_autofree char *whole_a = table_key(a), *whole_b = table_key(b);
    return *key_a && (!strcmp(key_a, key_b) || !strcmp(whole_a, whole_b));
}

int table_find(const table *t, const char *header) {
    for (int i = 0; i < t->n_columns; i++)
        if (!g_ascii_strcasecmp(t->headers[i], header))
            return i;
    for (int i = 0; i < t->n_columns; i++)
        if (headers_are_alike(t->headers[i], header))
            return i;
    return TABLE_NO_COLUMN;
}

bool table_check_unique(const table *t, int column, errbuf *err) {
    for (int i = 0; column != TABLE_NO_COLUMN && i < t->n_columns; i++)
        if (i != column && !g_ascii_strcasecmp(t->headers[i], t->headers[column]))
            return error_set(err, "%s:%u: columns %d and %d are both called \"%s\"; rename one", t->name,
                             t->rows[-1].line, MIN(i, column) + 1, MAX(i, column) + 1, t->headers[column]);
    return true;
}

bool table_require(const table *t, const char *header, int *column, errbuf *err) {
    *column = table_find(t, header);
    if (*column != TABLE_NO_COLUMN)
        return table_check_unique(t, *column, err);
    g_autofree char *suggestion = text_suggest(header, (const char *const *)t->headers);
    return error_set(err, "%s:%u: no column is called \"%s\"; %s", t->name, t->rows[-1].line, header, suggestion);
}

bool table_blame(const table *t, size_t row, int column, errbuf *err) {
    return error_at(err, "%s:%zu: column \"%s\"", t->name, table_line(t, row), t->headers[column]);
}
