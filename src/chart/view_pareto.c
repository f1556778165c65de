/* MMLU-equivalent score against size, with the frontier as it stood at the end of each year. */
#include <math.h>

#include "chart/view.h"
#include "table/date.h"

enum { MAX_YEARS = 5, MAX_FRONTIER_LABELS = 20 };

/* The latest year first; the last also takes in all the years before it. */
typedef struct {
    int year;
    double last_day;
    uint32_t colour;
    mark_shape shape;
} era;

typedef struct {
    const study *s;
    era eras[MAX_YEARS];
    int n_eras;
    panel p;
} figure;

static bool is_shown(const standing *m) {
    return !isunordered(m->size_gb, m->equivalent.value);
}

static point point_of(const figure *f, const standing *m) {
    return panel_point(&f->p, m->size_gb, m->equivalent.value);
}

static void find_eras(figure *f) {
    static const uint32_t colours[MAX_YEARS] = {BLUE, GREEN, ORANGE, PURPLE, BROWN};
    static const mark_shape shapes[MAX_YEARS] = {CIRCLE, SQUARE, TRIANGLE, DIAMOND, WEDGE};
    for (double before = INFINITY; f->n_eras < MAX_YEARS; f->n_eras++) {
        double latest = 0;
        for (const standing *m = f->s->models; m < f->s->models + f->s->n_models; m++)
            if (is_shown(m) && m->day < before)
                latest = MAX(latest, m->day);
        if (latest == 0)
            return;
        GDate date = date_calendar(latest);
        int year = g_date_get_year(&date);
        f->eras[f->n_eras] = (era){year, date_day(year, 12, 31), colours[f->n_eras], shapes[f->n_eras]};
        before = date_day(year, 1, 1);
    }
}

static era era_of(const figure *f, const standing *m) {
    for (int i = f->n_eras - 1; i >= 0; i--)
        if (m->day <= f->eras[i].last_day)
            return f->eras[i];
    return (era){.colour = GREY, .shape = PENTAGON};
}

static stroke frontier_line(const figure *f, int i) {
    return (stroke){
        .colour = f->n_eras ? f->eras[i].colour : GREY, .width = i == 0 ? 2.1 : 1.3, .opacity = 1, .dashes = i};
}

static void write_finding(page *pg, const study *s) {
    static const double budgets_gb[] = {2, 8, 24};
    const standing *named = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_budget = !isnan(s->options->filter.size_gb.high);
    for (size_t i = 0; i < (has_budget ? 1 : G_N_ELEMENTS(budgets_gb)); i++) {
        double budget = has_budget ? s->options->filter.size_gb.high : budgets_gb[i];
        const standing *best = study_best_model(s, budget);
        if (!best || best == named)
            continue;
        g_autofree char *name = catalog_label(s->catalog, best->row);
        g_string_append_printf(text, named ? "; within %g GB, %s" : "The best within %g GB is %s", budget, name);
        g_string_append_printf(text, " (%.1f)", best->equivalent.value);
        named = best;
    }
    page_finding(pg, "%s.", named ? text->str : "Each line is the best score that a download of that size could give");
    if (named && s->options->filter.context_tokens > 0)
        page_finding(pg, "That counts the cache for %.0f tokens.", s->options->filter.context_tokens);
}

static void write_notes(page *pg, const figure *f) {
    for (int i = f->n_eras - 1; i >= 0; i--) {
        g_autofree char *text = g_strdup_printf(i == MAX_YEARS - 1 ? "To %d" : "%d", f->eras[i].year);
        mark_style style = view_key_style(f->eras[i].shape);
        style.colour = f->eras[i].colour;
        page_key_series(pg, style, frontier_line(f, i), text);
    }
    view_key_qualifiers(pg, f->s, false);
    page_note(pg, "Lines are the frontier as it stood at the end of each year, and marks have the colour and shape of "
                  "their year of release.");
    page_note(pg, "The MMLU-equivalent rests on whichever of MMLU, MMLU-Pro and MMLU-Redux a model has. Bars are 95%% "
                  "intervals; where they overlap, the order is uncertain. A size that is estimated, or assumes ideal "
                  "packing, is never named as the best that fits.");
    view_note_files(pg, f->s);
    view_note_source(pg, f->s);
}

static void draw_frontiers(figure *f, bool *was_best) {
    for (int i = MAX(f->n_eras - 1, 0); i >= 0; i--) {
        g_autoptr(GPtrArray) best =
            i == 0 ? g_ptr_array_ref(f->s->frontier) : study_frontier(f->s, f->eras[i].last_day);
        g_autofree point *corners = g_new(point, best->len);
        for (size_t j = 0; j < best->len; j++) {
            corners[j] = point_of(f, best->pdata[j]);
            was_best[(standing *)best->pdata[j] - f->s->models] = true;
        }
        panel_steps(&f->p, corners, best->len, frontier_line(f, i), i == 0 ? 0.035 : 0);
    }
}

