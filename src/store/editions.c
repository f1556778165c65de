#include "store/editions.h"

#include "store/store.h"
#include "table/date.h"

static int compare_run_starts(const void *a, const void *b) {
    uint64_t x = ((const planned_task *)a)->run_start_us, y = ((const planned_task *)b)->run_start_us;
    return (x > y) - (x < y);
}

/* Names are interned. */
static guint hash_dataset(const void *task) {
    return g_direct_hash(((const planned_task *)task)->dataset);
}

static gboolean is_same_dataset(const void *first, const void *second) {
    const planned_task *a = first, *b = second;
    return a->dataset == b->dataset && a->selection == b->selection;
}

/* When each edition's first run started. */
static GArray *find_starts(const GArray *tasks) {
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GHashTable) listed = g_hash_table_new(hash_dataset, is_same_dataset);
    for (size_t first = 0, end; first < tasks->len; first = end) {
        planned_task *run = &g_array_index(tasks, planned_task, first);
        bool is_new = first == 0;
        for (end = first; end < tasks->len && !compare_run_starts(run, run + (end - first)); end++) {
            const planned_task *t = run + (end - first), *earlier = g_hash_table_lookup(listed, t);
            is_new |= earlier && digest_compare(earlier->text_digest, t->text_digest);
        }
        if (is_new) {
            g_array_append_val(starts, run->run_start_us);
            g_hash_table_remove_all(listed);
        }
        for (size_t i = 0; i < end - first; i++)
            g_hash_table_add(listed, run + i);
    }
    return starts;
}

/* Runs that start at *end_us or later are no part of it. */
static bool find_end(const GArray *starts, const char *wanted, uint64_t *end_us, errbuf *err) {
    guint64 number;
    double first_day, last_day;
    if (g_ascii_string_to_unsigned(wanted, 10, 1, starts->len, &number, NULL)) {
        *end_us = number < starts->len ? g_array_index(starts, uint64_t, number) : UINT64_MAX;
        return true;
    }
    if (!date_parse(wanted, &first_day, &last_day, err))
        return error_usage(err, "--edition: \"%s\" is neither a date nor a number from 1 to %u", wanted, starts->len);
    *end_us = (uint64_t)MAX(last_day + 1 - date_day(1970, 1, 1), 0) * G_TIME_SPAN_DAY;
    return *end_us > g_array_index(starts, uint64_t, 0) ||
           error_usage(err, "--edition: no run had started by the end of %s", wanted);
}

bool editions_choose(GArray *tasks, const char *wanted, results_edition *found, errbuf *err) {
    g_array_sort(tasks, compare_run_starts);
    g_autoptr(GArray) starts = find_starts(tasks);
    uint64_t end_us = UINT64_MAX;
    if (wanted && !find_end(starts, wanted, &end_us, err))
        return false;
    size_t n_kept = tasks->len, number = starts->len;
    while (g_array_index(tasks, planned_task, n_kept - 1).run_start_us >= end_us)
        n_kept--;
    while (g_array_index(starts, uint64_t, number - 1) >= end_us)
        number--;
    *found = (results_edition){number, g_array_index(tasks, planned_task, n_kept - 1).run_start_us};
    g_array_set_size(tasks, n_kept);
    return true;
}
