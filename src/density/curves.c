#include "density/curves.h"

#include <math.h>

#include "base/log.h"
#include "density/comparable.h"

static void free_curve(void *data) {
    g_array_unref(((curve *)data)->points);
    g_free(data);
}

static void free_panel(void *data) {
    g_ptr_array_unref(((curve_panel *)data)->curves);
    g_free(data);
}

void curves_free(curves *all) {
    if (!all)
        return;
    g_ptr_array_unref(all->panels);
    g_ptr_array_unref(all->names);
    g_free(all);
}

static const row_measure measures[N_CURVE_FIGURES] = {MEASURE_RATE, MEASURE_ACC_NORM, MEASURE_ANSWER_BITS};

static curve_panel *add_panel(curves *all, const char *name, row_measure measure) {
    curve_figure figure = 0;
    while (figure < N_CURVE_FIGURES - 1 && measures[figure] != measure)
        figure++;
    curve_panel *p = g_new(curve_panel, 1);
    *p = (curve_panel){name, figure, g_ptr_array_new_with_free_func(free_curve)};
    g_ptr_array_add(all->panels, p);
    return p;
}

static curve *add_curve(curve_panel *p, const char *name, size_t series, bool is_ranked) {
    curve *c = g_new(curve, 1);
    *c = (curve){.name = name,
                 .series = series,
                 .is_ranked = is_ranked,
                 .points = g_array_new(FALSE, FALSE, sizeof(curve_point))};
    g_ptr_array_add(p->curves, c);
    return c;
}

static void add_point(curve *c, const row *r, double x, estimate value) {
    g_array_append_vals(c->points,
                        &(curve_point){r->model,
                                       x,
                                       value,
                                       {NAN, NAN, NAN},
                                       r->tokens_seen,
                                       r->position_first,
                                       r->position_last,
                                       r->tokens,
                                       r->nats},
                        1);
}

static size_t find_series(curves *all, const char *name) {
    guint place = all->names->len;
    if (!g_ptr_array_find(all->names, name, &place))
        g_ptr_array_add(all->names, (char *)name);
    return place;
}

static bool is_checkpoint(const board_entry *entry) {
    return !isnan(entry->facts->step);
}

static const char *run_of(const board_entry *entry) {
    return entry->facts->run ? entry->facts->run : row_intern("run");
}

static int compare_steps(const void *a, const void *b) {
    double x = (*(board_entry *const *)a)->facts->step, y = (*(board_entry *const *)b)->facts->step;
    return (x > y) - (x < y);
}

/* For each series, its checkpoints by step. */
static GPtrArray *gather_runs(curves *all, const board *b) {
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < b->entries->len; i++) {
        board_entry *entry = b->entries->pdata[i];
        if (entry->facts->missing && b->measure != MEASURE_ANSWER_BITS)
            log_message(LOG_WARNING, "%s is left out: %s", entry->facts->model, entry->facts->missing);
        if (!is_checkpoint(entry) || entry->facts->missing)
            continue;
        size_t series = find_series(all, run_of(entry));
        while (runs->len <= series)
            g_ptr_array_add(runs, g_ptr_array_new());
        g_ptr_array_add(runs->pdata[series], entry);
    }
    for (guint i = 0; i < runs->len; i++)
        g_ptr_array_sort(runs->pdata[i], compare_steps);
    return runs;
}

static const board_entry *find_best(const board *b, const GPtrArray *run, guint column) {
    const board_entry *best = NULL;
    double sign = row_higher_is_better(b->measure) ? -1 : 1, least = INFINITY;
    for (guint i = 0; i < run->len; i++)
        if (sign * board_value(b, run->pdata[i], column) < least)
            least = sign * board_value(b, best = run->pdata[i], column);
    return best;
}

static void add_run(curve_panel *p, const board *b, const GPtrArray *run, size_t series, guint column) {
    const board_entry *best = find_best(b, run, column);
    if (!best)
        return;
    curve *c = add_curve(p, run_of(best), series, !comparable_excludes(b, best));
    size_t best_place = 0;
    for (guint i = 0; i < run->len; i++) {
        const board_entry *entry = run->pdata[i];
        estimate value = comparable_estimate(b, entry, column);
        if (isnan(value.value))
            continue;
        double change = value.value - board_value(b, best, column),
               margin = board_paired_margin(b, entry, best, column);
        best_place = entry == best ? c->points->len : best_place;
        add_point(c, entry->facts, entry->facts->step, value);
        g_array_index(c->points, curve_point, c->points->len - 1).change =
            (estimate){change, change - margin, change + margin};
    }
    c->best = &g_array_index(c->points, curve_point, best_place);
}

