/* The paper's figure: each benchmark's own density against release date. */
#include <math.h>

#include "chart/view_density.h"

enum { MAX_LINKED_MODELS = 400 };
static const double UNDATED_WIDTH = 0.17; /* Of the dates' span: the strip for measured files. */

static estimate file_density(const study *s, const measured_file *file) {
    estimate score = view_file_score(s, file);
    double low = score.low <= 0 ? 0 : density_gain(score.low),
           high = score.high >= 100 ? INFINITY : density_gain(score.high);
    return (estimate){density_gain(score.value) / file->size_gb, low / file->size_gb, high / file->size_gb};
}

/* The paper's benchmarks keep their colours; the user's take those that are free. */
static void choose_styles(density_figure *f) {
    bool is_taken[N_SERIES] = {0};
    for (int i = 0; i < f->n_axes; i++) {
        int b = f->benchmarks[i], series = b < N_STANDARD_BENCHMARKS ? b : N_STANDARD_BENCHMARKS;
        while (is_taken[series])
            series = (series + 1) % N_SERIES;
        is_taken[series] = true;
        f->styles[b] = marks_series(series);
    }
}

static bool find_extent(density_figure *f, scale *days, scale *heights, errbuf *err) {
    const study *s = f->s;
    for (int rank = 0; rank < s->catalog->n_benchmarks; rank++) {
        int b = density_preferred(rank);
        bool has_point = false;
        f->shifts[b] = isnan(s->shifts[b]) ? 1 : s->shifts[b];
        for (const standing *m = s->models; s->is_enabled[b] && m < s->models + s->n_models; m++) {
            double height = height_of(f, m, b);
            if (isnan(height))
                continue;
            has_point = true;
            scale_include(days, m->day);
            scale_include(heights, height);
        }
        if (has_point && f->n_axes == N_SERIES)
            return error_usage(err, "the figure has room for %d benchmarks; --disable the others", N_SERIES);
        if (has_point)
            f->benchmarks[f->n_axes++] = b;
    }
    return f->n_axes > 0 ||
           error_set(err, "nothing to draw: no model has a date, a size and a score on an enabled benchmark");
}

static void make_room_for_files(density_figure *f, scale *days, scale *heights) {
    f->undated_day = NAN;
    for (size_t i = 0; i < f->s->files->len; i++) {
        double density = file_density(f->s, f->s->files->pdata[i]).value;
        scale_include(heights, density);
        if (!isnan(density))
            f->undated_day = days->high;
    }
    if (!isnan(f->undated_day))
        scale_pad(days, 0, UNDATED_WIDTH);
}

static void write_finding(page *pg, const study *s) {
    page_finding(pg, "Density is −ln(1 − score/100) per GB of quantized weights.");
    if (s->records->len < 2)
        return;
    const standing *first = s->records->pdata[0], *last = s->records->pdata[s->records->len - 1];
    g_autofree char *since = view_month(first->day);
    double growth = last->density / first->density;
    page_finding(pg, "The record has grown %.*f-fold since %s%s", growth < 1.1 ? 2 : growth < 10, growth, since,
                 s->records->len < 3 ? "." : ",");
    double months = trend_fit(s, false).doubling_months.value;
    if (s->records->len >= 3)
        page_finding(pg, "doubling about every %.*f months.", months < 3, months);
}

static void write_notes(page *pg, const density_figure *f) {
    const study *s = f->s;
    g_autoptr(GString) order = g_string_new(NULL);
    g_autoptr(GString) shifts = g_string_new(NULL);
    for (int i = 0; i < f->n_axes; i++) {
        int b = f->benchmarks[i];
        const char *name = s->catalog->benchmarks[b].name;
        g_autofree char *key = b == MMLU ? g_strdup(name) : g_strdup_printf("%s ×%.2f", name, f->shifts[b]);
        if (f->has_one_axis)
            page_key_mark(pg, f->styles[b], key);
        g_string_append_printf(order, "%s%s", i ? ", " : "", name);
        if (b != MMLU && isnan(s->shifts[b]))
            g_string_append_printf(shifts, ", %s not at all, having no conversion", name);
        else if (b != MMLU)
            g_string_append_printf(shifts, ", %s ×%.2f", name, s->shifts[b]);
    }
    mark_style small = view_key_style(CIRCLE);
    small.radius *= 0.6F;
    small.opacity = 0.45F;
    if (s->records->len > 0)
        page_key_line(pg, FRONTIER_LINE, f->has_one_axis ? "Record" : "Record in MMLU-equivalent density");
    if (f->has_one_axis) {
        page_note(pg,
                  "Each model’s main score is the first of %s. Its density is multiplied by the median ratio of "
                  "converted to native density, so heights compare roughly. The record is in MMLU-equivalent density.",
                  order->str);
    } else if (f->n_axes > 1) {
        page_key_mark(pg, view_key_style(CIRCLE), "A model’s main score");
        page_key_mark(pg, small, "Its other scores");
        page_note(pg, "Read each mark on the axis of its colour and shape. The main score is the first of %s.",
                  order->str);
        page_note(
            pg, "Axes are shifted by the median ratio of converted to native density (%s), so heights compare roughly.",
            shifts->str + 2);
    }
    view_key_qualifiers(pg, s, !f->has_one_axis);
    if (!isnan(f->undated_day))
        view_note_files(pg, s);
    view_note_source(pg, s);
}

