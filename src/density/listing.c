/* The numbers behind each view, as rows. */
#include <math.h>

#include "base/log.h"
#include "density/names.h"
#include "density/study.h"
#include "table/date.h"

#define SCORE_HEADERS "model", "benchmark", "release_date", "score", "size_gb", "density", "mmlu_equivalent"
#define FLAG_HEADERS "record", "frontier", "near_chance", "estimated", "quantization", "size_doubt", "measured"

static void add_score(sheet *rows, const study *s, const standing *m, int b) {
    char day[DATE_TEXT_SIZE];
    double score = study_counted(s, b, study_score(s, m, b));
    sheet_add_text(rows, catalog_text(s->catalog, m->row, COLUMN_NAME));
    sheet_add_text(rows, s->catalog->benchmarks[b].name);
    sheet_add_text(rows, date_text(day, m->day));
    sheet_add_number(rows, score, 2);
    sheet_add_number(rows, m->size_gb, 3);
    sheet_add_number(rows, score == 0 ? 0 / m->size_gb : study_density(s, m, b), 4);
    sheet_add_number(rows, m->equivalent.value, 2);
}

static void add_flags(sheet *rows, const study *s, const standing *m, int b) {
    sheet_add_flag(rows, m->is_record && b == m->basis);
    sheet_add_flag(rows, m->is_frontier && b == m->basis);
    sheet_add_flag(rows, density_is_near_chance(&s->catalog->benchmarks[b], study_score(s, m, b)));
    sheet_add_flag(rows, study_is_estimated(s, m, b));
    sheet_add_text(rows, catalog_text(s->catalog, m->row, COLUMN_QUANTIZATION));
    sheet_add_text(rows, study_size_doubt(s, m));
    sheet_add_flag(rows, m->file);
}

static void list_densities(const study *s, sheet_target *to) {
    g_autoptr(sheet) rows = sheet_open_on(to, (const char *[]){SCORE_HEADERS, FLAG_HEADERS, NULL});
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        for (int b = 0; b < s->catalog->n_benchmarks; b++)
            if (!isnan(study_score(s, m, b))) {
                add_score(rows, s, m, b);
                add_flags(rows, s, m, b);
            }
}

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

/* The highest score first, and of equal scores the smallest file; a guesser comes after all the others. */
static int compare_models(const void *a, const void *b) {
    const standing *x = *(standing *const *)a, *y = *(standing *const *)b;
    int order = x->is_guessing != y->is_guessing ? x->is_guessing - y->is_guessing
                                                 : compare(y->equivalent.value, x->equivalent.value);
    return order ? order : compare(x->size_gb, y->size_gb);
}

/* Release with g_free(). */
static char *describe_budget(const filter *f) {
    if (isnan(f->size_gb.high))
        return g_strdup("");
    return f->context_tokens > 0
               ? g_strdup_printf(" within %g GB, with a context of %.0f tokens,", f->size_gb.high, f->context_tokens)
               : g_strdup_printf(" within %g GB", f->size_gb.high);
}

static void name_best_model(const study *s, const standing *best) {
    const filter *f = &s->options->filter;
    g_autofree char *budget = describe_budget(f), *label = catalog_label(s->catalog, best->row);
    double memory_gb = filter_memory_gb(f, s->catalog, best->row);
    g_autofree char *total =
        memory_gb > best->size_gb ? g_strdup_printf(", or %.3g GB with the cache", memory_gb) : g_strdup("");
    log_message(LOG_NOTE, "the best%s is %s: %s %.1f (%.1f to %.1f) at %s%.3g GB%s", budget, label,
                best->file ? "a measured MMLU of" : "MMLU-equivalent", best->equivalent.value, best->equivalent.low,
                best->equivalent.high, study_size_doubt(s, best) ? "an estimated " : "", best->size_gb, total);
}

/* Names the models that rank above best, which may be NULL, but are not known to fit. */
static void report_passed_over(const study *s, const GPtrArray *models, const standing *best) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < models->len && models->pdata[i] != best; i++) {
        const standing *m = models->pdata[i];
        if (!m->is_guessing)
            g_ptr_array_add(names, (char *)catalog_text(s->catalog, m->row, COLUMN_NAME));
    }
    names_report(names, s->options->filter.context_tokens > 0
                            ? "passed over, as the size of their file or cache is not known"
                            : "passed over, as their sizes are not those of files");
}

static void put_first(GPtrArray *items, const void *item) {
    if (g_ptr_array_remove(items, (void *)item))
        g_ptr_array_insert(items, 0, (void *)item);
}

static bool has_budget(const study *s) {
    return !isnan(s->options->filter.size_gb.high);
}

/* A script takes the first row for the answer, so with no answer there must be no rows. */
static bool refuse_budget(const study *s, const char *what, const char *condition, errbuf *err) {
    g_autofree char *budget = describe_budget(&s->options->filter);
    return error_set(err, "no %s%s is known to fit and %s", what, budget, condition);
}

