#include "density/conversion.h"

#include <math.h>

#include "base/log.h"
#include "density/filter.h"
#include "table/number.h"

const char *const conversion_headers[] = {"Benchmark name", "slope", "intercept", NULL};

/* A row weighs as the worse source of its two scores. */
static double source_weight(source_quality a, source_quality b) {
    static const double weights[] = {
        [SOURCE_PRIMARY] = 1, [SOURCE_SECONDARY] = 0.5, [SOURCE_UNKNOWN] = 0.5, [SOURCE_ESTIMATED] = 0.25};
    return MIN(weights[a], weights[b]);
}

static fit fit_scores(const catalog *c, int b, int target, const GArray *rows, bool is_weighted) {
    const field *x = &c->benchmarks[b].scores, *y = &c->benchmarks[target].scores;
    fit_points points = {0};
    for (size_t i = 0; i < rows->len; i++) {
        size_t row = g_array_index(rows, size_t, i);
        if (!isunordered(x->values[row], y->values[row]) && !catalog_repeats_scores(c, row, (int[]){b, target}, 2))
            fit_points_add(&points, x->values[row], y->values[row],
                           is_weighted ? source_weight(x->qualities[row], y->qualities[row]) : 1);
    }
    return fit_points_fit(&points);
}

static conversion fit_directly(const catalog *c, int b, const GArray *rows, bool is_weighted) {
    fit f = fit_scores(c, b, MMLU, rows, is_weighted);
    return (conversion){.to_mmlu = f.line, .target = MMLU, .fit = f};
}

conversion conversion_fit(const catalog *c, int b, const GArray *rows, const conversion *bridge, bool is_weighted) {
    if (b == MMLU)
        return (conversion){
            .to_mmlu = line_exact(1, 0), .target = MMLU, .fit = {NULL, line_exact(1, 0), 0, 1, 1, NAN, NAN, NAN, NAN}};
    if (b == MMLU_PRO || b == MMLU_REDUX || !conversion_exists(bridge))
        return fit_directly(c, b, rows, is_weighted);
    fit f = fit_scores(c, b, MMLU_PRO, rows, is_weighted);
    conversion composed = {line_compose(&f.line, &bridge->to_mmlu), MMLU_PRO, f, bridge->fit};
    if (b < N_STANDARD_BENCHMARKS && f.n >= 2)
        return composed;
    conversion direct = fit_directly(c, b, rows, is_weighted);
    return direct.fit.n >= f.n || f.n < 2 ? direct : composed;
}

void conversion_fit_all(const catalog *c, const GArray *rows, bool is_weighted, conversion *conversions) {
    for (int b = 0; b < c->n_benchmarks; b++)
        conversions[b] = conversion_fit(c, b, rows, &conversions[MMLU_PRO], is_weighted);
}

static double rounded(double value) {
    double scale = pow(10, CONVERSION_DECIMALS);
    return round(value * scale) / scale;
}

/* The table's fit gives intervals to a line from a file only if it is the same line. */
static void adopt_line(conversion *v, double slope, double intercept) {
    bool is_same = fabs(slope - v->to_mmlu.slope) < 2e-8 && fabs(intercept - v->to_mmlu.intercept) < 2e-8;
    if (!is_same)
        v->to_mmlu = line_exact(isnan(intercept) ? NAN : slope, intercept);
}

static bool read_lines(const catalog *c, const table *t, conversion *conversions, errbuf *err) {
    int columns[3];
    for (int i = 0; i < 3; i++)
        if (!table_require(t, conversion_headers[i], &columns[i], err))
            return false;
    g_autofree double *slopes = number_column(t, columns[1], NUMBER_PLAIN, err);
    g_autofree double *intercepts = slopes ? number_column(t, columns[2], NUMBER_PLAIN, err) : NULL;
    bool is_read[MAX_BENCHMARKS] = {0};
    for (size_t row = 0; intercepts && row < table_n_rows(t); row++) {
        int b = catalog_find_benchmark(c, table_text(t, row, columns[0]), err);
        if (b == NO_BENCHMARK) {
            log_message(LOG_WARNING, "%s:%zu: ignoring an %s", table_name(t), table_line(t, row), err->message);
            continue;
        }
        if (is_read[b] || (b == MMLU && (slopes[row] != 1 || intercepts[row] != 0))) {
            error_set(err, is_read[b] ? "%s has a second line" : "%s must have slope 1 and intercept 0",
                      c->benchmarks[b].name);
            return table_blame(t, row, columns[0], err);
        }
        adopt_line(&conversions[b], slopes[row], intercepts[row]);
        is_read[b] = true;
    }
    for (int b = MMLU + 1; b < c->n_benchmarks; b++)
        if (!is_read[b])
            adopt_line(&conversions[b], NAN, NAN);
    return intercepts;
}

bool conversion_load_all(const catalog *c, const char *path, conversion *conversions, errbuf *err) {
    g_autoptr(GArray) rows = filter_all_rows(c->n_rows);
    conversion_fit_all(c, rows, false, conversions);
    for (int b = 0; b < c->n_benchmarks; b++) {
        conversions[b].to_mmlu.slope = rounded(conversions[b].to_mmlu.slope);
        conversions[b].to_mmlu.intercept = rounded(conversions[b].to_mmlu.intercept);
    }
    g_autoptr(table) t = path ? table_read(path, err) : NULL;
    return !path || (t && read_lines(c, t, conversions, err));
}

bool conversion_exists(const conversion *v) {
    return !isnan(v->to_mmlu.slope);
}

estimate conversion_apply(const conversion *v, double score) {
    estimate mmlu = line_predict(&v->to_mmlu, score);
    if (!(mmlu.value > 0 && mmlu.value < 100))
        return (estimate){NAN, NAN, NAN};
    return (estimate){mmlu.value, CLAMP(mmlu.low, 0, 100), CLAMP(mmlu.high, 0, 100)};
}

bool conversion_is_weak(const conversion *v) {
    return v->fit.n > 0 && (fit_is_weak(&v->fit) || (v->target != MMLU && fit_is_weak(&v->onward_fit)));
}

bool conversion_extrapolates(const conversion *v, double score) {
    if (isnan(score) || isnan(v->fit.x_min))
        return false;
    return !fit_covers(&v->fit, score) ||
           (v->target != MMLU && !fit_covers(&v->onward_fit, v->fit.line.intercept + v->fit.line.slope * score));
}

char *conversion_path(const catalog *c, int b, const conversion *v) {
    const char *name = c->benchmarks[b].name, *target = c->benchmarks[v->target].name;
    if (b == MMLU)
        return g_strdup("identity");
    if (!c->benchmarks[b].is_present)
        return g_strdup_printf("not fitted: no %s column", name);
    if (v->fit.fault)
        return g_strdup_printf("not fitted: %s->%s: %s", name, target, v->fit.fault);
    if (v->target == MMLU)
        return g_strdup_printf("%s->MMLU direct", name);
    return g_strdup_printf("%s->%s composed with %s->MMLU", name, target, target);
}

void conversion_report_fit(const char *subject, const fit *f) {
    if (f->fault)
        log_message(LOG_WARNING, "%s: not fitted: %s", subject, f->fault);
    else if (fit_is_weak(f))
        log_message(LOG_WARNING, "%s: a weak fit (n = %zu, R² = %.3f)", subject, f->n, f->r_squared);
}