/* The panel without the strip for measured files. */
static panel dated_part(const density_figure *f) {
    panel dated = f->p;
    if (!isnan(f->undated_day)) {
        dated.x.high = f->undated_day;
        dated.area.right = panel_point(&f->p, f->undated_day, 1).x;
    }
    return dated;
}

static void draw_axes(const density_figure *f) {
    panel dated = dated_part(f);
    axes_bottom(&dated, NULL);
    if (f->has_one_axis)
        axes_left(&f->p, "Density (per GB)");
    for (int i = 0; !f->has_one_axis && i < f->n_axes; i++) {
        int b = f->benchmarks[i];
        scale own = {SCALE_LOG, f->p.y.low / f->shifts[b], f->p.y.high / f->shifts[b]};
        g_autofree char *name = g_strconcat(f->s->catalog->benchmarks[b].name, i == 0 ? " density (per GB)" : "", NULL);
        axes_series(&f->p, &own, i, name, f->styles[b]);
    }
}

/* A record rests on all of a model's tests of knowledge, so its corner may lie a little off the main mark. */
static void draw_records(density_figure *f) {
    const GPtrArray *records = f->s->records;
    g_autofree point *corners = g_new(point, records->len);
    for (size_t i = 0; i < records->len; i++) {
        const standing *m = records->pdata[i];
        corners[i] = panel_point(&f->p, m->day, m->density);
    }
    panel dated = dated_part(f);
    panel_steps(&dated, corners, records->len, FRONTIER_LINE, 0.03);
}

static void draw_models(density_figure *f) {
    const study *s = f->s;
    mark_style large[MAX_BENCHMARKS], small[MAX_BENCHMARKS];
    for (int i = 0; i < f->n_axes; i++) {
        int b = f->benchmarks[i];
        small[b] = large[b] = marks_in_crowd(f->styles[b], s->n_models * (f->has_one_axis ? 8 : 1));
        small[b].radius *= 0.56F;
        small[b].opacity *= 0.36F;
    }
    for (const standing *m = s->models; m < s->models + s->n_models; m++) {
        point link[2] = {{0, INFINITY}, {0, -INFINITY}};
        for (int i = 0; i < f->n_axes; i++) {
            int b = f->benchmarks[i];
            double height = height_of(f, m, b);
            if (isnan(height) || (f->has_one_axis && b != m->lead))
                continue;
            point at = panel_point(&f->p, m->day, height);
            bool is_lead = b == m->lead,
                 stands_out = is_lead && (m->is_record || m->is_highlighted || density_is_of_the_paper(s, m));
            mark_style style = stands_out ? f->styles[b] : is_lead ? large[b] : small[b];
            panel_mark(&f->p, at, view_qualify(style, s, m, b),
                       stands_out ? LAYER_TOP
                       : is_lead  ? LAYER_MAIN
                                  : LAYER_FAINT);
            link[0] = (point){at.x, MIN(link[0].y, at.y)};
            link[1] = (point){at.x, MAX(link[1].y, at.y)};
        }
        if (s->n_models <= MAX_LINKED_MODELS && link[0].y < link[1].y)
            panel_line(&f->p, link, 2, (stroke){.colour = GREY, .width = 0.5, .opacity = 0.35}, OBSTACLE_NONE);
    }
}

static void draw_files(density_figure *f) {
    double day = f->undated_day + 0.12 * (f->p.x.high - f->undated_day);
    box a = f->p.area;
    a.left = panel_point(&f->p, f->undated_day, 1).x;
    lettering_draw(f->p.cv, "Measured files", LABEL_TEXT, (point){(a.left + a.right) / 2, a.bottom + 7}, ALIGN_TOP);
    panel_line(&f->p, (point[]){{a.left, a.top}, {a.left, a.bottom}}, 2, (stroke){GREY, 0.7, 1, DASHED}, OBSTACLE_LINE);
    for (size_t i = 0; i < f->s->files->len; i++) {
        const measured_file *file = f->s->files->pdata[i];
        estimate density = file_density(f->s, file);
        if (!isnan(density.value))
            view_scored_file(&f->p, f->s, file, day + 0.04 * (double)(i % 4) * (f->p.x.high - f->undated_day), density);
    }
}

bool view_density(page *pg, const study *s, errbuf *err) {
    density_figure f = {.s = s, .is_narrow = page_is_narrow(pg)};
    scale days = scale_empty(SCALE_DATE), heights = scale_empty(SCALE_LOG);
    if (!find_extent(&f, &days, &heights, err))
        return false;
    choose_styles(&f);
    f.has_one_axis = f.n_axes > 1 && f.is_narrow;
    if (s->records->len > 0)
        scale_include(&heights, ((standing *)s->records->pdata[s->records->len - 1])->density);
    scale_pad(&days, 0.045, 0.035);
    make_room_for_files(&f, &days, &heights);
    scale_pad(&heights, 0.03, f.is_narrow ? 0.2 : 0.07);
    write_finding(pg, s);
    write_notes(pg, &f);

    page_draw(pg, 1);
    f.p = panel_open(pg->cv, axes_series_inset(pg->space, f.has_one_axis ? 1 : f.n_axes), days, heights);
    draw_axes(&f);
    draw_records(&f);
    draw_models(&f);
    if (!isnan(f.undated_day))
        draw_files(&f);
    density_label_models(&f);
    panel_close(&f.p, VIEW_MAX_LABELS);
    return true;
}