static void print_ranking(const study *s, const GPtrArray *models, sheet_target *to) {
    const filter *f = &s->options->filter;
    g_autoptr(sheet) rows =
        sheet_open_on(to, (const char *[]){SCORE_HEADERS, "mmlu_low", "mmlu_high", FLAG_HEADERS, "n_scores",
                                           f->context_tokens > 0 ? "memory_gb" : NULL, NULL});
    for (size_t i = 0; i < models->len; i++) {
        const standing *m = models->pdata[i];
        add_score(rows, s, m, m->basis);
        sheet_add_number(rows, m->equivalent.low, 2);
        sheet_add_number(rows, m->equivalent.high, 2);
        add_flags(rows, s, m, m->basis);
        sheet_add_integer(rows, m->n_scores);
        if (f->context_tokens > 0)
            sheet_add_number(rows, filter_memory_gb(f, s->catalog, m->row), 3);
    }
}

static bool list_pareto(const study *s, sheet_target *to) {
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    for (standing *m = s->models; m < s->models + s->n_models; m++)
        if (m->basis != NO_BENCHMARK && !isnan(m->size_gb))
            g_ptr_array_add(models, m);
    g_ptr_array_sort(models, compare_models);
    const standing *best = s->frontier->len > 0 ? s->frontier->pdata[s->frontier->len - 1] : NULL;
    if (has_budget(s)) {
        best = study_best_model(s, s->options->filter.size_gb.high);
        report_passed_over(s, models, best);
        if (!best)
            return refuse_budget(s, "model", "to score above chance", to->err);
        put_first(models, best);
    }
    print_ranking(s, models, to);
    fflush(to->out);
    if (to->has_failed)
        return false;
    if (best)
        name_best_model(s, best);
    else
        log_message(LOG_WARNING, "no model has a size and scores above chance");
    return true;
}

static void list_records(const study *s, sheet_target *to) {
    g_auto(trend) t = trend_fit(s, true);
    g_autoptr(sheet) rows = sheet_open_on(to, (const char *[]){SCORE_HEADERS, "equivalent_density", "doubling_months",
                                                               "doubling_low", "doubling_high", NULL});
    for (size_t i = 0; i < s->records->len; i++) {
        const standing *m = s->records->pdata[i];
        add_score(rows, s, m, m->basis);
        sheet_add_number(rows, m->density, 4);
        sheet_add_number(rows, t.doubling_months.value, 1);
        sheet_add_number(rows, t.doubling_months.low, 1);
        sheet_add_number(rows, t.doubling_months.high, 1);
    }
}

static void list_fitted_points(const study *s, sheet_target *to) {
    const catalog *c = s->catalog;
    g_autoptr(sheet) rows = sheet_open_on(
        to, (const char *[]){"model", "benchmark", "score", "target", "target_score", "fitted", "residual", NULL});
    for (int b = MMLU + 1; b < c->n_benchmarks; b++) {
        const conversion *v = &s->conversions[b];
        for (const standing *m = s->models; m < s->models + s->n_models; m++) {
            double score = study_score(s, m, b), target = c->benchmarks[v->target].scores.values[m->row];
            double fitted = line_mean(&v->fit.line, score).value;
            if (isunordered(score, target))
                continue;
            sheet_add_text(rows, catalog_text(c, m->row, COLUMN_NAME));
            sheet_add_text(rows, c->benchmarks[b].name);
            sheet_add_number(rows, score, 2);
            sheet_add_text(rows, c->benchmarks[v->target].name);
            sheet_add_number(rows, target, 2);
            sheet_add_number(rows, fitted, 2);
            sheet_add_number(rows, target - fitted, 2);
        }
    }
}

static bool list_files(const study *s, sheet_target *to) {
    const measured_file *best = study_best_file(s);
    if (!best && has_budget(s))
        return refuse_budget(s, "file", "can be ranked", to->err);
    g_autoptr(GPtrArray) files = g_ptr_array_copy(s->files, NULL, NULL);
    put_first(files, best);
    bool is_divergence = s->options->view == VIEW_DIVERGENCE, has_context = s->options->filter.context_tokens > 0;
    if (is_divergence)
        measured_print_divergences(files, s->measured->settings.reference, has_context, to);
    else
        measured_print(files, s->catalog, &s->calibration, has_context, to);
    fflush(to->out);
    if (to->has_failed)
        return false;
    g_autofree char *budget = describe_budget(&s->options->filter);
    if (best)
        log_message(LOG_NOTE,
                    is_divergence ? "the best%s is %s: KL divergence %.3g at %.3g GB"
                                  : "the best%s is %s: compression rate %.3f%% at %.3g GB",
                    budget, best->name, best->value.value, best->size_gb);
    else
        log_message(LOG_WARNING, "no file has a size and can be ranked");
    return true;
}

bool study_list(const study *s, sheet_target *to) {
    switch (s->options->view) {
    case VIEW_DENSITY: list_densities(s, to); break;
    case VIEW_PARETO: return list_pareto(s, to);
    case VIEW_TREND: list_records(s, to); break;
    case VIEW_FITS: list_fitted_points(s, to); break;
    case VIEW_COMPRESSION:
    case VIEW_DIVERGENCE: return list_files(s, to);
    case VIEW_TRAINING:
    case VIEW_POSITION: curves_print(s->curves, to); break;
    }
    return !to->has_failed;
}
