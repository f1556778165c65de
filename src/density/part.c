#include "density/part.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "density/scores.h"
#include "table/date.h"
#include "table/number.h"

enum { MAX_NAMESAKES = 1000 };

typedef struct {
    catalog *c;
    const table *t;
    size_t *rows;
    table_layout layout;
    bool corrects; /* It is not the first table. */
    size_t n_reruns, n_nameless;
} merger;

static const char *cell(const merger *m, size_t row, catalog_column column) {
    return table_text(m->t, row, m->layout.columns[column]);
}

/* The last row of a model, and the row of it that this quantization names, if any. */
static bool find_namesake(const merger *m, size_t first, const char *quantization, size_t *same, size_t *last,
                          errbuf *err) {
    const catalog *c = m->c;
    size_t n = 0;
    for (size_t row = first; row != NO_ROW; row = c->entries[row].next_namesake, n++) {
        *last = row;
        if (!g_ascii_strcasecmp(quantization, catalog_text(c, row, COLUMN_QUANTIZATION)))
            *same = row;
    }
    if (*same == NO_ROW && m->corrects && n == 1 && (!*quantization || !*catalog_text(c, first, COLUMN_QUANTIZATION)))
        *same = first;
    if (*same == NO_ROW && m->corrects && n > 1 && !*quantization)
        return error_set(err, "the model has several rows; say which to correct in a Quantization column");
    return n < MAX_NAMESAKES || error_set(err, "a model may have at most %d rows", MAX_NAMESAKES);
}

static size_t add_row(catalog *c, const char *name, size_t last_namesake) {
    size_t row = c->n_rows++;
    c->entries[row] =
        (catalog_entry){{name, "", "", ""}, .next_namesake = NO_ROW, .is_repeat = last_namesake != NO_ROW};
    if (last_namesake == NO_ROW)
        g_hash_table_insert(c->rows_by_name, (char *)name, GSIZE_TO_POINTER(row + 1));
    else
        c->entries[last_namesake].next_namesake = row;
    c->has_repeats |= last_namesake != NO_ROW;
    return row;
}

void part_inherit(catalog *c, size_t row, size_t from) {
    c->entries[row].texts[COLUMN_FAMILY] = catalog_text(c, from, COLUMN_FAMILY);
    c->entries[row].texts[COLUMN_TYPE] = catalog_text(c, from, COLUMN_TYPE);
    for (catalog_column column = COLUMN_DATE; column < N_COLUMNS; column++)
        if (column != COLUMN_SIZE)
            catalog_field(c, column)->values[row] = catalog_field(c, column)->values[from];
}

static bool place_row(merger *m, size_t given, errbuf *err) {
    catalog *c = m->c;
    const char *name = cell(m, given, COLUMN_NAME), *quantization = cell(m, given, COLUMN_QUANTIZATION);
    size_t first = catalog_find(c, name), row = NO_ROW, last = NO_ROW;
    if (!*name) {
        m->rows[given] = NO_ROW;
        m->n_nameless++;
        return m->layout.is_log || error_set(err, "the model has no name");
    }
    if (!find_namesake(m, first, quantization, &row, &last, err))
        return false;
    bool is_rerun = row != NO_ROW && c->entries[row].table_name == table_name(m->t);
    if (is_rerun && !m->layout.is_log)
        return error_set(err, "%s%s%s is on line %zu too; remove one, or tell them apart in a Quantization column",
                         name, *quantization ? " in " : "", quantization, c->entries[row].line);
    m->n_reruns += is_rerun;
    if (row == NO_ROW || is_rerun) {
        row = add_row(c, name, last);
        if (m->corrects && first != NO_ROW)
            part_inherit(c, row, first);
    }
    catalog_entry *entry = &c->entries[m->rows[given] = row];
    entry->table_name = table_name(m->t);
    entry->line = table_line(m->t, given);
    for (catalog_column column = COLUMN_FAMILY; column < COLUMN_DATE; column++)
        if (*cell(m, given, column))
            entry->texts[column] = cell(m, given, column);
    return true;
}

static bool place_rows(merger *m, errbuf *err) {
    for (size_t row = 0; row < table_n_rows(m->t); row++)
        if (!place_row(m, row, err))
            return table_blame(m->t, row, m->layout.columns[COLUMN_NAME], err);
    if (m->n_reruns > 0)
        log_message(LOG_NOTE, "%s: %zu rows are further runs of a model, and each counts", table_name(m->t),
                    m->n_reruns);
    if (m->n_nameless > 0)
        log_message(LOG_WARNING, "%s: passing over %zu runs that name no model", table_name(m->t), m->n_nameless);
    return true;
}

