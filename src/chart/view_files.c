/* Measured compression rate or KL divergence against file size, with each model's quantizations joined. */
#include <math.h>
#include <string.h>

#include "chart/view.h"
#include "density/names.h"

static const double LEAST_DIVERGENCE = 1e-9;
static const stroke BEST_LINE = {.colour = INK, .width = 1.1, .opacity = 0.75, .dashes = DASHED};

/* One file, known by its model. */
typedef struct {
    const measured_file *file;
    char *key;
} entry;

/* The files of one model, by size. */
typedef struct {
    const entry *first, *end;
    const measured_file *best;
    bool is_on_frontier;
} series;

static void clear_entry(void *e) {
    g_free(((entry *)e)->key);
}

static int compare_entries(const void *a, const void *b) {
    const entry *x = a, *y = b;
    int order = strcmp(x->key, y->key);
    return order ? order : (x->file->size_gb > y->file->size_gb) - (x->file->size_gb < y->file->size_gb);
}

/* A logarithmic axis has no place for a file that is the same as the reference. */
static bool is_shown(const study *s, const measured_file *file) {
    return !isunordered(file->size_gb, file->value.value) &&
           (s->options->view == VIEW_COMPRESSION || file->value.value > LEAST_DIVERGENCE);
}

static GArray *sort_files(const study *s) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(entry));
    g_array_set_clear_func(entries, clear_entry);
    for (size_t i = 0; i < s->files->len; i++) {
        const measured_file *file = s->files->pdata[i];
        if (is_shown(s, file))
            g_array_append_vals(entries, &(entry){file, names_key(file->name)}, 1);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

/* Colours are few, so the models on the frontier get them first. */
static int compare_series(const void *a, const void *b) {
    const series *x = a, *y = b;
    if (x->is_on_frontier != y->is_on_frontier)
        return y->is_on_frontier - x->is_on_frontier;
    return (x->best->value.value > y->best->value.value) - (x->best->value.value < y->best->value.value);
}

static GArray *find_series(const GArray *entries) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(series));
    for (const entry *e = (entry *)entries->data, *end = e + entries->len; e < end;) {
        series one = {.first = e, .best = e->file};
        for (; e < end && !strcmp(e->key, one.first->key); e++) {
            one.best = e->file->value.value < one.best->value.value ? e->file : one.best;
            one.is_on_frontier |= e->file->is_frontier;
        }
        one.end = e;
        g_array_append_val(all, one);
    }
    g_array_sort(all, compare_series);
    return all;
}

static point point_of(const panel *p, const measured_file *file) {
    return panel_point(p, file->size_gb, file->value.value);
}

static mark_style style_of(const study *s, size_t rank) {
    mark_style grey = {.colour = GREY, .radius = 3.6F, .opacity = 1, .shape = CIRCLE};
    return rank < N_SERIES ? marks_series((int)rank) : marks_in_crowd(grey, s->files->len);
}

static void draw_series(panel *p, const study *s, const series *one, size_t rank) {
    mark_style style = style_of(s, rank);
    bool is_detailed = rank < N_SERIES || s->files->len <= VIEW_MAX_INTERVALS;
    g_autofree point *path = g_new(point, one->end - one->first);
    for (const entry *e = one->first; e < one->end; e++) {
        path[e - one->first] = point_of(p, e->file);
        if (is_detailed)
            panel_interval(p, e->file->size_gb, e->file->value, style.colour, 0.4);
        style.is_hollow = !e->file->is_ranked;
        panel_mark(p, point_of(p, e->file), style, rank < N_SERIES ? LAYER_TOP : LAYER_MAIN);
    }
    if (is_detailed)
        panel_line(p, path, one->end - one->first, (stroke){style.colour, 1.5, 0.8, SOLID}, OBSTACLE_LINE);
}

static void label_files(panel *p, const study *s, const GArray *all) {
    for (size_t i = 0; i < s->files->len; i++) {
        const measured_file *file = s->files->pdata[i];
        g_autofree char *name = study_highlights(s, file->name) ? names_short(file->name) : NULL;
        if (name)
            view_highlight(p, point_of(p, file), name);
    }
    size_t n_named = MIN(all->len, VIEW_MAX_LABELS);
    for (size_t rank = 0; rank < n_named; rank++) {
        const measured_file *best = g_array_index(all, series, rank).best;
        g_autofree char *name = names_short(best->name);
        lettering style = rank < N_SERIES ? STRONG_LABEL_TEXT : LABEL_TEXT;
        style.colour = rank < N_SERIES ? style_of(s, rank).colour : style.colour;
        if (rank < N_SERIES || s->files->len <= VIEW_MAX_INTERVALS || best->is_frontier)
            panel_label(p, point_of(p, best), name, style, rank < N_SERIES ? LABEL_REQUIRED : LABEL_WANTED);
    }
    for (size_t rank = 0; rank < MIN(n_named, N_SERIES) && s->files->len <= VIEW_MAX_INTERVALS; rank++)
        for (const entry *e = g_array_index(all, series, rank).first; e < g_array_index(all, series, rank).end; e++) {
            g_autofree char *quantization = NULL, *stem = names_stem(e->file->name, &quantization);
            panel_label(p, point_of(p, e->file), *quantization ? quantization : stem, LABEL_TEXT, LABEL_WANTED);
        }
}

