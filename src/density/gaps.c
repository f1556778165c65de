/* What a view has to leave out, so that no point goes missing in silence. */
#include <math.h>

#include "base/log.h"
#include "density/names.h"
#include "density/study.h"

enum { N_REPORTED = 20 };

static G_GNUC_PRINTF(4, 5) void report_row(const study *s, const standing *m, size_t *n_gaps, const char *format, ...) {
    if (++*n_gaps > N_REPORTED && !log_is_shown(LOG_DETAIL))
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *fault = g_strdup_vprintf(format, args);
    va_end(args);
    const catalog *c = s->catalog;
    log_message(LOG_WARNING, "%s:%zu: %s %s", c->entries[m->row].table_name, c->entries[m->row].line,
                catalog_text(c, m->row, COLUMN_NAME), fault);
}

static void report_model(const study *s, const standing *m, size_t *n_gaps) {
    if (isnan(m->size_gb))
        report_row(s, m, n_gaps, "has no quantized size, and so no density");
    if (isnan(m->day) && s->catalog->headers[COLUMN_DATE])
        report_row(s, m, n_gaps, "has no release date");
    for (int b = 0; b < s->catalog->n_benchmarks; b++) {
        double score = study_score(s, m, b);
        if (!isnan(score) && isnan(density_gain(study_counted(s, b, score))))
            report_row(s, m, n_gaps, "scores %g on %s, %s", score, s->catalog->benchmarks[b].name,
                       score == 100 ? "so its density would be infinite"
                       : score == 0 ? "so its density is 0, which no logarithmic axis holds"
                                    : "no better than chance");
    }
}

GPtrArray *study_absent_models(const study *s) {
    GPtrArray *names = g_ptr_array_new();
    study_view view = s->options->view;
    for (const standing *m = s->models; m < s->models + s->n_models; m++) {
        double needed = view == VIEW_PARETO       ? m->size_gb + m->equivalent.value
                        : view == VIEW_TREND      ? m->day + m->density
                        : m->lead == NO_BENCHMARK ? NAN
                                                  : m->day;
        if (isnan(needed) && !m->file)
            g_ptr_array_add(names, (char *)catalog_text(s->catalog, m->row, COLUMN_NAME));
    }
    return names;
}

static void report_conversions(const study *s) {
    for (int b = MMLU + 1; b < s->catalog->n_benchmarks; b++) {
        const conversion *v = &s->conversions[b];
        const char *name = s->catalog->benchmarks[b].name;
        if (!s->is_enabled[b])
            continue;
        if (!s->options->conversions_path)
            conversion_report_fit(name, &v->fit);
        else if (!conversion_exists(v))
            log_message(LOG_WARNING, "%s has no line for %s", s->options->conversions_path, name);
    }
}

void study_report_gaps(const study *s) {
    study_view view = s->options->view;
    if (view >= VIEW_COMPRESSION)
        return;
    if (view == VIEW_DENSITY || view == VIEW_FITS)
        report_conversions(s);
    if (s->measured && s->measured->datasets->len > 0)
        conversion_report_fit("compression rate to MMLU", &s->calibration);
    if (view == VIEW_FITS)
        return;
    size_t n_gaps = 0;
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        if (!m->file)
            report_model(s, m, &n_gaps);
    if (n_gaps > N_REPORTED && !log_is_shown(LOG_DETAIL))
        log_message(LOG_WARNING, "%zu more values cannot be used; -v names them all", n_gaps - N_REPORTED);
    g_autoptr(GPtrArray) absent = study_absent_models(s);
    names_report(absent, view == VIEW_DENSITY
                             ? "not shown, for want of a date, a size or a score on an enabled benchmark"
                             : "not shown, for want of a date, a size or an MMLU-equivalent score");
}
