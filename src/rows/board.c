#include "rows/board.h"

#include <math.h>

enum { MAX_BOARDS = 1000, MAX_CELLS = 2 * 1000 * 1000 };

static void entry_free(void *data) {
    board_entry *entry = data;
    g_hash_table_unref(entry->cells);
    g_free(entry);
}

static void board_free(void *data) {
    board *b = data;
    g_ptr_array_unref(b->columns);
    g_ptr_array_unref(b->entries);
    g_ptr_array_unref(b->splits);
    g_hash_table_unref(b->column_of);
    g_hash_table_unref(b->entry_of);
    g_hash_table_unref(b->split_by_dataset);
    g_hash_table_unref(b->positions_by_dataset);
    g_free(b);
}

static board *board_add(GPtrArray *boards, row_measure measure, const row *settings) {
    board *b = g_new(board, 1);
    *b = (board){.measure = measure,
                 .settings = settings,
                 .columns = g_ptr_array_new_with_free_func(g_free),
                 .entries = g_ptr_array_new_with_free_func(entry_free),
                 .splits = g_ptr_array_new_with_free_func(board_free),
                 .column_of = g_hash_table_new(NULL, NULL),
                 .entry_of = g_hash_table_new(NULL, NULL),
                 .split_by_dataset = g_hash_table_new(NULL, NULL),
                 .positions_by_dataset = g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(boards, b);
    return b;
}

const board_column *board_column_at(const board *b, guint column) {
    return b->columns->pdata[column];
}

const row *board_cell(const board *b, const board_entry *entry, guint column) {
    return g_hash_table_lookup(entry->cells, board_column_at(b, column)->name);
}

const row *board_scored_cell(const board *b, const board_entry *entry, guint column) {
    const row *r = board_cell(b, entry, column);
    return r && !r->missing ? r : NULL;
}

double board_value(const board *b, const board_entry *entry, guint column) {
    if (column == b->columns->len)
        return entry->average;
    const row *r = board_scored_cell(b, entry, column);
    return r ? row_value(r, b->measure) : NAN;
}

double board_margin(const board *b, const board_entry *entry, guint column) {
    if (column == b->columns->len)
        return entry->margin;
    const row *r = board_scored_cell(b, entry, column);
    return r ? row_margin(r, b->measure) : NAN;
}

bool board_entry_any_cell(const board *b, const board_entry *entry, bool (*test)(const row *)) {
    for (guint column = 0; column < b->columns->len; column++) {
        const row *r = board_scored_cell(b, entry, column);
        if (r && test(r))
            return true;
    }
    return false;
}

bool board_any_cell(const board *b, bool (*test)(const row *)) {
    for (guint i = 0; i < b->entries->len; i++)
        if (board_entry_any_cell(b, b->entries->pdata[i], test))
            return true;
    return false;
}

bool board_has_intervals(const board *b) {
    for (guint i = 0; i < b->entries->len; i++)
        for (guint column = 0; column < b->columns->len; column++)
            if (!isnan(board_margin(b, b->entries->pdata[i], column)))
                return true;
    return false;
}

static bool are_equal(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool both_known_and_differ(const char *a, const char *b) {
    return a && b && a != b;
}

/* Without a hash of the text, only rows of one file are known to have been measured alike. */
static bool settings_match(const row *a, const row *b, row_measure measure) {
    if (measure == MEASURE_DIVERGENCE && (a->reference != b->reference || a->reference_hash != b->reference_hash))
        return false;
    bool is_text_known = (a->text_hash || a->missing) && (b->text_hash || b->missing);
    return a->protocol == b->protocol && are_equal(a->chunk, b->chunk) && are_equal(a->stride, b->stride) &&
           a->selection == b->selection && (is_text_known || a->source == b->source);
}

static bool text_matches(const board *b, const GPtrArray *batch) {
    for (guint i = 0; i < batch->len; i++) {
        const row *r = batch->pdata[i];
        const board_column *column = r->group ? NULL : g_hash_table_lookup(b->column_of, r->dataset);
        if (column && both_known_and_differ(column->facts->text_hash, r->text_hash))
            return false;
    }
    return true;
}

static board *board_for(GPtrArray *boards, row_measure measure, const GPtrArray *batch) {
    bool has_rival_text = false;
    for (guint i = 0; i < boards->len; i++) {
        board *b = boards->pdata[i];
        if (!settings_match(b->settings, batch->pdata[0], measure))
            continue;
        if (text_matches(b, batch))
            return b;
        has_rival_text = b->has_rival_text = true;
    }
    board *b = board_add(boards, measure, batch->pdata[0]);
    b->has_rival_text = has_rival_text;
    return b;
}

static board *split_for(board *b, const row *r) {
    GHashTable *by_dataset = row_is_by_position(r) ? b->positions_by_dataset : b->split_by_dataset;
    board *split = g_hash_table_lookup(by_dataset, r->dataset);
    if (!split) {
        split = board_add(b->splits, b->measure, r);
        split->is_by_position = row_is_by_position(r);
        split->split_of = r->dataset;
        g_hash_table_insert(by_dataset, (char *)r->dataset, split);
    }
    return split;
}

static board_column *column_for(board *b, const char *name, const row *r) {
    board_column *column = g_hash_table_lookup(b->column_of, name);
    if (!column) {
        column = g_memdup2(&(board_column){name, r}, sizeof *column);
        g_ptr_array_add(b->columns, column);
        g_hash_table_insert(b->column_of, (char *)name, column);
    }
    return column;
}

static board_entry *entry_for(board *b, const row *r) {
    board_entry *entry = g_hash_table_lookup(b->entry_of, r->model);
    if (!entry) {
        entry = g_new(board_entry, 1);
        *entry =
            (board_entry){r, g_hash_table_new(NULL, NULL), .average = NAN, .margin = NAN, .place = b->entries->len};
        g_ptr_array_add(b->entries, entry);
        g_hash_table_insert(b->entry_of, (char *)r->model, entry);
    }
    return entry;
}

/* The same result twice, as a baseline in two files, counts once; a spreadsheet may have cut its last digits. */
static bool results_differ(const row *a, const row *b, row_measure measure) {
    double allowed = fmax(fmax(row_precision_bound(a), row_precision_bound(b)), 1e-6) * row_value(a, measure);
    return fabs(row_value(a, measure) - row_value(b, measure)) > allowed;
}

static bool place_row(board *b, const row *r, errbuf *err) {
    const char *name = r->group ? r->group : r->dataset, *source = r->source ? r->source : "the stored results";
    board_column *column = column_for(b, name, r);
    board_entry *entry = entry_for(b, r);
    const row *earlier = g_hash_table_lookup(entry->cells, name);
    if (both_known_and_differ(entry->facts->model_hash, r->model_hash) ||
        both_known_and_differ(entry->facts->tokenizer_hash, r->tokenizer_hash))
        return error_set(err, "%s: two different models are called \"%s\"; rename one", source, r->model);
    if (both_known_and_differ(column->facts->text_hash, r->text_hash))
        return error_set(err, "%s: two different texts are called \"%s\"; rename one", source, name);
    if (earlier && results_differ(earlier, r, b->measure))
        return error_set(err, "%s: \"%s\" has two results on \"%s\", %g and %g; rename one or leave it out", source,
                         r->model, name, row_value(earlier, b->measure), row_value(r, b->measure));
    if ((uint64_t)b->entries->len * b->columns->len > MAX_CELLS)
        return error_set(err, "%s: a leaderboard may have at most %d cells", source, MAX_CELLS);
    if (!earlier || earlier->missing || (!r->missing && row_precision_bound(r) < row_precision_bound(earlier)))
        g_hash_table_insert(entry->cells, (char *)name, (row *)r);
    if (b->settings->missing && !r->missing)
        b->settings = r;
    if (entry->facts->missing && !r->missing)
        entry->facts = r;
    if (column->facts->missing && !r->missing)
        column->facts = r;
    return true;
}

/* A batch is what one source says of one model under one protocol. It goes to one board, whole. */
static GPtrArray *gather_batches(const GPtrArray *rows, row_measure measure) {
    GPtrArray *batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) batch_of = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rows->len; i++) {
        row *r = rows->pdata[i];
        if (!row_is_about(r, measure))
            continue;
        g_autofree char *key =
            g_strdup_printf("%p %p %p %a %a %p %p", r->source, r->model, r->protocol, r->chunk, r->stride, r->selection,
                            measure == MEASURE_DIVERGENCE ? r->reference_hash : NULL);
        GPtrArray *batch = g_hash_table_lookup(batch_of, key);
        if (!batch) {
            g_ptr_array_add(batches, batch = g_ptr_array_new());
            g_hash_table_insert(batch_of, g_steal_pointer(&key), batch);
        }
        g_ptr_array_add(batch, r);
    }
    return batches;
}

