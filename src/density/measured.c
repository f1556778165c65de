#include "density/measured.h"

#include <math.h>

#include "base/log.h"
#include "density/comparable.h"
#include "density/names.h"
#include "stats/frontier.h"

static bool is_complete(const board *b, guint column) {
    for (guint i = 0; i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        if (!entry->facts->missing && !row_is_baseline(entry->facts) && !board_scored_cell(b, entry, column)) {
            log_message(LOG_WARNING, "%s is left out of the mean, as %s was not scored on it",
                        board_column_at(b, column)->name, entry->facts->model);
            return false;
        }
    }
    return true;
}

/* The board's rows on the datasets that every model was scored on. Release with g_ptr_array_unref(). */
static GPtrArray *find_common_rows(const board *b) {
    GPtrArray *rows = g_ptr_array_new();
    for (guint column = 0; column < b->columns->len; column++) {
        if (!is_complete(b, column))
            continue;
        for (guint i = 0; i < b->entries->len; i++) {
            const row *cell = board_scored_cell(b, b->entries->pdata[i], column);
            if (cell)
                g_ptr_array_add(rows, (row *)cell);
        }
    }
    for (guint i = 0; i < b->entries->len; i++) {
        const row *facts = ((board_entry *)b->entries->pdata[i])->facts;
        if (facts->missing)
            log_message(LOG_WARNING, "%s is left out: %s", facts->model, facts->missing);
    }
    return rows;
}

static measured_file *describe(const board *b, const board_entry *entry) {
    const row *r = entry->facts;
    bool is_rate = b->measure == MEASURE_RATE;
    measured_file f = {.name = r->model,
                       .is_chat_tuned = is_rate && row_is_chat_tuned(r),
                       .size_gb = r->size_gb > 1e-9 ? r->size_gb : NAN,
                       .parameters_b = r->parameters > 0 ? r->parameters / 1e9 : NAN,
                       .value = comparable_estimate(b, entry, b->columns->len),
                       .cache_gb_per_token = r->cache_bytes_per_token / 1e9,
                       .fixed_cache_gb = r->cache_fixed_bytes / 1e9,
                       .density = NAN,
                       .mmlu = {NAN, NAN, NAN},
                       .caveat = is_rate && board_entry_any_cell(b, entry, row_is_lossy) ? MEASURED_LOSSY
                                 : is_rate && row_is_chat_tuned(r)                       ? "tuned for chat"
                                                                                         : NULL,
                       .is_ranked = !comparable_excludes(b, entry),
                       .is_tied = entry->verdict == BOARD_TIED,
                       .row = NO_ROW,
                       .equivalent = NAN,
                       .predicted = {NAN, NAN, NAN},
                       .memory_gb = NAN};
    if (isnan(f.size_gb) && !row_is_baseline(r))
        log_message(LOG_WARNING, "%s has no size", f.name);
    return g_memdup2(&f, sizeof f);
}

/* The ranked come first. The sort is stable, so the leaderboard's order stays, but of equals the smaller wins. */
static int compare_files(const void *a, const void *b) {
    const measured_file *x = *(measured_file *const *)a, *y = *(measured_file *const *)b;
    if (x->is_ranked != y->is_ranked)
        return y->is_ranked - x->is_ranked;
    double first = x->value.value, second = y->value.value;
    if (first == second) {
        first = isnan(x->size_gb) ? INFINITY : x->size_gb;
        second = isnan(y->size_gb) ? INFINITY : y->size_gb;
    }
    return (first > second) - (first < second);
}

static void add_files(measured *m, const board *b) {
    double xz_rate = NAN;
    for (guint i = 0; i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        measured_file *f = describe(b, entry);
        g_ptr_array_add(row_is_baseline(entry->facts) ? m->baselines : m->files, f);
        if (row_is_baseline(entry->facts) &&
            g_str_has_prefix(entry->facts->kernels ? entry->facts->kernels : f->name, "xz"))
            xz_rate = f->value.value;
    }
    g_ptr_array_sort(m->files, compare_files);
    g_autoptr(GPtrArray) unranked = g_ptr_array_new();
    for (guint i = 0; i < m->files->len; i++) {
        measured_file *f = m->files->pdata[i];
        if (!f->is_ranked)
            g_ptr_array_add(unranked, (char *)f->name);
        else if (f->value.value > 0 && f->value.value < xz_rate)
            f->density = log(xz_rate / f->value.value) / f->size_gb;
    }
    g_autofree char *names = names_join(unranked, 20);
    if (unranked->len > 0)
        log_message(LOG_WARNING, "not ranked, as the tokenizer dropped or rewrote over 0.1%% of the bytes: %s", names);
    for (guint column = 0; column < b->columns->len; column++)
        g_ptr_array_add(m->datasets, (char *)board_column_at(b, column)->name);
    m->settings = comparable_settings(b);
}

