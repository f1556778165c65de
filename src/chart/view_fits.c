/* Each conversion's points, line and bands, in a panel of its own. */
#include <math.h>

#include "chart/view.h"
#include "density/names.h"

enum { N_OUTLIERS = 3, MAX_PANELS = 9 };
static const double MEAN_OPACITY = 0.2, PREDICTION_OPACITY = 0.08;

/* A benchmark's fit, or for NO_BENCHMARK that of the measured files. */
typedef struct {
    int benchmark;
    const char *x_name, *y_name;
    const fit *fit;
    mark_style style;
} subject;

/* y is NaN for a score that is only converted. */
typedef struct {
    double x, y;
    const measured_file *file; /* NULL for a row of the catalog. */
    size_t row;
    bool is_highlighted, is_estimated;
} pair;

static void collect_files(const study *s, GArray *pairs) {
    for (size_t i = 0; i < s->files->len; i++) {
        const measured_file *file = s->files->pdata[i];
        pair q = {.x = file->is_ranked ? file->value.value : NAN,
                  .y = file->equivalent,
                  .file = file,
                  .is_highlighted = study_highlights(s, file->name)};
        if (!isnan(q.x))
            g_array_append_val(pairs, q);
    }
}

static void collect_models(const study *s, int b, GArray *pairs) {
    const field *x = &s->catalog->benchmarks[b].scores, *y = &s->catalog->benchmarks[s->conversions[b].target].scores;
    for (const standing *m = s->models; m < s->models + s->n_models; m++) {
        pair q = {.x = x->values[m->row],
                  .y = y->values[m->row],
                  .row = m->row,
                  .is_highlighted = m->is_highlighted,
                  .is_estimated = x->qualities[m->row] == SOURCE_ESTIMATED || y->qualities[m->row] == SOURCE_ESTIMATED};
        if (!isnan(q.x))
            g_array_append_val(pairs, q);
    }
}

static estimate mean_at(const void *l, double x) {
    return line_mean(l, x);
}

static estimate prediction_at(const void *l, double x) {
    return line_predict(l, x);
}

static void draw_fit(panel *p, const subject *sub) {
    const fit *f = sub->fit;
    double from = p->x.low, to = p->x.high, stops[] = {from, CLAMP(f->x_min, from, to), CLAMP(f->x_max, from, to), to};
    panel_band(p, prediction_at, &f->line, from, to, sub->style.colour, PREDICTION_OPACITY);
    panel_band(p, mean_at, &f->line, from, to, sub->style.colour, MEAN_OPACITY);
    for (int i = 0; i < 3; i++) {
        point ends[2];
        for (int j = 0; j < 2; j++)
            ends[j] = panel_point(p, stops[i + j], line_mean(&f->line, stops[i + j]).value);
        panel_line(p, ends, 2, (stroke){sub->style.colour, i == 1 ? 1.6 : 1.1, 1, i == 1 ? SOLID : DASHED},
                   OBSTACLE_LINE);
    }
}

/* The equation goes in the upper corner that the line leaves free. */
static void draw_equation(panel *p, const subject *sub) {
    const line *l = &sub->fit->line;
    g_autofree char *text = g_strdup_printf("y = %s%.3f x %s %.1f", l->slope < 0 ? "−" : "", fabs(l->slope),
                                            l->intercept < 0 ? "−" : "+", fabs(l->intercept));
    lettering style = STRONG_LABEL_TEXT;
    style.colour = sub->style.colour;
    point corner = {l->slope < 0 ? p->area.right - 6 : p->area.left + 6, p->area.top + 6};
    obstacles_add_box(p->obstacles, lettering_draw(p->cv, text, style, corner, (point){l->slope < 0, 0}),
                      OBSTACLE_SOLID);
}

static void draw_summary(panel *p, const fit *f, box title) {
    g_autofree char *error = isnan(f->loo_rmse) ? g_strdup("") : g_strdup_printf(", error ±%.1f", f->loo_rmse);
    g_autofree char *text =
        f->fault ? g_strdup_printf("Not fitted: %s", f->fault)
                 : g_strdup_printf("%sn = %zu, R² = %.3f%s", fit_is_weak(f) ? "Weak: " : "", f->n, f->r_squared, error);
    lettering style = LABEL_TEXT;
    style.is_bold = f->fault || fit_is_weak(f);
    style.colour = style.is_bold ? HIGHLIGHT_COLOUR : MUTED_INK;
    style.max_width = p->area.right - title.right - 8;
    lettering_draw(p->cv, text, style, (point){p->area.right, p->area.top - AXES_HEADING_OFFSET}, ALIGN_RIGHT);
}

static void label_pair(panel *p, const study *s, const pair *q) {
    point at = panel_point(p, q->x, q->y);
    g_autofree char *name = q->file ? names_short(q->file->name) : catalog_label(s->catalog, q->row);
    if (q->is_highlighted)
        view_highlight(p, at, name);
    else
        panel_label(p, at, name, LABEL_TEXT, LABEL_WANTED);
}

