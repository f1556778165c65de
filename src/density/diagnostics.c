#include "density/diagnostics.h"

#include <math.h>
#include <string.h>

#include "density/groups.h"

#define UNCERTAINTY_HEADERS "slope_low", "slope_high", "loo_rmse", "flags"
#define DETAIL_HEADERS "slope_se", "intercept_se", "intercept_low", "intercept_high", "residual_sd"

static diagnosis diagnose(const catalog *c, int b, const group *g, conversion v) {
    diagnosis d = {.group = g->name, .benchmark = b, .conversion = v};
    for (size_t i = 0; b != MMLU && conversion_exists(&v) && i < g->rows->len; i++) {
        double score = c->benchmarks[b].scores.values[g_array_index(g->rows, size_t, i)];
        if (isnan(score))
            continue;
        d.n_extrapolated += conversion_extrapolates(&v, score);
        d.n_out_of_range += isnan(conversion_apply(&v, score).value);
    }
    return d;
}

static int find_versioned(const catalog *c, const char *header) {
    for (int b = MMLU + 1; header && b < c->n_benchmarks; b++) {
        g_autofree char *own = g_strconcat(c->benchmarks[b].name, " Version", NULL);
        g_autofree char *own_key = table_key(own), *key = table_key(header);
        if (!strcmp(own_key, key))
            return b;
    }
    return NO_BENCHMARK;
}

static bool has_scores(const benchmark *b, const GArray *rows) {
    for (size_t i = 0; i < rows->len; i++)
        if (!isnan(b->scores.values[g_array_index(rows, size_t, i)]))
            return true;
    return false;
}

/* One benchmark's version says nothing about the others, so the bridge comes from the whole table. */
static void fit_versions(const catalog *c, int b, const GArray *rows, const GPtrArray *groups, bool is_weighted,
                         GArray *diagnoses) {
    conversion bridge = conversion_fit(c, MMLU_PRO, rows, NULL, is_weighted);
    for (size_t i = 0; i < groups->len; i++) {
        const group *g = groups->pdata[i];
        diagnosis d = diagnose(c, b, g, conversion_fit(c, b, g->rows, &bridge, is_weighted));
        if (*g->name || groups->len == 1 || has_scores(&c->benchmarks[b], g->rows))
            g_array_append_val(diagnoses, d);
    }
}

GArray *diagnostics_fit(const catalog *c, const GArray *rows, const char *by, bool is_weighted, errbuf *err) {
    g_autofree const char **texts = by ? catalog_texts(c, by, err) : NULL;
    if (by && !texts)
        return NULL;
    GArray *diagnoses = g_array_new(FALSE, FALSE, sizeof(diagnosis));
    g_autoptr(GPtrArray) groups = groups_split(texts, rows);
    int versioned = find_versioned(c, by);
    if (versioned != NO_BENCHMARK) {
        fit_versions(c, versioned, rows, groups, is_weighted, diagnoses);
        return diagnoses;
    }
    for (size_t i = 0; i < groups->len; i++) {
        const group *g = groups->pdata[i];
        conversion conversions[MAX_BENCHMARKS];
        conversion_fit_all(c, g->rows, is_weighted, conversions);
        for (int b = 0; b < c->n_benchmarks; b++) {
            diagnosis d = diagnose(c, b, g, conversions[b]);
            g_array_append_val(diagnoses, d);
        }
    }
    return diagnoses;
}

static bool shows_details(const sheet_target *to) {
    return to->fields || to->format == SHEET_CSV || to->format == SHEET_JSONL;
}

/* The columns are the main ones, then the details if the format shows them, then the group if there is one. */
static sheet *open_rows(sheet_target *to, const char *const *basics, const char *const *details, bool has_group) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)basics);
    if (details && shows_details(to))
        g_strv_builder_addv(builder, (const char **)details);
    if (has_group)
        g_strv_builder_add(builder, "group");
    g_auto(GStrv) headers = g_strv_builder_end(builder);
    return sheet_open_on(to, (const char *const *)headers);
}

void diagnostics_print_lines(const catalog *c, const GArray *diagnoses, sheet_target *to) {
    const diagnosis *first = (diagnosis *)diagnoses->data;
    g_autoptr(sheet) rows = open_rows(to, conversion_headers, NULL, first->group);
    for (const diagnosis *d = first; d < first + diagnoses->len; d++) {
        sheet_add_text(rows, c->benchmarks[d->benchmark].name);
        sheet_add_rounded(rows, d->conversion.to_mmlu.slope, CONVERSION_DECIMALS);
        sheet_add_rounded(rows, d->conversion.to_mmlu.intercept, CONVERSION_DECIMALS);
        if (d->group)
            sheet_add_text(rows, d->group);
    }
}

