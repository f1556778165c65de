#include "report/side_tables.h"

#include <math.h>

#include "report/legend.h"

#define CLEAR_CHANGE "*"
static const char CLEAR_CHANGE_NOTE[] = CLEAR_CHANGE " a clear change: zero is outside its paired 95% interval.";

static void side_table_free(void *data) {
    side_table *t = data;
    for (guint i = 0; i < t->cells->len; i++)
        g_free(g_array_index(t->cells, side_cell, i).text);
    g_free(t->title);
    g_ptr_array_unref(t->headers);
    g_array_unref(t->lines);
    g_array_unref(t->cells);
    g_ptr_array_unref(t->notes);
    g_free(t);
}

static side_table *add_table(GPtrArray *tables, char *title) {
    side_table t = {title,
                    false,
                    false,
                    g_ptr_array_new(),
                    g_array_new(FALSE, FALSE, sizeof(side_line)),
                    g_array_new(FALSE, FALSE, sizeof(side_cell)),
                    g_ptr_array_new()};
    g_ptr_array_add(tables, g_memdup2(&t, sizeof t));
    return tables->pdata[tables->len - 1];
}

const side_cell *side_table_cell(const side_table *t, guint line, guint figure) {
    return &g_array_index(t->cells, side_cell, line * t->headers->len + figure);
}

static void add_note(side_table *t, const char *note) {
    if (!g_ptr_array_find(t->notes, note, NULL))
        g_ptr_array_add(t->notes, (char *)note);
}

typedef struct {
    int n_decimals;
    bool has_sign;
    const char *after;
} number_form;

static void add_number(side_table *t, double value, double margin, number_form form) {
    GString *text = g_string_new(NULL);
    if (!isnan(value))
        g_string_printf(text, form.has_sign ? "%+.*f" : "%.*f", form.n_decimals, value);
    if (!isnan(value) && !isnan(margin))
        g_string_append_printf(text, " ±%.*f", form.n_decimals, margin);
    g_string_append(text, isnan(value) || !form.after ? "" : form.after);
    g_array_append_vals(t->cells, &(side_cell){g_string_free(text, FALSE), value, margin}, 1);
}

static void add_change(side_table *t, const board *b, const board_entry *entry, const board_entry *base, guint column) {
    double value = board_value(b, entry, column), change = value - board_value(b, base, column);
    double margin = board_paired_margin(b, entry, base, column);
    bool is_clear = fabs(change) > margin && fabs(change) > fmax(entry->precision_bound, base->precision_bound) * value;
    add_number(t, change, margin, (number_form){legend_decimals(b), true, is_clear ? CLEAR_CHANGE : " "});
    if (is_clear)
        add_note(t, CLEAR_CHANGE_NOTE);
    if (!isnan(change) && isnan(margin))
        add_note(t, "A change has an interval only with per-document results, of two documents or more.");
}

/* In the order of training, where there is one. */
static int compare_lines(const void *first, const void *second) {
    const row *a = ((const side_line *)first)->facts, *b = ((const side_line *)second)->facts;
    if (isnan(a->step) || isnan(b->step))
        return (isnan(a->step) != 0) - (isnan(b->step) != 0);
    return a->run != b->run ? g_strcmp0(a->run, b->run) : (a->step > b->step) - (a->step < b->step);
}

static guint add_dataset_headers(side_table *t, const board *b, bool with_average) {
    for (guint column = 0; column < b->columns->len + (with_average && b->columns->len > 1); column++)
        g_ptr_array_add(t->headers, column < b->columns->len ? (char *)board_column_at(b, column)->name : "Average");
    return t->headers->len;
}

static void add_changes(GPtrArray *tables, const board *b, const board_entry *base) {
    side_table *t = add_table(tables, g_strdup_printf("Change from %s, in points; above zero is %s", base->facts->model,
                                                      row_higher_is_better(b->measure) ? "better" : "worse"));
    guint n_figures = add_dataset_headers(t, b, true);
    for (guint i = 0; i < b->entries->len; i++)
        if (b->entries->pdata[i] != base)
            g_array_append_vals(t->lines, &(side_line){.facts = ((board_entry *)b->entries->pdata[i])->facts}, 1);
    g_array_sort(t->lines, compare_lines);
    for (guint i = 0; i < t->lines->len; i++) {
        const board_entry *entry = g_hash_table_lookup(b->entry_of, g_array_index(t->lines, side_line, i).facts->model);
        for (guint column = 0; column < n_figures; column++)
            add_change(t, b, entry, base, column);
    }
}

/* ranking has one column. */
static void add_divergences(GPtrArray *tables, const board *ranking) {
    static const char *const headers[] = {"GB", "Mean KL", "99% KL", "Same top token", "Change in rate"};
    side_table *t = add_table(tables, g_strdup_printf("Divergence from %s on %s, in nats per token",
                                                      ranking->settings->reference, ranking->settings->dataset));
    t->is_ranked = t->is_divergence = true;
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        g_ptr_array_add(t->headers, (char *)headers[i]);
    for (guint i = 0; i < ranking->entries->len; i++) {
        const board_entry *entry = ranking->entries->pdata[i];
        const row *r = entry->facts;
        const char *mark = row_is_within_document(r) ? LEGEND_WITHIN_DOCUMENT : NULL;
        double change_margin = r->rate_change_high - r->rate_change;
        g_array_append_vals(t->lines, &(side_line){r, entry->rank, entry->verdict}, 1);
        g_array_append_vals(t->cells, &(side_cell){legend_size(r->size_gb), r->size_gb, NAN}, 1);
        add_number(t, entry->average, entry->margin, (number_form){6, false, isnan(entry->margin) ? NULL : mark});
        add_number(t, r->kl_divergence_p99, NAN, (number_form){6, false, NULL});
        add_number(t, 100 * r->top_token_agreement, NAN, (number_form){2, false, "%"});
        add_number(t, r->rate_change, change_margin, (number_form){4, true, isnan(change_margin) ? NULL : mark});
        if (entry->verdict != BOARD_APART)
            add_note(t, legend_verdict_notes[entry->verdict]);
    }
}