static bool place_batch(GPtrArray *boards, row_measure measure, const GPtrArray *batch, errbuf *err) {
    board *b = board_for(boards, measure, batch);
    for (guint i = 0; i < batch->len; i++) {
        const row *r = batch->pdata[i];
        if (!place_row(r->group ? split_for(b, r) : b, r, err))
            return false;
    }
    return boards->len <= MAX_BOARDS || error_set(err, "the results make more than %d leaderboards", MAX_BOARDS);
}

/* Samples and periods come after the whole. The sort is stable. */
static int compare_selections(const void *first, const void *second) {
    return !!(*(board *const *)first)->settings->selection - !!(*(board *const *)second)->settings->selection;
}

GPtrArray *boards_gather(const GPtrArray *rows, row_measure measure, errbuf *err) {
    g_autoptr(GPtrArray) boards = g_ptr_array_new_with_free_func(board_free);
    g_autoptr(GPtrArray) batches = gather_batches(rows, measure);
    for (guint i = 0; i < batches->len; i++)
        if (!place_batch(boards, measure, batches->pdata[i], err))
            return NULL;
    for (guint i = 0; i < boards->len; i++)
        board_rank(boards->pdata[i]);
    g_ptr_array_sort(boards, compare_selections);
    return g_steal_pointer(&boards);
}

GPtrArray *boards_gather_leading(const GPtrArray *rows, errbuf *err) {
    g_autoptr(GPtrArray) of_text = boards_gather(rows, MEASURE_RATE, err);
    GPtrArray *of_questions = of_text ? boards_gather(rows, MEASURE_ACC_NORM, err) : NULL;
    if (!of_questions)
        return NULL;
    g_ptr_array_extend_and_steal(of_text, of_questions);
    return g_steal_pointer(&of_text);
}