static void write_rate_words(page *pg, const study *s, const char *datasets) {
    const measured *m = s->measured;
    const measured_file *best = study_best_file(s);
    g_autofree char *name = best ? names_short(best->name) : NULL;
    if (best)
        page_finding(pg, "The best file is %s, which compresses the text to %.2f%% with %.3g GB.", name,
                     best->value.value, best->size_gb);
    for (size_t i = 0; i < m->baselines->len; i++) {
        const measured_file *baseline = m->baselines->pdata[i];
        if (!isnan(baseline->value.value))
            page_finding(pg, "%s reaches %.1f%%.", baseline->name, baseline->value.value);
    }
    page_note(
        pg,
        "The compression rate is the size of the text as the model would encode it, as a share of its UTF-8 size: %s.",
        datasets);
    bool has_lossy = false, has_chat = false;
    for (size_t i = 0; i < s->files->len; i++) {
        const measured_file *file = s->files->pdata[i];
        has_lossy |= !file->is_ranked && is_shown(s, file);
        has_chat |= file->is_chat_tuned;
    }
    if (has_lossy)
        view_key_lossy(pg);
    if (has_chat)
        page_note(pg, "Some files seem tuned for chat, which raises the rate.");
}

static void write_divergence_words(page *pg, const study *s, const char *datasets) {
    const measured_file *best = study_best_file(s);
    g_autofree char *reference = names_short(s->measured->settings.reference),
                    *name = best ? names_short(best->name) : NULL;
    if (best)
        page_finding(pg, "The closest to %s is %s, at %.3g with %.3g GB.", reference, name, best->value.value,
                     best->size_gb);
    page_note(pg, "The KL divergence is of each file’s predictions from those of %s: %s.", reference, datasets);
    g_autoptr(GPtrArray) same = g_ptr_array_new();
    for (size_t i = 0; i < s->files->len; i++)
        if (((measured_file *)s->files->pdata[i])->value.value <= LEAST_DIVERGENCE)
            g_ptr_array_add(same, (char *)((measured_file *)s->files->pdata[i])->name);
    g_autofree char *names = names_join(same, 4);
    if (same->len > 0)
        page_note(pg, "Not drawn, having no divergence: %s.", names);
}

static void write_words(page *pg, const study *s) {
    const measured *m = s->measured;
    g_autofree char *names = names_join(m->datasets, 6),
                    *datasets = g_strconcat(m->datasets->len > 1 ? "the mean over " : "", names, NULL);
    page_finding(pg, "Lower is better.");
    page_key_line(pg, BEST_LINE, "Frontier: the best that fits");
    page_key_line(pg, (stroke){MUTED_INK, 1.5, 0.8, SOLID}, "One model’s quantizations");
    page_key_mark(pg, view_key_style(CIRCLE), "One file, with its 95% interval");
    (m->is_divergence ? write_divergence_words : write_rate_words)(pg, s, datasets);
    view_note_settings(pg, &m->settings);
    page_note(pg, "Intervals show how the figure varies with the text. Every file read the same text, so the gaps "
                  "between files are surer than they suggest.");
    view_note_source(pg, s);
}

static void draw_frontier(panel *p, const study *s) {
    g_autofree point *corners = g_new(point, s->file_frontier->len);
    size_t n = 0;
    for (size_t i = 0; i < s->file_frontier->len; i++)
        if (is_shown(s, s->file_frontier->pdata[i]))
            corners[n++] = point_of(p, s->file_frontier->pdata[i]);
    panel_steps(p, corners, n, BEST_LINE, 0);
}

bool view_files(page *pg, const study *s, errbuf *err) {
    bool is_rate = s->options->view == VIEW_COMPRESSION;
    g_autoptr(GArray) entries = sort_files(s);
    if (entries->len == 0)
        return error_set(err, "nothing to draw: no file in the results has a size%s",
                         is_rate ? " and a compression rate" : " and a divergence above 0");
    scale sizes = scale_empty(SCALE_LOG), values = scale_empty(is_rate ? SCALE_LINEAR : SCALE_LOG);
    for (size_t i = 0; i < entries->len; i++) {
        const measured_file *file = g_array_index(entries, entry, i).file;
        scale_include(&sizes, file->size_gb);
        scale_include(&values, file->value.value);
        scale_include(&values, file->value.low);
        scale_include(&values, file->value.high);
    }
    scale_pad(&sizes, 0.07, 0.13);
    scale_pad(&values, 0.06, 0.06);
    write_words(pg, s);

    page_draw(pg, 1);
    panel p = panel_open(pg->cv, axes_inset(pg->space, true), sizes, values);
    axes_left(&p, is_rate ? "Compression rate (%)" : "KL divergence (nats per token)");
    axes_bottom(&p, "File size (GB)");
    draw_frontier(&p, s);
    g_autoptr(GArray) all = find_series(entries);
    for (size_t rank = all->len; rank-- > 0;)
        draw_series(&p, s, &g_array_index(all, series, rank), rank);
    label_files(&p, s, all);
    panel_close(&p, 2 * VIEW_MAX_LABELS);
    return true;
}