/* Appends the cells that have a figure. */
static void list_column(const board *b, guint column, GPtrArray *rows) {
    for (guint i = 0; i < b->entries->len; i++)
        if (board_scored_cell(b, b->entries->pdata[i], column))
            g_ptr_array_add(rows, (row *)board_cell(b, b->entries->pdata[i], column));
}

/* The same questions, ranked by another measure. */
static void add_ranking(GPtrArray *tables, const board *b, row_measure measure, const char *title) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (guint column = 0; column < b->columns->len; column++)
        list_column(b, column, rows);
    g_autoptr(GPtrArray) rankings = boards_gather(rows, measure, &(errbuf){0});
    if (!rankings || !rankings->len)
        return;
    const board *ranking = rankings->pdata[0];
    side_table *t = add_table(tables, g_strdup(title));
    t->is_ranked = true;
    guint n_figures = add_dataset_headers(t, ranking, true);
    for (guint i = 0; i < ranking->entries->len; i++) {
        const board_entry *entry = ranking->entries->pdata[i];
        g_array_append_vals(t->lines, &(side_line){entry->facts, entry->rank, entry->verdict}, 1);
        for (guint column = 0; column < n_figures; column++)
            add_number(t, board_value(ranking, entry, column), board_margin(ranking, entry, column),
                       (number_form){legend_decimals(ranking), false, NULL});
        if (entry->verdict != BOARD_APART)
            add_note(t, legend_verdict_notes[entry->verdict]);
    }
}

static bool is_truncated(const row *r) {
    return r->truncated > 0;
}

static void add_truncations(GPtrArray *tables, const board *b) {
    side_table *t = add_table(tables, g_strdup("Prompts that were truncated, and so lost their start"));
    add_dataset_headers(t, b, false);
    for (guint i = 0; i < b->entries->len; i++) {
        const board_entry *entry = b->entries->pdata[i];
        if (!board_entry_any_cell(b, entry, is_truncated))
            continue;
        g_array_append_vals(t->lines, &(side_line){.facts = entry->facts}, 1);
        for (guint column = 0; column < b->columns->len; column++) {
            const row *r = board_scored_cell(b, entry, column);
            add_number(t, r ? r->truncated : NAN, NAN, (number_form){0, false, NULL});
        }
    }
}

static side_table *start_flips(GPtrArray *tables, const row *r) {
    static const char *const headers[] = {"GB", "acc", "To right", "To wrong", "acc_norm", "To right", "To wrong"};
    side_table *t =
        add_table(tables, g_strdup_printf("Change from %s on %s, and answers that flipped, in %% of the questions",
                                          r->reference, r->dataset));
    for (size_t i = 0; i < 1 + 3 * (legend_is_cloze(r) ? N_ACCURACIES : 1); i++)
        g_ptr_array_add(t->headers, (char *)headers[i]);
    return t;
}

/* rows are of one dataset. Each reference gets a table. */
static void add_flips(GPtrArray *tables, const GPtrArray *rows) {
    g_autoptr(GHashTable) table_of = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const row *r = rows->pdata[i];
        if (!r->reference)
            continue;
        side_table *t = g_hash_table_lookup(table_of, r->reference);
        if (!t)
            g_hash_table_insert(table_of, (char *)r->reference, t = start_flips(tables, r));
        g_array_append_vals(t->lines, &(side_line){.facts = r}, 1);
        g_array_append_vals(t->cells, &(side_cell){legend_size(r->size_gb), r->size_gb, NAN}, 1);
        for (const row_flips *f = r->flips; f < r->flips + t->headers->len / 3; f++) {
            bool is_clear = f->change_low > 0 || f->change_high < 0;
            add_number(t, f->change, f->change_high - f->change, (number_form){2, true, is_clear ? CLEAR_CHANGE : " "});
            add_number(t, f->to_right, NAN, (number_form){2, false, NULL});
            add_number(t, f->to_wrong, NAN, (number_form){2, false, NULL});
            if (is_clear)
                add_note(t, CLEAR_CHANGE_NOTE);
        }
    }
}

GPtrArray *side_tables_of(const board *b, const char *against) {
    GPtrArray *tables = g_ptr_array_new_with_free_func(side_table_free);
    if (board_any_cell(b, legend_is_cloze))
        add_ranking(tables, b, MEASURE_ACC, "By acc, which does not allow for a choice's length");
    add_ranking(tables, b, MEASURE_ANSWER_BITS, "By the right answer's bits per byte; lower is better");
    if (board_any_cell(b, is_truncated))
        add_truncations(tables, b);
    const board_entry *base = g_hash_table_lookup(b->entry_of, row_intern(against));
    if (base && b->entries->len > 1)
        add_changes(tables, b, base);
    for (guint column = 0; column < b->columns->len; column++) {
        g_autoptr(GPtrArray) rows = g_ptr_array_new();
        list_column(b, column, rows);
        if (legend_is_of_questions(b))
            add_flips(tables, rows);
        g_autoptr(GPtrArray) rankings = boards_gather(rows, MEASURE_DIVERGENCE, &(errbuf){0});
        for (guint i = 0; rankings && i < rankings->len; i++)
            add_divergences(tables, rankings->pdata[i]);
    }
    return tables;
}
