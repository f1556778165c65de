#include "density/filter.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "density/groups.h"
#include "table/date.h"

static bool is_among(const char *text, char *const *choices) {
    for (char *const *choice = choices; choice && *choice; choice++)
        if (!g_ascii_strcasecmp(text, *choice))
            return true;
    return !choices;
}

static bool check_values(const catalog *c, const char *header, const char *const *texts, char *const *values,
                         errbuf *err) {
    g_autoptr(GArray) rows = filter_all_rows(c->n_rows);
    g_autoptr(GPtrArray) groups = groups_split(texts, rows);
    g_autofree const char **names = g_new0(const char *, groups->len + 1);
    for (size_t i = 0, n = 0; i < groups->len; i++)
        if (*((group *)groups->pdata[i])->name)
            names[n++] = ((group *)groups->pdata[i])->name;
    for (; *values; values++)
        if (!is_among(*values, (char **)names)) {
            g_autofree char *suggestion = text_suggest(*values, names);
            return error_usage(err, "no model has the %s \"%s\"; %s", header, *values, suggestion);
        }
    return true;
}

static bool check_choices(const catalog *c, catalog_column column, char *const *values, errbuf *err) {
    if (!values || !catalog_require(c, column, err))
        return !values;
    g_autofree const char **texts = g_new(const char *, c->n_rows);
    for (size_t row = 0; row < c->n_rows; row++)
        texts[row] = catalog_text(c, row, column);
    return check_values(c, c->headers[column], texts, values, err);
}

static bool check_limits(const catalog *c, catalog_column column, limits l, errbuf *err) {
    return isnan(fmin(l.low, l.high)) || catalog_require(c, column, err);
}

/* NULL if the benchmark has no column of versions. Release with g_free(). */
static const char **read_versions(const catalog *c, int b) {
    g_autofree char *header = g_strconcat(c->benchmarks[b].name, " Version", NULL);
    return catalog_texts(c, header, &(errbuf){0});
}

/* Adds an option's version to those wanted of the benchmark that it names, or of the one that has versions. */
static bool want_version(const catalog *c, const char *option, GPtrArray **wanted, errbuf *err) {
    const char *equals = strchr(option, '='), *version = equals ? equals + 1 : option;
    g_autofree char *name = g_strndup(option, equals ? (size_t)(equals - option) : 0);
    int named = equals ? catalog_find_benchmark(c, name, err) : NO_BENCHMARK, chosen = NO_BENCHMARK;
    if (equals && named == NO_BENCHMARK)
        return false;
    for (int b = 0; b < c->n_benchmarks; b++) {
        g_autofree const char **versions = !equals || b == named ? read_versions(c, b) : NULL;
        if (versions && chosen != NO_BENCHMARK)
            return error_usage(err, "--benchmark-version: several benchmarks have versions; write BENCHMARK=%s",
                               version);
        chosen = versions ? b : chosen;
    }
    if (chosen == NO_BENCHMARK)
        return error_set(err, "%s: --benchmark-version needs a column such as \"%s Version\"", c->name,
                         equals ? name : "LiveCodeBench");
    if (!wanted[chosen])
        wanted[chosen] = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_add(wanted[chosen], (char *)version);
    return true;
}

static bool keep_versions(catalog *c, int b, char *const *wanted, errbuf *err) {
    g_autofree const char **versions = read_versions(c, b);
    g_autofree char *header = g_strconcat(c->benchmarks[b].name, " Version", NULL);
    for (size_t row = 0; row < c->n_rows; row++)
        if (!is_among(versions[row], wanted))
            c->benchmarks[b].scores.values[row] = NAN;
    return check_values(c, header, versions, wanted, err);
}

bool filter_prepare(const filter *f, catalog *c, errbuf *err) {
    bool ok = check_choices(c, COLUMN_TYPE, f->types, err) && check_choices(c, COLUMN_FAMILY, f->families, err) &&
              check_limits(c, COLUMN_DATE, f->days, err) && check_limits(c, COLUMN_SIZE, f->size_gb, err) &&
              check_limits(c, COLUMN_PARAMETERS, f->parameters_b, err);
    GPtrArray *wanted[MAX_BENCHMARKS] = {0};
    for (char **option = f->versions; ok && option && *option; option++)
        ok = want_version(c, *option, wanted, err);
    for (int b = 0; b < c->n_benchmarks; b++) {
        ok = ok && (!wanted[b] || keep_versions(c, b, (char **)wanted[b]->pdata, err));
        g_clear_pointer(&wanted[b], g_ptr_array_unref);
    }
    return ok;
}