static bool add_values(measured *m, const GPtrArray *boards, errbuf *err) {
    const board *chosen = comparable_board(boards, err);
    if (!chosen)
        return false;
    g_autoptr(GPtrArray) common = find_common_rows(chosen);
    if (common->len == 0)
        return error_set(err, "the results have no dataset that every model was scored on");
    g_autoptr(GPtrArray) complete = boards_gather(common, chosen->measure, err);
    if (complete)
        add_files(m, complete->pdata[0]);
    return complete;
}

static bool add_mmlu(measured *m, GHashTable *files_by_name, const board *b, const board_entry *entry, errbuf *err) {
    measured_file *f = g_hash_table_lookup(files_by_name, entry->facts->model);
    if (!f) {
        g_ptr_array_add(m->files, f = describe(b, entry));
        g_hash_table_insert(files_by_name, (char *)f->name, f);
        f->value = (estimate){NAN, NAN, NAN};
        f->is_ranked = false;
    }
    if (entry->facts->truncated > 0)
        log_message(LOG_WARNING, "%s: its context cut %.0f of MMLU's prompts short, which may lower its score", f->name,
                    entry->facts->truncated);
    for (guint column = 0; column < b->columns->len && isnan(f->mmlu.value); column++)
        f->mmlu = comparable_estimate(b, entry, column);
    return !(fabs(f->size_gb / entry->facts->size_gb - 1) > 0.01) ||
           error_set(err, "two files of different sizes are called \"%s\"; rename one", f->name);
}

static bool add_mmlus(measured *m, const GPtrArray *rows, errbuf *err) {
    g_autoptr(GPtrArray) full_runs = g_ptr_array_new();
    bool has_others = false;
    for (guint i = 0; i < rows->len; i++) {
        const row *r = rows->pdata[i];
        if (row_is_mmlu(r) && !r->missing)
            g_ptr_array_add(full_runs, (row *)r);
        else
            has_others |= row_is_of_questions(r) && !r->group;
    }
    if (has_others)
        log_message(LOG_NOTE, "of the results on questions, only the full five-shot mmlu counts as MMLU");
    g_autoptr(GHashTable) files_by_name = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < m->files->len; i++)
        g_hash_table_insert(files_by_name, (char *)((measured_file *)m->files->pdata[i])->name, m->files->pdata[i]);
    g_autoptr(GPtrArray) boards = boards_gather(full_runs, MEASURE_ACC, err);
    for (guint i = 0; boards && i < boards->len; i++)
        for (guint j = 0; j < ((board *)boards->pdata[i])->entries->len; j++)
            if (!add_mmlu(m, files_by_name, boards->pdata[i], ((board *)boards->pdata[i])->entries->pdata[j], err))
                return false;
    return boards;
}

measured *measured_from_rows(const GPtrArray *rows, bool is_divergence, errbuf *err) {
    g_autoptr(measured) m = g_new(measured, 1);
    *m = (measured){.is_divergence = is_divergence,
                    .files = g_ptr_array_new_with_free_func(g_free),
                    .baselines = g_ptr_array_new_with_free_func(g_free),
                    .datasets = g_ptr_array_new()};
    g_autoptr(GPtrArray) boards = boards_gather(rows, is_divergence ? MEASURE_DIVERGENCE : MEASURE_RATE, err);
    if (!boards || (comparable_has_models(boards) && !add_values(m, boards, err)) ||
        (!is_divergence && !add_mmlus(m, rows, err)))
        return NULL;
    if (m->files->len > 0)
        return g_steal_pointer(&m);
    error_set(err, is_divergence ? "the results hold no KL divergence; compress_eval measures it with --reference MODEL"
                                 : "the results hold no language model's compression rate or full MMLU");
    return NULL;
}

measured *measured_read(const measured_options *options, bool is_divergence, errbuf *err) {
    g_autoptr(GPtrArray) rows = comparable_read(options, false, err);
    return rows ? measured_from_rows(rows, is_divergence, err) : NULL;
}

void measured_free(measured *m) {
    if (!m)
        return;
    g_ptr_array_unref(m->files);
    g_ptr_array_unref(m->baselines);
    g_ptr_array_unref(m->datasets);
    g_free(m);
}

GPtrArray *measured_frontier(const GPtrArray *files) {
    frontier *candidates = frontier_new();
    for (size_t i = 0; i < files->len; i++) {
        measured_file *file = files->pdata[i];
        if (file->is_ranked)
            frontier_add(candidates, file->size_gb, -file->value.value, file);
    }
    GPtrArray *best = frontier_finish(candidates);
    for (size_t i = 0; i < best->len; i++)
        ((measured_file *)best->pdata[i])->is_frontier = true;
    return best;
}
