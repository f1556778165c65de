/* Record density over time, with its fitted doubling time beside that of the densing law. */
#include <math.h>

#include "chart/view.h"

/* The doubling time of capability per parameter in Xiao et al., Densing Law of LLMs: the first figure is the preprint's
 * (arXiv:2412.04315), the second the journal's (Nature Machine Intelligence, 2025). */
static const double DENSING_LAW_MONTHS_LOW = 3.3, DENSING_LAW_MONTHS_HIGH = 3.5;

static const stroke FIT_LINE = {.colour = BLUE, .width = 2, .opacity = 1};
static const stroke RECORD_STEPS = {.colour = INK, .width = 0.9, .opacity = 0.7};
static const double BAND_OPACITY = 0.1, LAW_OPACITY = 0.45;

static estimate fitted_density(const void *data, double day) {
    return trend_density(data, day);
}

/* Starts where the fitted line does, so that only the slopes are compared. */
static estimate densing_law(const void *data, double day) {
    const trend *t = data;
    double start = fitted_density(t, t->first_day).value, months = (day - t->first_day) / DAYS_PER_MONTH;
    return (estimate){NAN, start * exp2(months / DENSING_LAW_MONTHS_HIGH),
                      start * exp2(months / DENSING_LAW_MONTHS_LOW)};
}

static mark_style other_style(const study *s) {
    return marks_in_crowd((mark_style){.colour = GREY, .radius = 2.8F, .opacity = 0.6F, .shape = CIRCLE}, s->n_models);
}

/* Release with g_free(). */
static char *describe_months(estimate months) {
    if (isnan(months.low))
        return g_strdup_printf("%.1f months (too few models for an interval)", months.value);
    if (isnan(months.high))
        return g_strdup_printf("%.1f months (95%% interval %.1f or more)", months.value, months.low);
    return g_strdup_printf("%.1f months (95%% interval %.1f to %.1f)", months.value, months.low, months.high);
}

static void write_words(page *pg, const study *s, const trend *t) {
    page_key_mark(pg, marks_series(0), "Record");
    page_key_mark(pg, (mark_style){.colour = GREY, .radius = 2.8F, .opacity = 0.6F}, "Others");
    if (isnan(t->line.slope)) {
        page_finding(pg, "There is only one record, so no trend can be fitted.");
    } else {
        g_autofree char *months = describe_months(t->doubling_months);
        g_autofree char *law = g_strdup_printf("Densing law: %.1f to %.1f months, per parameter",
                                               DENSING_LAW_MONTHS_LOW, DENSING_LAW_MONTHS_HIGH);
        page_finding(pg, "Record MMLU-equivalent density per GB has doubled every %s, over %zu records.", months,
                     (size_t)s->records->len);
        g_autofree char *rate = g_strdup_printf("Fit: ×2 every %.1f months, with 95%% band", t->doubling_months.value);
        page_key_line(pg, FIT_LINE, rate);
        page_key_line(pg, (stroke){.colour = ORANGE, .width = 5, .opacity = LAW_OPACITY}, law);
        page_note(pg, "The line is a least-squares fit to the log of the record as it stood on each day. The interval "
                      "and the band come from resampling the models.");
        page_note(pg, "The densing law (Xiao et al.) is for another measure, capability per parameter; it is drawn "
                      "from the same start to compare slopes.");
    }
    view_key_qualifiers(pg, s, false);
    view_note_source(pg, s);
}

static void draw_fit(panel *p, const trend *t) {
    double first = t->first_day, last = t->last_day;
    /* The law soon leaves the top of the panel. */
    double law_days = log2(p->y.high / fitted_density(t, first).value) * DENSING_LAW_MONTHS_HIGH * DAYS_PER_MONTH;
    double law_end = fmin(first + law_days, p->x.high), law_named = first + 0.8 * (law_end - first);
    panel_band(p, fitted_density, t, first, last, BLUE, BAND_OPACITY);
    panel_band(p, densing_law, t, first, law_end, ORANGE, LAW_OPACITY);
    point law[] = {
        panel_point(p, first, densing_law(t, first).low), panel_point(p, law_end, densing_law(t, law_end).low),
        panel_point(p, law_end, densing_law(t, law_end).high), panel_point(p, first, densing_law(t, first).high)};
    panel_line(p, law, G_N_ELEMENTS(law), (stroke){.colour = ORANGE, .width = 0.8, .opacity = 1}, OBSTACLE_LINE);
    point ends[] = {panel_point(p, first, fitted_density(t, first).value),
                    panel_point(p, last, fitted_density(t, last).value)};
    panel_line(p, ends, 2, FIT_LINE, OBSTACLE_LINE);

    lettering style = STRONG_LABEL_TEXT;
    style.colour = ORANGE;
    panel_label(p, panel_point(p, law_named, densing_law(t, law_named).high * 1.05), "Densing law", style,
                LABEL_REQUIRED);
}

static void draw_models(panel *p, const study *s) {
    mark_style other = other_style(s);
    for (const standing *m = s->models; m < s->models + s->n_models; m++) {
        if (isunordered(m->day, m->density))
            continue;
        point at = panel_point(p, m->day, m->density);
        bool stands_out = m->is_record || m->is_highlighted;
        panel_mark(p, at,
                   view_qualify(m->is_record ? marks_series(0)
                                : stands_out ? view_key_style(CIRCLE)
                                             : other,
                                s, m, m->basis),
                   stands_out ? LAYER_TOP : LAYER_FAINT);
        if (m->is_highlighted)
            view_label_model(p, s, m, at, LABEL_TEXT, LABEL_REQUIRED);
    }
    g_autofree point *corners = g_new(point, s->records->len);
    for (size_t i = s->records->len; i-- > 0;) {
        const standing *m = s->records->pdata[i];
        corners[i] = panel_point(p, m->day, m->density);
        view_label_model(p, s, m, corners[i], STRONG_LABEL_TEXT,
                         s->records->len <= VIEW_MAX_LABELS / 2 ? LABEL_REQUIRED : LABEL_WANTED);
    }
    for (const standing *m = s->models; s->n_models <= VIEW_MAX_LABELS / 2 && m < s->models + s->n_models; m++)
        view_label_model(p, s, m, panel_point(p, m->day, m->density), LABEL_TEXT, LABEL_OPTIONAL);
    panel_steps(p, corners, s->records->len, RECORD_STEPS, 0);
}

bool view_trend(page *pg, const study *s, errbuf *err) {
    if (s->records->len == 0)
        return error_set(err, "nothing to draw: no model has a date, a size and an MMLU-equivalent score above chance");
    scale days = scale_empty(SCALE_DATE), densities = scale_empty(SCALE_LOG);
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        if (!isunordered(m->day, m->density)) {
            scale_include(&days, m->day);
            scale_include(&densities, m->density);
        }
    g_auto(trend) t = trend_fit(s, true);
    scale_include(&days, t.last_day);
    scale_pad(&days, 0.07, 0.02);
    scale_include(&densities, fitted_density(&t, t.last_day).value);
    scale_pad(&densities, 0.03, 0.14);
    write_words(pg, s, &t);

    page_draw(pg, 1);
    panel p = panel_open(pg->cv, axes_inset(pg->space, false), days, densities);
    axes_left(&p, "MMLU-equivalent density (per GB)");
    axes_bottom(&p, NULL);
    draw_models(&p, s);
    if (!isnan(t.line.slope))
        draw_fit(&p, &t);
    panel_close(&p, VIEW_MAX_LABELS);
    return true;
}
