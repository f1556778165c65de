#include "table/grid.h"

#include <csv.h>
#include <string.h>

#include "table/sheet.h"
#include "table/table.h"

enum { SAMPLE_BYTES = 1 << 16, SAMPLE_ROWS = 40 };
enum { PARSER_OPTIONS = CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL | CSV_REPALL_NL };

typedef struct {
    grid *g;
    size_t written; /* Cells overwrite the text that the parser has already passed. */
    uint32_t line;  /* The one being parsed. */
    grid_row row;   /* The one being filled. */
    size_t cell_capacity, row_capacity;
    bool is_too_large;
} splitter;

static void add_cell(void *bytes, size_t length, void *data) {
    splitter *s = data;
    grid *g = s->g;
    const char *cell = bytes;
    s->is_too_large |= g->n_cells >= TABLE_MAX_CELLS || s->row.n_cells >= TABLE_MAX_COLUMNS;
    if (s->is_too_large)
        return;
    if (g->n_cells == s->cell_capacity)
        g->cells = g_renew(uint32_t, g->cells, s->cell_capacity = MAX(2 * s->cell_capacity, 128));
    if (cell[0] == '\'' && sheet_is_formula(cell))
        cell++, length--;
    g->cells[g->n_cells++] = s->written;
    memcpy(g->text + s->written, cell, length + 1);
    s->written += length + 1;
    s->row.n_cells++;
    s->row.n_filled += length > 0;
}

static void finish_row(G_GNUC_UNUSED int terminator, void *data) {
    splitter *s = data;
    grid *g = s->g;
    if (g->n_rows == s->row_capacity)
        g->rows = g_renew(grid_row, g->rows, s->row_capacity = MAX(2 * s->row_capacity, 128));
    if (s->row.n_filled > 0)
        g->rows[g->n_rows++] = s->row;
    s->row = (grid_row){.first_cell = g->n_cells};
}

/* A strict parser notices a quoted cell that is never closed, but also stops at the mark in 14" laptop. */
static bool parse(splitter *s, struct csv_parser *parser, const char *at, const char *end) {
    while ((at += csv_parse(parser, at, end - at, add_cell, finish_row, s)) < end) {
        if (*at != '"' || parser->quoted)
            return false;
        csv_set_opts(parser, PARSER_OPTIONS & ~CSV_STRICT);
        at += csv_parse(parser, at, 1, add_cell, finish_row, s);
        csv_set_opts(parser, PARSER_OPTIONS);
    }
    return true;
}

/* libcsv counts no lines, so it gets one at a time. Returns the next line, or NULL after a fault. */
static char *split_line(splitter *s, struct csv_parser *parser, char *line) {
    char *end = line + strcspn(line, "\r\n");
    char *next = end + (end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
    s->line++;
    if (!s->row.line)
        s->row.line = s->line;
    return parse(s, parser, line, next) ? next : NULL;
}

static bool split(grid *g, size_t max_rows, const char *name, errbuf *err) {
    struct csv_parser parser;
    csv_init(&parser, PARSER_OPTIONS);
    csv_set_delim(&parser, g->delimiter);
    csv_set_blk_size(&parser, SAMPLE_BYTES);
    size_t length = strlen(g->text);
    splitter s = {.g = g, .cell_capacity = length / 4, .row_capacity = length / 48}; /* Guesses that spare regrowth. */
    g->cells = g_new(uint32_t, s.cell_capacity);
    g->rows = g_new(grid_row, s.row_capacity);
    char *line = g->text;
    while (line && *line && g->n_rows < max_rows && !s.is_too_large)
        line = split_line(&s, &parser, line);
    bool ok = line && csv_fini(&parser, add_cell, finish_row, &s) == 0;
    csv_free(&parser);
    if (s.is_too_large)
        return error_set(err, "%s:%u: a table may have at most %d columns and %d cells", name, s.line,
                         TABLE_MAX_COLUMNS, TABLE_MAX_CELLS);
    return ok || error_set(err, "%s:%u: a quotation mark is unpaired; within a quoted cell, write it twice", name,
                           s.row.line);
}

/* The right delimiter gives many rows one width; a greater width breaks a tie. */
static size_t rate_delimiter(const char *text, char delimiter) {
    grid sample = {.text = g_strndup(text, SAMPLE_BYTES), .delimiter = delimiter};
    split(&sample, SAMPLE_ROWS, "", &(errbuf){0}); /* The rows before a fault are evidence enough. */
    size_t best = 0;
    for (size_t i = 0; i < sample.n_rows; i++) {
        size_t width = sample.rows[i].n_cells, n_alike = 0;
        for (size_t j = 0; j < sample.n_rows; j++)
            n_alike += sample.rows[j].n_cells == width;
        if (width > 1)
            best = MAX(best, n_alike * TABLE_MAX_COLUMNS + width);
    }
    grid_clear(&sample);
    return best;
}

bool grid_split(grid *g, char *text, const char *name, errbuf *err) {
    *g = (grid){.text = text, .delimiter = ','};
    size_t best = 0;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        size_t rating = rate_delimiter(text, *delimiter);
        if (rating > best) {
            best = rating;
            g->delimiter = *delimiter;
        }
    }
    return split(g, SIZE_MAX, name, err);
}

void grid_clear(grid *g) {
    g_free(g->text);
    g_free(g->cells);
    g_free(g->rows);
}