static void label_outliers(panel *p, const study *s, const line *l, const GArray *pairs) {
    double previous = INFINITY;
    for (int rank = 0; rank < N_OUTLIERS; rank++) {
        const pair *worst = NULL;
        double largest = 0;
        for (size_t i = 0; i < pairs->len; i++) {
            const pair *q = &g_array_index(pairs, pair, i);
            double miss = fabs(q->y - l->intercept - l->slope * q->x);
            if (miss > largest && miss < previous)
                worst = q, largest = miss;
        }
        if (worst)
            label_pair(p, s, worst);
        previous = largest;
    }
}

static mark_style rug_style(void) {
    return (mark_style){.colour = GREY, .radius = 2, .opacity = 0.7F, .shape = TRIANGLE};
}

static void draw_pairs(panel *p, const study *s, const subject *sub, const GArray *pairs) {
    mark_style usual = marks_in_crowd(sub->style, 3 * (size_t)pairs->len),
               rug = marks_in_crowd(rug_style(), pairs->len);
    usual.radius *= 0.78F;
    for (size_t i = 0; i < pairs->len; i++) {
        const pair *q = &g_array_index(pairs, pair, i);
        point at = panel_point(p, q->x, q->y);
        if (isnan(q->y)) {
            panel_mark(p, (point){at.x, p->area.bottom - 3}, rug, LAYER_FAINT);
            continue;
        }
        usual.is_hollow = q->is_estimated;
        panel_mark(p, at, usual, LAYER_MAIN);
        if (q->is_highlighted)
            label_pair(p, s, q);
    }
}

static void draw_panel(canvas *cv, box space, const study *s, const subject *sub) {
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(pair));
    if (sub->benchmark == NO_BENCHMARK)
        collect_files(s, pairs);
    else
        collect_models(s, sub->benchmark, pairs);
    scale x = scale_empty(SCALE_LINEAR), y = scale_empty(SCALE_LINEAR);
    for (size_t i = 0; i < pairs->len; i++) {
        const pair *q = &g_array_index(pairs, pair, i);
        scale_include(&x, q->x);
        scale_include(&y, q->y);
        scale_include(&y, CLAMP(line_mean(&sub->fit->line, q->x).value, 0, 100));
    }
    if (y.low > y.high)
        y = (scale){SCALE_LINEAR, 0, 100};
    scale_pad(&x, 0.04, 0.04);
    scale_pad(&y, 0.1, 0.08);
    panel p = panel_open(cv, axes_inset(space, true), x, y);
    axes_bottom(&p, sub->x_name);
    draw_summary(&p, sub->fit, axes_left(&p, sub->y_name));
    if (!sub->fit->fault) {
        draw_fit(&p, sub);
        draw_equation(&p, sub);
    }
    draw_pairs(&p, s, sub, pairs);
    label_outliers(&p, s, &sub->fit->line, pairs);
    panel_close(&p, VIEW_MAX_LABELS);
}

static void write_words(page *pg, const study *s) {
    page_finding(pg, "Each line is fitted by least squares to the models that have both scores. The error is in "
                     "predicting each model from the others.");
    page_key_line(pg, (stroke){MUTED_INK, 1.6, 1, SOLID}, "Fit");
    page_key_line(pg, (stroke){MUTED_INK, 1.1, 1, DASHED}, "Extrapolation");
    page_key_line(pg, (stroke){MUTED_INK, 9, MEAN_OPACITY + PREDICTION_OPACITY, SOLID}, "95% band of the line");
    page_key_line(pg, (stroke){MUTED_INK, 9, 1.5 * PREDICTION_OPACITY, SOLID}, "95% band of one model");
    page_key_mark(pg, rug_style(), "A score with nothing to compare");
    page_note(pg, "A fit to MMLU-Pro is then composed with that benchmark’s own line. A weak fit has fewer than ten "
                  "points, or R² below 0.7.");
    page_note(pg, "The lines use every row, whatever the filter. The largest misses are named; hollow marks rest on an "
                  "estimated score.");
    view_note_source(pg, s);
}

static bool has_scores(const study *s, int b) {
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        if (!isnan(study_score(s, m, b)))
            return true;
    return false;
}

bool view_fits(page *pg, const study *s, errbuf *err) {
    const benchmark *all = s->catalog->benchmarks;
    subject subjects[MAX_BENCHMARKS];
    int n = 0;
    for (int b = MMLU + 1; b < s->catalog->n_benchmarks; b++)
        if (has_scores(s, b))
            subjects[n++] = (subject){b, all[b].name, all[s->conversions[b].target].name, &s->conversions[b].fit,
                                      marks_series(b % N_SERIES)};
    if (s->measured)
        subjects[n++] = (subject){NO_BENCHMARK, "Compression rate (%)", "MMLU", &s->calibration, marks_series(0)};
    if (n == 0)
        return error_set(err, "nothing to draw: no model has a score on an enabled benchmark other than MMLU");
    if (n > MAX_PANELS)
        return error_usage(err, "the figure has room for %d fits; --disable the others", MAX_PANELS);
    write_words(pg, s);
    page_draw(pg, n);
    for (int i = 0; i < n; i++)
        draw_panel(pg->cv, page_cell(pg, i), s, &subjects[i]);
    return true;
}
