/* A published leaderboard: a row for each model, and a column of compression rates for each dataset. */
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "rows/read.h"
#include "table/number.h"

enum { MAX_RATES = 1000 * 1000 };

#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const table *t;
    int model, parameters, size, average, rank;
    GArray *datasets; /* Column numbers. */
    GPtrArray *rates; /* For each of them, a value for each row. */
    double *billions, *sizes_gb, *averages;
} wide_table;

static void wide_table_clear(wide_table *w) {
    g_array_unref(w->datasets);
    g_ptr_array_unref(w->rates);
    g_free(w->billions);
    g_free(w->sizes_gb);
    g_free(w->averages);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wide_table, wide_table_clear)

static int find_any(const table *t, const char *const *headers) {
    int column = TABLE_NO_COLUMN;
    for (; *headers && column == TABLE_NO_COLUMN; headers++)
        column = table_find(t, *headers);
    return column;
}

/* A dataset may be called paramedics. */
static number_kind kind_of(const char *header) {
    g_autofree char *key = table_key(header);
    if (g_strv_contains(ANY_OF("gb", "gib", "mb", "mib", "bytes"), key))
        return NUMBER_GIGABYTES;
    return g_regex_match_simple("param(?!s|eter|count)[a-z]{2}|size(able|d)", key, 0, 0) ? NUMBER_PLAIN
                                                                                         : number_header_kind(header);
}

static int find_kind(const table *t, number_kind kind) {
    for (int column = 0; column < table_n_columns(t); column++)
        if (kind_of(table_header(t, column)) == kind)
            return column;
    return TABLE_NO_COLUMN;
}

/* A spreadsheet's last row, which is no model. */
static bool is_summary(const wide_table *w, size_t i) {
    g_autofree char *key = table_key(table_text(w->t, i, w->model));
    return g_strv_contains(ANY_OF("total", "sum", "average", "avg", "mean", "median"), key);
}

static bool holds_a_number(const table *t, int column) {
    for (size_t i = 0; i < table_n_rows(t); i++) {
        g_autofree char *text = g_strdelimit(g_strdup(table_text(t, i, column)), ",", '.');
        double value;
        errbuf ignored;
        if (!number_is_blank(text) && number_parse(text, NUMBER_PLAIN, &value, &ignored))
            return true;
    }
    return false;
}

static bool names_another_measure(const char *header) {
    return g_regex_match_simple("(^|[^a-z])(bpc|bpb|bpw|bits|ppl|perplexity|kld?|mmlu|accuracy|[kmgt]i?b|bytes|v?ram|"
                                "memory|tokens|seconds)([^a-z]|$)|^(steps?|epochs?|layers|context)$",
                                header, G_REGEX_CASELESS, 0);
}

static bool read_dataset(wide_table *w, int column, errbuf *err) {
    const table *t = w->t;
    if (names_another_measure(table_header(t, column)))
        return error_set(err, "%s: column \"%s\" is not a compression rate, by its name; delete or rename it",
                         table_name(t), table_header(t, column));
    if ((w->rates->len + 1) * table_n_rows(t) > MAX_RATES)
        return error_set(err, "%s: a table may have at most %d rates", table_name(t), MAX_RATES);
    double *rates = table_check_unique(t, column, err) ? number_column(t, column, NUMBER_PLAIN, err) : NULL;
    if (!rates)
        return false;
    g_array_append_val(w->datasets, column);
    g_ptr_array_add(w->rates, rates);
    for (size_t i = 0; i < table_n_rows(t); i++)
        if ((rates[i] <= 0 || rates[i] > 100) && !is_summary(w, i)) {
            error_set(err, "%g is not a compression rate in percent", rates[i]);
            return table_blame(t, i, column, err);
        }
    return true;
}

static bool read_datasets(wide_table *w, errbuf *err) {
    for (int column = 0; column < table_n_columns(w->t); column++) {
        const char *header = table_header(w->t, column);
        if (column == w->model || column == w->parameters || column == w->size || column == w->average ||
            column == w->rank || !*header || g_str_has_prefix(header, "Unnamed: "))
            continue;
        if (kind_of(header) != NUMBER_PLAIN)
            log_message(LOG_NOTE, "%s: column \"%s\" is another size, and is left out", table_name(w->t), header);
        else if (!holds_a_number(w->t, column))
            log_message(LOG_DETAIL, "%s: column \"%s\" holds no numbers, and is left out", table_name(w->t), header);
        else if (!read_dataset(w, column, err))
            return false;
    }
    return w->rates->len || error_set(err, "%s: no column of compression rates", table_name(w->t));
}

/* The average is made anew. The published one shows whether a column of something else was taken for a dataset. */
static bool check_average(const wide_table *w, size_t i, errbuf *err) {
    const double rounding = 0.1001; /* Of rates and average to one decimal. */
    double sum = 0;
    for (guint d = 0; d < w->rates->len; d++)
        sum += ((double *)w->rates->pdata[d])[i];
    if (!(fabs(sum / w->rates->len - w->averages[i]) > rounding))
        return true;
    error_set(
        err,
        "%g is not the mean of the %u other columns of numbers, %g; delete this column, or those that are no datasets",
        w->averages[i], w->rates->len, sum / w->rates->len);
    return table_blame(w->t, i, w->average, err);
}

static bool add_model(const wide_table *w, size_t i, const char *protocol, GPtrArray *rows, errbuf *err) {
    const char *model = table_text(w->t, i, w->model);
    for (guint d = 0; d < w->rates->len; d++) {
        double rate = ((double *)w->rates->pdata[d])[i];
        if (isnan(rate))
            continue;
        if (!*model) {
            error_set(err, "the model has no name");
            return table_blame(w->t, i, w->model, err);
        }
        row *r = rows_add(rows);
        r->model = row_intern(model);
        r->dataset = row_intern(table_header(w->t, g_array_index(w->datasets, int, d)));
        r->protocol = row_intern(protocol);
        r->compression_rate = rate;
        r->bits_per_byte = rate * 8 / 100;
        r->parameters = round(w->billions[i] * 1e9);
        r->size_gb = w->sizes_gb[i];
    }
    return true;
}

bool read_wide_table(const table *t, GPtrArray *rows, errbuf *err) {
    g_auto(wide_table) w = {
        .t = t,
        .model = find_any(t, ANY_OF("model", "model name", "name")),
        .parameters = find_kind(t, NUMBER_BILLIONS),
        .size = find_kind(t, NUMBER_GIGABYTES),
        .average = find_any(t, ANY_OF("average", "avg", "mean")),
        .rank = find_any(t, ANY_OF("rank", "#", "no", "index")),
        .datasets = g_array_new(FALSE, FALSE, sizeof(int)),
        .rates = g_ptr_array_new_with_free_func(g_free),
    };
    if ((w.model == TABLE_NO_COLUMN && !table_require(t, "model", &w.model, err)) || !read_datasets(&w, err) ||
        !(w.billions = number_amounts(t, w.parameters, NUMBER_BILLIONS, err)) ||
        !(w.sizes_gb = number_amounts(t, w.size, NUMBER_GIGABYTES, err)) ||
        !(w.averages = number_column(t, w.average, NUMBER_PLAIN, err)))
        return false;
    g_autofree char *file = g_path_get_basename(table_name(t));
    g_autofree char *protocol = g_strconcat(ROW_PUBLISHED, file, NULL);
    for (size_t i = 0; i < table_n_rows(t); i++)
        if (!is_summary(&w, i) && !(check_average(&w, i, err) && add_model(&w, i, protocol, rows, err)))
            return false;
    return true;
}
