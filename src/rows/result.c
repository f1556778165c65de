#include "rows/result.h"

#include <math.h>
#include <string.h>

#include "stats/jackknife.h"

result_units result_units_copy(const result_units *units) {
    if (!units->amounts)
        return *units;
    return (result_units){units->n, units->is_within_document, g_array_ref(units->sizes), g_array_ref(units->amounts)};
}

void result_units_clear(result_units *units) {
    g_clear_pointer(&units->sizes, g_array_unref);
    g_clear_pointer(&units->amounts, g_array_unref);
    units->n = 0;
}

static const double *values_of(const GArray *array) {
    return &g_array_index(array, double, 0);
}

double result_units_margin(const result_units *units, const result_units *base) {
    if (!units->n || (base && (base->n != units->n || base->is_within_document != units->is_within_document)))
        return NAN;
    return jackknife_ratio_margin(values_of(units->amounts), base ? values_of(base->amounts) : NULL,
                                  values_of(units->sizes), units->n);
}

static void result_free(void *data) {
    result *r = data;
    if (!r)
        return;
    result_units_clear(&r->units);
    result_units_clear(&r->comparison.units);
    for (size_t kind = 0; kind < N_ACCURACIES; kind++)
        result_units_clear(&r->right[kind]);
    g_clear_pointer(&r->positions, g_array_unref);
    g_free(r);
}

GPtrArray *result_list_new(void) {
    return g_ptr_array_new_with_free_func(result_free);
}

result *result_list_add(GPtrArray *results) {
    result *r = g_new0(result, 1);
    g_ptr_array_add(results, r);
    return r;
}

void result_copy_figures(result *r, const result *heading, const result *figures) {
    *r = *figures;
    r->model = heading->model;
    r->dataset = heading->dataset;
    r->selection = heading->selection;
    r->made_by = heading->made_by;
    r->made_by.kernels = figures->made_by.kernels;
    r->units = result_units_copy(&figures->units);
    r->comparison.units = result_units_copy(&figures->comparison.units);
    for (size_t kind = 0; kind < N_ACCURACIES; kind++)
        r->right[kind] = result_units_copy(&figures->right[kind]);
    r->positions = figures->positions ? g_array_ref(figures->positions) : NULL;
}

double precision_bound(const char *scorer, const char *precision) {
    if (!scorer || g_str_equal(scorer, BASELINE_SCORER) || !g_strcmp0(precision, "exact"))
        return 0;
    /* A server or libllama computes in 16 or 8 bits, as `fast` does. */
    return g_strcmp0(precision, "high") == 0 ? 1e-4 : 3e-3;
}

void training_name_runs_apart(training_point *const *points, size_t n_points) {
    g_autoptr(GHashTable) longest = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) chosen = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) n_uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < n_points; i++) {
        const char *known = g_hash_table_lookup(longest, &points[i]->run_place.low);
        if (points[i]->run && (!known || strlen(points[i]->run) > strlen(known)))
            g_hash_table_insert(longest, &points[i]->run_place.low, (char *)points[i]->run);
    }
    for (size_t i = 0; i < n_points; i++) {
        uint64_t *place = &points[i]->run_place.low;
        char *name = points[i]->run ? g_hash_table_lookup(longest, place) : NULL;
        if (name && !g_hash_table_contains(chosen, place)) {
            size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(n_uses, name)) + 1;
            g_hash_table_insert(n_uses, name, GSIZE_TO_POINTER(number));
            g_autofree char *numbered = g_strdup_printf("%s (%zu)", name, number);
            g_hash_table_insert(chosen, place, number > 1 ? (char *)g_intern_string(numbered) : name);
        }
        points[i]->run = name ? g_hash_table_lookup(chosen, place) : NULL;
    }
}