static void add_training_panel(curves *all, const board *b, const GPtrArray *runs, guint column) {
    const char *dataset = column < b->columns->len ? board_column_at(b, column)->name : "Average";
    g_autofree char *name = g_strjoin(", ", dataset, b->measure == MEASURE_RATE ? NULL : b->settings->selection, NULL);
    curve_panel *p = add_panel(all, row_intern(name), b->measure);
    for (guint series = 0; series < runs->len; series++)
        add_run(p, b, runs->pdata[series], series, column);
    for (guint i = 0; i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        if (is_checkpoint(entry) || isnan(board_value(b, entry, column)))
            continue;
        curve *level = add_curve(p, entry->facts->model, 0, !comparable_excludes(b, entry));
        level->is_level = true;
        add_point(level, entry->facts, NAN, comparable_estimate(b, entry, column));
    }
}

static void add_training_panels(curves *all, const board *b) {
    g_autoptr(GPtrArray) runs = gather_runs(all, b);
    if (runs->len > 0 && b->columns->len > 1 && b->measure == MEASURE_RATE)
        add_training_panel(all, b, runs, b->columns->len);
    for (guint column = 0; runs->len > 0 && column < b->columns->len; column++)
        add_training_panel(all, b, runs, column);
}

/* Each task has boards of its own, and none is averaged with another. */
static bool add_question_panels(curves *all, const GPtrArray *rows, curve_figure figure, errbuf *err) {
    g_autoptr(GPtrArray) boards = boards_gather(rows, measures[figure], err);
    for (guint i = 0; boards && i < boards->len; i++)
        add_training_panels(all, boards->pdata[i]);
    return boards;
}

static void add_position_panel(curves *all, const board *b, const board *split) {
    curve_panel *p = add_panel(all, split->split_of, b->measure);
    for (guint i = 0; i < split->entries->len; i++) {
        const board_entry *entry = split->entries->pdata[i],
                          *whole = g_hash_table_lookup(b->entry_of, entry->facts->model);
        curve *c = add_curve(p, entry->facts->model, find_series(all, entry->facts->model),
                             !whole || !comparable_excludes(b, whole));
        for (guint column = 0; column < split->columns->len; column++) {
            const row *r = board_scored_cell(split, entry, column);
            if (r)
                add_point(c, r, fmax((r->position_first + r->position_last) / 2, 0.5),
                          (estimate){r->compression_rate, NAN, NAN});
        }
    }
}

static bool add_text_panels(curves *all, const GPtrArray *rows, errbuf *err) {
    g_autoptr(GPtrArray) boards = boards_gather(rows, MEASURE_RATE, err);
    if (!boards || !comparable_has_models(boards))
        return boards;
    const board *b = comparable_board(boards, err);
    if (!b)
        return false;
    all->settings = comparable_settings(b);
    if (!all->is_by_position)
        add_training_panels(all, b);
    for (guint i = 0; all->is_by_position && i < b->splits->len; i++)
        if (((board *)b->splits->pdata[i])->is_by_position)
            add_position_panel(all, b, b->splits->pdata[i]);
    return true;
}

curves *curves_read(const measured_options *options, bool is_by_position, errbuf *err) {
    g_autoptr(GPtrArray) rows = comparable_read(options, is_by_position, err);
    if (!rows)
        return NULL;
    g_autoptr(curves) all = g_new(curves, 1);
    *all = (curves){.is_by_position = is_by_position,
                    .panels = g_ptr_array_new_with_free_func(free_panel),
                    .names = g_ptr_array_new()};
    bool ok = add_text_panels(all, rows, err);
    for (curve_figure figure = CURVE_ACCURACY; ok && !is_by_position && figure < N_CURVE_FIGURES; figure++)
        ok = add_question_panels(all, rows, figure, err);
    if (ok && all->panels->len == 0)
        ok = error_set(err, is_by_position ? "the results hold no loss by position; give a results folder, or the rows "
                                             "of compress_eval --positions"
                                           : "no model in the results has a step; a checkpoint's comes from its "
                                             "trainer_state.json, or from a name such as checkpoint-500");
    return ok ? g_steal_pointer(&all) : NULL;
}

const curve *curves_best_run(const curve_panel *p) {
    const curve *best = NULL;
    double sign = row_higher_is_better(measures[p->figure]) ? -1 : 1;
    for (guint i = 0; i < p->curves->len; i++) {
        const curve *c = p->curves->pdata[i];
        if (c->best && c->is_ranked && (!best || sign * c->best->value.value < sign * best->best->value.value))
            best = c;
    }
    return best;
}
