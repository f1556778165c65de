#include "table/sheet.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "table/escape.h"

const char *const sheet_format_names[] = {"table", "csv", "jsonl", "markdown", "latex", NULL};

enum { MAX_ALIGNED_WIDTH = 160 }; /* One huge cell must not widen every row. */

typedef struct {
    char *json_key;
    size_t width;
    bool is_right_aligned, is_hidden;
} column;

struct sheet {
    FILE *out;
    sheet_format format;
    bool is_terminal;
    column *columns;
    size_t n_columns, next_column;
    size_t first_shown, last_shown; /* The first is n_columns if none is. */
    size_t cell_start;              /* In pending, before its key or comma. */
    GString *pending; /* The unfinished row; in an aligned format, every cell so far, each ended by a NUL. */
};

static bool is_aligned(const sheet *s) {
    return s->format != SHEET_CSV && s->format != SHEET_JSONL;
}

static size_t display_width(const char *text) {
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
    }
    return width;
}

/* Returns where the cell's text starts in s->pending. */
static size_t start_cell(sheet *s) {
    s->cell_start = s->pending->len;
    if (s->format == SHEET_JSONL)
        g_string_append(s->pending, s->columns[s->next_column].json_key);
    else if (s->format == SHEET_CSV && s->next_column > s->first_shown)
        g_string_append_c(s->pending, ',');
    return s->pending->len;
}

static void finish_cell(sheet *s, size_t start) {
    column *c = &s->columns[s->next_column];
    s->next_column = (s->next_column + 1) % s->n_columns;
    if (c->is_hidden)
        g_string_truncate(s->pending, s->cell_start);
    if (is_aligned(s) && !c->is_hidden) {
        size_t width = display_width(s->pending->str + start);
        c->width = CLAMP(width, c->width, MAX_ALIGNED_WIDTH);
        g_string_append_c(s->pending, '\0');
    } else if (!is_aligned(s) && s->next_column == 0 && s->first_shown < s->n_columns) {
        g_string_append(s->pending, s->format == SHEET_JSONL ? "}\n" : "\n");
        fwrite(s->pending->str, 1, s->pending->len, s->out);
        g_string_truncate(s->pending, 0);
    }
}

/* Adds a number or a word, which needs no quotes; NULL is an empty cell. */
static void add_literal(sheet *s, const char *text) {
    size_t start = start_cell(s);
    if (text && s->format == SHEET_LATEX)
        escape_latex(s->pending, text);
    else
        g_string_append(s->pending, text ? text : s->format == SHEET_JSONL ? "null" : "");
    finish_cell(s, start);
}

void sheet_add_text(sheet *s, const char *text) {
    if (!text) {
        add_literal(s, NULL);
        return;
    }
    bool is_for_reading = is_aligned(s) || (s->format == SHEET_CSV && s->is_terminal);
    g_autofree char *valid = is_for_reading ? text_printable(text) : g_utf8_make_valid(text, -1);
    size_t start = start_cell(s);
    switch (s->format) {
    case SHEET_TABLE: g_string_append(s->pending, valid); break;
    case SHEET_CSV: escape_csv(s->pending, valid); break;
    case SHEET_JSONL: escape_json(s->pending, valid); break;
    case SHEET_MARKDOWN: escape_markdown(s->pending, valid); break;
    case SHEET_LATEX: escape_latex(s->pending, valid); break;
    }
    finish_cell(s, start);
}

void sheet_align_right(sheet *s, size_t column_index) {
    s->columns[column_index].is_right_aligned = true;
}

void sheet_add_integer(sheet *s, int64_t value) {
    char text[TEXT_NUMBER_SIZE];
    g_snprintf(text, sizeof text, "%lld", (long long)value);
    sheet_align_right(s, s->next_column);
    add_literal(s, text);
}

/* JSON has no spelling for infinity, which a perplexity can reach. */
static void add_nonfinite(sheet *s, double value) {
    add_literal(s, isnan(value) || s->format == SHEET_JSONL ? NULL : value > 0 ? "inf" : "-inf");
}

void sheet_add_rounded(sheet *s, double value, int n_decimals) {
    char format[TEXT_NUMBER_SIZE], text[DBL_MAX_10_EXP + TEXT_NUMBER_SIZE];
    g_snprintf(format, sizeof format, fabs(value) < 1e15 ? "%%.%df" : "%%.%de", n_decimals);
    sheet_align_right(s, s->next_column);
    if (isfinite(value))
        add_literal(s, g_ascii_formatd(text, sizeof text, format, value));
    else
        add_nonfinite(s, value);
}

void sheet_add_number(sheet *s, double value, int n_decimals) {
    char text[TEXT_NUMBER_SIZE];
    if (is_aligned(s) || !isfinite(value))
        sheet_add_rounded(s, value, n_decimals);
    else
        add_literal(s, text_from_double(text, value));
}

void sheet_add_flag(sheet *s, bool value) {
    if (is_aligned(s))
        add_literal(s, value ? "yes" : "");
    else
        add_literal(s, value ? "true" : "false");
}

