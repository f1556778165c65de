#include "rows/result.h"

#include <math.h>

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
    result_units_clear(&r->units);
    result_units_clear(&r->comparison.units);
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
