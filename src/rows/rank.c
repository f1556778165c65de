/* Averages, ranks and ties. The page's script follows the same rules when its reader chooses other datasets. */
#include <math.h>

#include "base/text.h"
#include "rows/board.h"
#include "stats/jackknife.h"

/* Datasets with the same text err together, so their margins, in margins[column], are first added as they are. */
static double margin_of_mean(const board *b, double *margins) {
    g_autoptr(GHashTable) margin_of_text = g_hash_table_new(NULL, NULL);
    for (guint column = 0; column < b->columns->len; column++) {
        const char *text = board_column_at(b, column)->facts->text_hash;
        double *earlier = g_hash_table_lookup(margin_of_text, text);
        if (earlier) {
            *earlier += margins[column];
            margins[column] = 0;
        } else if (text) {
            g_hash_table_insert(margin_of_text, (char *)text, &margins[column]);
        }
    }
    return jackknife_mean_margin(margins, b->columns->len);
}

static void take_average(const board *b, board_entry *entry) {
    guint n = b->columns->len;
    g_autofree double *margins = g_new(double, n);
    double sum = 0;
    for (guint column = 0; column < n; column++) {
        const row *r = board_scored_cell(b, entry, column);
        sum += board_value(b, entry, column);
        margins[column] = board_margin(b, entry, column);
        if (r && b->measure == MEASURE_RATE)
            entry->precision_bound = fmax(entry->precision_bound, row_precision_bound(r));
    }
    entry->average = sum / n;
    entry->margin = margin_of_mean(b, margins);
}

static double paired_margin(const board *b, const board_entry *first, const board_entry *second, guint column) {
    const row *x = board_scored_cell(b, first, column), *y = board_scored_cell(b, second, column);
    return x && y ? row_paired_margin(x, y, b->measure) : NAN;
}

double board_paired_margin(const board *b, const board_entry *first, const board_entry *second, guint column) {
    if (column < b->columns->len)
        return paired_margin(b, first, second, column);
    g_autofree double *margins = g_new(double, b->columns->len);
    for (guint i = 0; i < b->columns->len; i++)
        margins[i] = paired_margin(b, first, second, i);
    return margin_of_mean(b, margins);
}

/* A baseline compresses a lone document whole, and so has no interval. It is a yardstick, and is taken as exact. */
static double own_margin(const board_entry *entry) {
    return isnan(entry->margin) && row_is_baseline(entry->facts) ? 0 : entry->margin;
}

static board_verdict judge(const board *b, const board_entry *above, const board_entry *below, bool has_intervals) {
    double gap = fabs(below->average - above->average), margin = board_paired_margin(b, above, below, b->columns->len);
    double bound = fmax(fmax(above->precision_bound, below->precision_bound), 1e-12); /* Sums round, too. */
    if (gap <= bound * below->average || gap <= margin)
        return BOARD_TIED;
    /* However two models are correlated, the margin of their difference is at most the sum of their own. */
    return !isnan(margin) || !has_intervals || gap > own_margin(above) + own_margin(below) ? BOARD_APART
                                                                                           : BOARD_UNTESTED;
}

static int compare_averages(const void *first, const void *second, void *ranked) {
    const board_entry *a = *(board_entry *const *)first, *b = *(board_entry *const *)second;
    double sign = row_higher_is_better(((const board *)ranked)->measure) ? -1 : 1;
    double x = isnan(a->average) ? INFINITY : sign * a->average, y = isnan(b->average) ? INFINITY : sign * b->average;
    return x != y ? (x > y) - (x < y) : text_compare_naturally(a->facts->model, b->facts->model);
}

static guint place_on(const board *b, const void *split_entry) {
    const board_entry *entry = g_hash_table_lookup(b->entry_of, (*(board_entry *const *)split_entry)->facts->model);
    return entry ? entry->place : b->entries->len;
}

static int compare_places(const void *first, const void *second, void *b) {
    return (int)place_on(b, first) - (int)place_on(b, second);
}

static int compare_column_names(const void *first, const void *second) {
    const board_column *a = *(board_column *const *)first, *b = *(board_column *const *)second;
    double gap = a->facts->position_first - b->facts->position_first;
    return islessgreater(gap, 0) ? (gap > 0) - (gap < 0) : text_compare_naturally(a->name, b->name);
}

void board_rank(board *b) {
    bool has_intervals = board_has_intervals(b);
    for (guint i = 0; i < b->entries->len; i++)
        take_average(b, b->entries->pdata[i]);
    g_ptr_array_sort_with_data(b->entries, compare_averages, b);
    for (guint i = 0; i < b->entries->len; i++) {
        board_entry *entry = b->entries->pdata[i];
        entry->place = i;
        entry->rank = isfinite(entry->average) ? i + 1 : 0;
        if (entry->rank > 1)
            entry->verdict = judge(b, b->entries->pdata[i - 1], entry, has_intervals);
    }
    for (guint i = 0; i < b->splits->len; i++) {
        board *split = b->splits->pdata[i];
        g_ptr_array_sort_with_data(split->entries, compare_places, b);
        g_ptr_array_sort(split->columns, compare_column_names);
    }
}