/* Takes over values, which are NULL after a failure. With erases, a cell such as N/A forgets the earlier value. */
static bool take_values(const merger *m, int column, double *values, bool erases, field *f) {
    erases &= m->corrects; /* The first table has nothing to erase, so its cells need not be read again. */
    for (size_t row = 0, n_rows = table_n_rows(m->t); values && row < n_rows; row++)
        if (m->rows[row] != NO_ROW && (!isnan(values[row]) || (erases && *table_text(m->t, row, column)))) {
            f->values[m->rows[row]] = values[row];
            f->qualities[m->rows[row]] = SOURCE_UNKNOWN;
        }
    bool ok = values;
    g_free(values);
    return ok;
}

static double *read_field(const merger *m, catalog_column which, errbuf *err) {
    int column = m->layout.columns[which];
    if (which == COLUMN_DATE)
        return date_column(m->t, column, err);
    number_kind kind = which == COLUMN_PARAMETERS ? NUMBER_BILLIONS : NUMBER_GIGABYTES;
    bool may_be_zero = which == COLUMN_CACHE_PER_TOKEN || which == COLUMN_FIXED_CACHE;
    g_autofree double *values = (may_be_zero ? number_column : number_amounts)(m->t, column, kind, err);
    double most = which == COLUMN_CACHE_PER_TOKEN ? 0.1 : 1e6;
    for (size_t row = 0, n_rows = table_n_rows(m->t); values && row < n_rows; row++)
        if ((values[row] < 1e-9 && values[row] != 0) || values[row] > most) {
            error_set(err, "%s is not a possible number of %s; a header may name another unit",
                      table_text(m->t, row, column), kind == NUMBER_GIGABYTES ? "gigabytes" : "billions");
            table_blame(m->t, row, column, err);
            return NULL;
        }
    return g_steal_pointer(&values);
}

static bool says_ideal(const char *quantization) {
    for (const char *at = quantization; (at = strpbrk(at, "iI")); at++)
        if (!g_ascii_strncasecmp(at, "ideal", strlen("ideal")))
            return true;
    return false;
}

static bool take_fields(const merger *m, errbuf *err) {
    for (catalog_column which = 0; which < N_COLUMNS; which++) {
        int column = m->layout.columns[which];
        if (column == TABLE_NO_COLUMN)
            continue;
        if (!m->c->headers[which])
            m->c->headers[which] = table_header(m->t, column);
        if (which >= COLUMN_DATE &&
            !take_values(m, column, read_field(m, which, err), true, catalog_field(m->c, which)))
            return false;
    }
    for (size_t row = 0; row < table_n_rows(m->t); row++)
        if (m->rows[row] != NO_ROW && says_ideal(cell(m, row, COLUMN_QUANTIZATION)) && *cell(m, row, COLUMN_SIZE))
            m->c->sizes_gb.qualities[m->rows[row]] = SOURCE_IDEAL;
    return true;
}

static bool take_scores(const merger *m, int b, score_column from, bool erases, errbuf *err) {
    if (from.column == TABLE_NO_COLUMN)
        return true;
    m->c->benchmarks[b].is_present = true;
    return take_values(m, from.column, scores_read(m->c, m->t, &m->layout, b, from, err), erases,
                       &m->c->benchmarks[b].scores);
}

bool parts_require(const catalog *c, const char *header, errbuf *err) {
    int column;
    for (size_t i = c->parts->len; i-- > 0;) /* The first table's message is the one that stays. */
        if (table_require(((catalog_part *)c->parts->pdata[i])->table, header, &column, err))
            return true;
    return false;
}

int part_quantized_column(const table *t, const benchmark *b) {
    g_autofree char *header = g_strconcat("Quantized ", b->name, NULL);
    return columns_find_scores(t, header);
}

bool part_merge(catalog *c, catalog_part *part, const catalog_options *options, errbuf *err) {
    const table *t = part->table;
    merger m = {.c = c, .t = t, .rows = part->rows = g_new(size_t, table_n_rows(t)), .corrects = c->n_rows > 0};
    if (!columns_find(c, t, options->columns, &m.layout, err))
        return false;
    if (table_n_rows(t) == 0)
        return m.corrects || error_set(err, "%s: no rows follow the header", table_name(t));
    if (!place_rows(&m, err) || !take_fields(&m, err))
        return false;
    for (int b = 0; b < c->n_benchmarks; b++)
        if (!take_scores(&m, b, m.layout.scores[b], true, err) ||
            (options->has_quantized_scores &&
             !take_scores(&m, b, (score_column){part_quantized_column(t, &c->benchmarks[b]), false}, false, err)))
            return false;
    return true;
}