static bool choose_columns(sheet *s, const char *const *headers, char *const *fields, errbuf *err) {
    for (size_t i = 0; i < s->n_columns; i++)
        s->columns[i].is_hidden = fields && !g_strv_contains((const char *const *)fields, headers[i]);
    for (; fields && *fields; fields++)
        if (!g_strv_contains(headers, *fields)) {
            for (size_t i = 0; i < s->n_columns; i++)
                s->columns[i].is_hidden = true;
            g_autofree char *suggestion = text_suggest(*fields, headers);
            return error_usage(err, "these rows have no field \"%s\"; %s", *fields, suggestion);
        }
    return true;
}

sheet *sheet_open(FILE *out, sheet_format format, const char *const *headers) {
    return sheet_open_on(&(sheet_target){.out = out, .format = format}, headers);
}

sheet *sheet_open_on(sheet_target *to, const char *const *headers) {
    sheet *s = g_new(sheet, 1);
    size_t n_columns = g_strv_length((char **)headers);
    *s = (sheet){.out = to->out,
                 .format = to->format,
                 .is_terminal = isatty(fileno(to->out)),
                 .columns = g_new0(column, n_columns),
                 .n_columns = n_columns,
                 .first_shown = n_columns,
                 .pending = g_string_new(NULL)};
    to->has_failed |= !choose_columns(s, headers, to->fields, to->err);
    for (size_t i = 0; i < n_columns; i++)
        if (!s->columns[i].is_hidden) {
            s->first_shown = MIN(s->first_shown, i);
            s->last_shown = i;
        }
    for (size_t i = 0; i < n_columns; i++) {
        if (s->format != SHEET_JSONL) {
            sheet_add_text(s, headers[i]);
            continue;
        }
        g_autofree char *valid = g_utf8_make_valid(headers[i], -1);
        GString *key = g_string_new(i > s->first_shown ? "," : "{");
        escape_json(key, valid);
        s->columns[i].json_key = g_string_free(g_string_append_c(key, ':'), FALSE);
    }
    return s;
}

static void append_repeated(GString *line, char c, size_t n) {
    g_string_set_size(line, line->len + n);
    memset(line->str + line->len - n, c, n);
}

/* Prints the row that starts at cell, and returns the start of the next. */
static const char *print_row(const sheet *s, const char *cell) {
    bool is_markdown = s->format == SHEET_MARKDOWN;
    g_autoptr(GString) line = g_string_new(is_markdown ? "| " : "");
    for (const column *c = s->columns; c < s->columns + s->n_columns; c++) {
        if (c->is_hidden)
            continue;
        size_t width = display_width(cell), padding = c->width - MIN(width, c->width);
        append_repeated(line, ' ', c->is_right_aligned ? padding : 0);
        g_string_append(line, cell);
        append_repeated(line, ' ', c->is_right_aligned ? 0 : padding);
        bool is_last = c == s->columns + s->last_shown;
        cell += strlen(cell) + 1;
        g_string_append(line, is_markdown ? " | " : s->format != SHEET_LATEX ? "  " : is_last ? " \\\\" : " & ");
    }
    fprintf(s->out, "%s\n", g_strchomp(line->str));
    return cell;
}

static void print_markdown_rule(const sheet *s) {
    g_autoptr(GString) line = g_string_new("|");
    for (const column *c = s->columns; c < s->columns + s->n_columns; c++) {
        if (c->is_hidden)
            continue;
        append_repeated(line, '-', c->width + 1);
        g_string_append(line, c->is_right_aligned ? ":|" : "-|");
    }
    fprintf(s->out, "%s\n", line->str);
}

static void print_latex_start(const sheet *s) {
    fputs("\\begin{tabular}{", s->out);
    for (const column *c = s->columns; c < s->columns + s->n_columns; c++)
        fputs(c->is_hidden ? "" : c->is_right_aligned ? "r" : "l", s->out);
    fputs("}\n\\toprule\n", s->out);
}

static void print_aligned(const sheet *s) {
    if (s->format == SHEET_LATEX)
        print_latex_start(s);
    const char *cell = print_row(s, s->pending->str);
    if (s->format == SHEET_MARKDOWN)
        print_markdown_rule(s);
    if (s->format == SHEET_LATEX)
        fputs("\\midrule\n", s->out);
    while (cell < s->pending->str + s->pending->len)
        cell = print_row(s, cell);
    if (s->format == SHEET_LATEX)
        fputs("\\bottomrule\n\\end{tabular}\n", s->out);
}

void sheet_close(sheet *s) {
    if (!s)
        return;
    while (s->next_column > 0)
        add_literal(s, NULL);
    if (is_aligned(s) && s->first_shown < s->n_columns)
        print_aligned(s);
    for (size_t i = 0; i < s->n_columns; i++)
        g_free(s->columns[i].json_key);
    g_free(s->columns);
    g_string_free(s->pending, TRUE);
    g_free(s);
}