static bool is_within(double value, limits l) {
    return (isnan(l.low) || value >= l.low) && (isnan(l.high) || value <= l.high);
}

static bool keeps_model(const filter *f, const catalog *c, size_t row) {
    if (row == NO_ROW)
        return !f->types && !f->families && is_within(NAN, f->days);
    return (!f->types || is_among(catalog_text(c, row, COLUMN_TYPE), f->types)) &&
           (!f->families || is_among(catalog_text(c, row, COLUMN_FAMILY), f->families)) &&
           is_within(c->days.values[row], f->days);
}

static bool keeps_amounts(const filter *f, double size_gb, double memory_gb, double parameters_b) {
    return is_within(size_gb, f->size_gb) && !(memory_gb > f->size_gb.high) && is_within(parameters_b, f->parameters_b);
}

static double cache_gb(const filter *f, double gb_per_token, double fixed_gb) {
    return f->context_tokens > 0 ? f->context_tokens * gb_per_token + (isnan(fixed_gb) ? 0 : fixed_gb) : 0;
}

static double row_cache_gb(const filter *f, const catalog *c, size_t row) {
    return row == NO_ROW ? cache_gb(f, NAN, NAN)
                         : cache_gb(f, c->cache_gb_per_token.values[row], c->fixed_cache_gb.values[row]);
}

double filter_memory_gb(const filter *f, const catalog *c, size_t row) {
    return c->sizes_gb.values[row] + row_cache_gb(f, c, row);
}

GArray *filter_all_rows(size_t n_rows) {
    GArray *rows = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(size_t)), n_rows);
    for (size_t row = 0; row < n_rows; row++)
        g_array_index(rows, size_t, row) = row;
    return rows;
}

GArray *filter_rows(const filter *f, const catalog *c) {
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(size_t), c->n_rows);
    for (size_t row = 0; row < c->n_rows; row++)
        if (keeps_model(f, c, row) &&
            keeps_amounts(f, c->sizes_gb.values[row], filter_memory_gb(f, c, row), c->parameters_b.values[row]))
            g_array_append_val(rows, row);
    return rows;
}

GPtrArray *filter_files(const filter *f, const catalog *c, measured *m) {
    GPtrArray *files = g_ptr_array_new();
    for (size_t i = 0; m && i < m->files->len; i++) {
        measured_file *file = m->files->pdata[i];
        double own_gb = cache_gb(f, file->cache_gb_per_token, file->fixed_cache_gb);
        file->memory_gb = file->size_gb + (isnan(own_gb) ? row_cache_gb(f, c, file->row) : own_gb);
        if (keeps_model(f, c, file->row) && keeps_amounts(f, file->size_gb, file->memory_gb, file->parameters_b))
            g_ptr_array_add(files, file);
    }
    return files;
}

static void describe_choices(GString *text, const char *what, char **choices) {
    g_autofree char *list = choices ? g_strjoinv(" or ", choices) : NULL;
    if (list)
        g_string_append_printf(text, "; %s %s", what, list);
}

static void describe_limits(GString *text, limits l, const char *unit) {
    if (!isnan(l.low))
        g_string_append_printf(text, "; at least %g %s", l.low, unit);
    if (!isnan(l.high))
        g_string_append_printf(text, "; at most %g %s", l.high, unit);
}

char *filter_describe(const filter *f) {
    GString *text = g_string_new(NULL);
    char day[DATE_TEXT_SIZE];
    describe_choices(text, "type", f->types);
    describe_choices(text, "family", f->families);
    describe_choices(text, "benchmark version", f->versions);
    if (date_text(day, f->days.low))
        g_string_append_printf(text, "; released since %s", day);
    if (date_text(day, f->days.high))
        g_string_append_printf(text, "; released until %s", day);
    describe_limits(text, f->size_gb, "GB");
    if (f->context_tokens > 0 && !isnan(f->size_gb.high))
        g_string_append_printf(text, " with a context of %.0f tokens", f->context_tokens);
    describe_limits(text, f->parameters_b, "billion parameters");
    return g_string_free(g_string_erase(text, 0, MIN(text->len, 2)), FALSE);
}

bool filter_refuse(const filter *f, errbuf *err) {
    g_autofree char *wanted = filter_describe(f);
    return error_set(err, "no model passes the filter: %s", wanted);
}