static void add_uncertainty(sheet *rows, const line *l, const fit *f, const char *flags) {
    sheet_add_number(rows, line_slope(l).low, 4);
    sheet_add_number(rows, line_slope(l).high, 4);
    sheet_add_number(rows, f->loo_rmse, 3);
    sheet_add_text(rows, flags);
}

static void add_details(sheet *rows, const line *l, const fit *f) {
    const double details[] = {sqrt(l->slope_variance),
                              sqrt(l->intercept_variance),
                              line_intercept(l).low,
                              line_intercept(l).high,
                              sqrt(l->residual_variance),
                              f->x_min,
                              f->x_max};
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++)
        sheet_add_number(rows, details[i], 0);
}

static void add_diagnosis(sheet *rows, const catalog *c, const diagnosis *d, const sheet_target *to) {
    const conversion *v = &d->conversion;
    g_autofree char *path = conversion_path(c, d->benchmark, v);
    bool is_weak = conversion_exists(v) && conversion_is_weak(v);
    g_autofree char *flags = g_strconcat(is_weak ? "weak " : "", d->n_extrapolated ? "extrapolates" : "", NULL);
    sheet_add_text(rows, c->benchmarks[d->benchmark].name);
    sheet_add_text(rows, path);
    sheet_add_integer(rows, (int64_t)v->fit.n);
    sheet_add_number(rows, v->fit.r_squared, 3);
    sheet_add_number(rows, v->to_mmlu.slope, 4);
    sheet_add_number(rows, v->to_mmlu.intercept, 3);
    add_uncertainty(rows, &v->to_mmlu, &v->fit, g_strchomp(flags));
    if (shows_details(to)) {
        add_details(rows, &v->to_mmlu, &v->fit);
        sheet_add_integer(rows, (int64_t)d->n_extrapolated);
        sheet_add_integer(rows, (int64_t)d->n_out_of_range);
    }
    if (d->group)
        sheet_add_text(rows, d->group);
}

void diagnostics_print(const catalog *c, const GArray *diagnoses, sheet_target *to) {
    static const char *const basics[] = {"Benchmark name", "fit path",          "n", "r_squared", "slope",
                                         "intercept",      UNCERTAINTY_HEADERS, NULL};
    static const char *const details[] = {DETAIL_HEADERS,   "score_min",      "score_max",
                                          "n_extrapolated", "n_out_of_range", NULL};
    const diagnosis *first = (diagnosis *)diagnoses->data;
    g_autoptr(sheet) rows = open_rows(to, basics, details, first->group);
    for (const diagnosis *d = first; d < first + diagnoses->len; d++)
        add_diagnosis(rows, c, d, to);
}

GArray *diagnostics_fit_columns(const double *x, const double *y, const char *const *by, const GArray *rows) {
    GArray *fits = g_array_new(FALSE, FALSE, sizeof(group_fit));
    g_autoptr(GPtrArray) groups = groups_split(by, rows);
    for (size_t i = 0; i < groups->len; i++) {
        const group *g = groups->pdata[i];
        fit_points points = {0};
        for (const size_t *row = (size_t *)g->rows->data, *end = row + g->rows->len; row < end; row++)
            fit_points_add(&points, x[*row], y[*row], 1);
        group_fit fitted = {g->name, fit_points_fit(&points)};
        g_array_append_val(fits, fitted);
    }
    return fits;
}

void diagnostics_print_fits(const char *x_name, const char *y_name, const group_fit *fits, size_t n_fits,
                            sheet_target *to) {
    static const char *const basics[] = {"x", "y", "n", "slope", "intercept", "r", "r_squared", UNCERTAINTY_HEADERS,
                                         NULL};
    static const char *const details[] = {DETAIL_HEADERS, "x_min", "x_max", "p_value", NULL};
    g_autoptr(sheet) rows = open_rows(to, basics, details, fits->group);
    for (const group_fit *g = fits; g < fits + n_fits; g++) {
        const fit *f = &g->fit;
        sheet_add_text(rows, x_name);
        sheet_add_text(rows, y_name);
        sheet_add_integer(rows, (int64_t)f->n);
        sheet_add_number(rows, f->line.slope, 4);
        sheet_add_number(rows, f->line.intercept, 3);
        sheet_add_number(rows, f->r, 3);
        sheet_add_number(rows, f->r_squared, 3);
        add_uncertainty(rows, &f->line, f, f->fault ? f->fault : fit_is_weak(f) ? "weak" : "");
        if (shows_details(to)) {
            add_details(rows, &f->line, f);
            sheet_add_number(rows, f->p_value, 0);
        }
        if (g->group)
            sheet_add_text(rows, g->group);
    }
}
