#include "rows/read.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "table/number.h"

#define SPACE " \t\r\n"

static bool check_row(const row *r, errbuf *err) {
    if (!r->model || !r->dataset)
        return error_set(err, "not a result row: it names no %s", r->model ? "dataset" : "model");
    if (isnan(row_is_of_questions(r) ? r->acc_norm : r->compression_rate) && !r->missing)
        return error_set(err, "not a result row: it has no %s; of stored results, give the folder",
                         row_is_of_questions(r) ? "acc_norm" : "compression_rate");
    return !(r->compression_rate < 0) || error_set(err, "the compression_rate %g is negative", r->compression_rate);
}

static bool read_json_field(const json_t *value, row *r, const row_column *column, errbuf *err) {
    if (!value || json_is_null(value))
        return true;
    if (column->kind == ROW_TEXT ? !json_is_string(value) : !json_is_number(value))
        return error_set(err, "\"%s\" is not a %s", column->name, column->kind == ROW_TEXT ? "string" : "number");
    if (column->kind == ROW_TEXT)
        *row_text(r, column) = row_intern(json_string_value(value));
    else
        *row_number(r, column) = json_number_value(value);
    return true;
}

static bool read_json_row(const char *line, row *r, errbuf *err) {
    json_error_t fault;
    g_autoptr(json_t) object = json_load_python(line, strlen(line), &fault);
    if (!object)
        return error_set(err, "not a line of JSON: %s", fault.text);
    for (const row_column *column = row_columns; column->name; column++)
        if (!read_json_field(json_object_get(object, column->name), r, column, err))
            return false;
    return check_row(r, err);
}

static bool read_json_lines(const char *name, const char *text, GPtrArray *rows, errbuf *err) {
    for (size_t number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        g_autofree char *line = g_strstrip(g_strndup(text, length));
        if (*line && !read_json_row(line, rows_add(rows), err))
            return error_at(err, "%s:%zu", name, number);
        text += length + (text[length] == '\r');
        text += *text == '\n';
    }
    return true;
}

/* A perplexity can overflow to "inf", which no other number in a table may be. Nothing is ranked by it. */
static double *perplexity_column(const table *t, int index) {
    double *values = g_new0(double, table_n_rows(t));
    for (size_t i = 0; i < table_n_rows(t); i++) {
        errbuf ignored;
        if (!number_parse(table_text(t, i, index), NUMBER_PLAIN, &values[i], &ignored))
            values[i] = g_str_equal(table_text(t, i, index), "inf") ? INFINITY : NAN;
    }
    return values;
}

static bool read_tidy_column(const table *t, const row_column *column, row **rows, errbuf *err) {
    int index = table_find(t, column->name);
    if (index == TABLE_NO_COLUMN)
        return true;
    if (!table_check_unique(t, index, err))
        return false;
    if (column->kind == ROW_TEXT) {
        for (size_t i = 0; i < table_n_rows(t); i++)
            *row_text(rows[i], column) = row_intern(table_text(t, i, index));
        return true;
    }
    number_kind kind = g_str_has_suffix(column->name, "_gb") ? NUMBER_GIGABYTES : NUMBER_PLAIN;
    g_autofree double *values = g_str_has_suffix(column->name, "_perplexity") ? perplexity_column(t, index)
                                                                              : number_column(t, index, kind, err);
    for (size_t i = 0; values && i < table_n_rows(t); i++)
        *row_number(rows[i], column) = values[i];
    return values;
}

static bool read_tidy_table(const table *t, GPtrArray *rows, errbuf *err) {
    guint first = rows->len;
    for (size_t i = 0; i < table_n_rows(t); i++)
        rows_add(rows);
    row **added = (row **)rows->pdata + first;
    for (const row_column *column = row_columns; column->name; column++)
        if (!read_tidy_column(t, column, added, err))
            return false;
    for (size_t i = 0; i < table_n_rows(t); i++)
        if (!check_row(added[i], err))
            return error_at(err, "%s:%zu", table_name(t), table_line(t, i));
    return true;
}

static bool read_table(const char *name, const char *text, GPtrArray *rows, errbuf *err) {
    g_autoptr(table) t = table_parse(name, text, strlen(text), err);
    if (!t || !table_n_rows(t))
        return t;
    if (table_find(t, "dataset") == TABLE_NO_COLUMN && table_find(t, "compression_rate") == TABLE_NO_COLUMN)
        return read_wide_table(t, rows, err);
    int column;
    return table_require(t, "model", &column, err) && table_require(t, "dataset", &column, err) &&
           (table_find(t, "acc_norm") != TABLE_NO_COLUMN || table_require(t, "compression_rate", &column, err)) &&
           read_tidy_table(t, rows, err);
}

bool read_rows(const char *name, const char *text, GPtrArray *rows, errbuf *err) {
    guint first = rows->len;
    const char *start = text + strspn(text, SPACE);
    bool is_json = *start == '{';
    if (*start == '[' && start[1 + strspn(start + 1, SPACE)] == '{')
        return error_set(err, "%s: a JSON array; give one row a line, as `jq -c '.[]'` does", name);
    if (!(is_json ? read_json_lines : read_table)(name, text, rows, err))
        return false;
    for (guint i = first; i < rows->len; i++)
        ((row *)rows->pdata[i])->source = row_intern(name);
    return rows->len > first || error_set(err, "%s: no results in it", name);
}