static void draw_models(figure *f, const bool *was_best) {
    const study *s = f->s;
    mark_style full = marks_series(0), usual = marks_in_crowd(full, s->n_models);
    usual.radius *= 0.74F;
    usual.opacity *= 0.55F;
    for (const standing *m = s->models; m < s->models + s->n_models; m++) {
        if (!is_shown(m) || m->file)
            continue;
        bool stands_out = m->is_frontier || m->is_highlighted, is_corner = was_best[m - s->models];
        mark_style style = stands_out || is_corner ? full : usual;
        style.radius *= is_corner && !stands_out ? 0.8F : 1;
        style.colour = era_of(f, m).colour;
        style.shape = era_of(f, m).shape;
        if (stands_out || s->n_models <= VIEW_MAX_LABELS)
            panel_interval(&f->p, m->size_gb, m->equivalent, style.colour, stands_out ? 0.45 : 0.18);
        panel_mark(&f->p, point_of(f, m), view_qualify(style, s, m, m->basis),
                   stands_out || is_corner ? LAYER_TOP : LAYER_MAIN);
    }
}

static void label_models(figure *f, const bool *was_best, bool is_narrow) {
    const study *s = f->s;
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        if (m->is_highlighted)
            view_label_model(&f->p, s, m, point_of(f, m), LABEL_TEXT, LABEL_REQUIRED);
    size_t n = s->frontier->len, stride = (n + MAX_FRONTIER_LABELS - 1) / MAX_FRONTIER_LABELS;
    for (size_t i = 0; i < n; i += stride) {
        const standing *m = s->frontier->pdata[n - 1 - i];
        view_label_model(&f->p, s, m, point_of(f, m), is_narrow ? LABEL_TEXT : STRONG_LABEL_TEXT,
                         is_narrow ? LABEL_WANTED : LABEL_REQUIRED);
    }
    for (size_t i = 0; i < s->files->len; i++) {
        const measured_file *file = s->files->pdata[i];
        if (!isunordered(file->size_gb, view_file_score(s, file).value))
            view_scored_file(&f->p, s, file, file->size_gb, view_file_score(s, file));
    }
    for (const standing *m = s->models; s->n_models <= VIEW_MAX_INTERVALS && m < s->models + s->n_models; m++)
        if (was_best[m - s->models] || s->n_models <= VIEW_MAX_LABELS)
            view_label_model(&f->p, s, m, point_of(f, m), LABEL_TEXT,
                             s->n_models <= VIEW_MAX_LABELS ? LABEL_WANTED : LABEL_OPTIONAL);
}

static void include(scale *sizes, scale *scores, double size_gb, estimate score) {
    if (isunordered(size_gb, score.value))
        return;
    scale_include(sizes, size_gb);
    scale_include(scores, score.value);
    scale_include(scores, score.low);
    scale_include(scores, score.high);
}

bool view_pareto(page *pg, const study *s, errbuf *err) {
    scale sizes = scale_empty(SCALE_LOG), scores = scale_empty(SCALE_LINEAR);
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        include(&sizes, &scores, m->size_gb, m->equivalent);
    for (size_t i = 0; i < s->files->len; i++) {
        const measured_file *file = s->files->pdata[i];
        include(&sizes, &scores, file->size_gb, view_file_score(s, file));
    }
    if (sizes.low > sizes.high)
        return error_set(err, "nothing to draw: no model has a size and an MMLU-equivalent score");
    scale_pad(&sizes, page_is_narrow(pg) ? 0.32 : 0.12, 0.04);
    scale_pad(&scores, 0.04, 0.07);
    figure f = {.s = s};
    find_eras(&f);
    write_finding(pg, s);
    write_notes(pg, &f);

    page_draw(pg, 1);
    f.p = panel_open(pg->cv, axes_inset(pg->space, true), sizes, scores);
    axes_left(&f.p,
              s->options->is_above_chance ? "MMLU-equivalent score above chance (%)" : "MMLU-equivalent score (%)");
    axes_bottom(&f.p, "Quantized size (GB)");
    g_autofree bool *was_best = g_new0(bool, s->n_models);
    draw_frontiers(&f, was_best);
    draw_models(&f, was_best);
    label_models(&f, was_best, page_is_narrow(pg));
    panel_close(&f.p, VIEW_MAX_LABELS);
    return true;
}
