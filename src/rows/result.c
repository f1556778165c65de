#include "rows/result.h"

static void result_free(void *data) {
    result *r = data;
    g_clear_pointer(&r->units.bytes, g_array_unref);
    g_clear_pointer(&r->units.nats, g_array_unref);
    g_clear_pointer(&r->units.reference_nats, g_array_unref);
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
