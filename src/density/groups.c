#include "density/groups.h"

#include "base/text.h"
#include "table/number.h"

static group *add_group(GPtrArray *groups, const char *name) {
    group *g = g_new(group, 1);
    *g = (group){name, g_array_new(FALSE, FALSE, sizeof(size_t))};
    g_ptr_array_add(groups, g);
    return g;
}

static void free_group(void *data) {
    group *g = data;
    g_array_unref(g->rows);
    g_free(g);
}

static int compare_groups(const void *a, const void *b) {
    return text_compare_naturally((*(group *const *)a)->name, (*(group *const *)b)->name);
}

GPtrArray *groups_split(const char *const *texts, const GArray *rows) {
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    if (!texts) {
        g_array_append_vals(add_group(groups, NULL)->rows, rows->data, rows->len);
        return groups;
    }
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < rows->len; i++) {
        size_t row = g_array_index(rows, size_t, i);
        const char *name = number_is_blank(texts[row]) ? "" : texts[row];
        g_autofree char *key = g_strstrip(g_ascii_strdown(name, -1));
        group *g = g_hash_table_lookup(by_key, key);
        if (!g)
            g_hash_table_insert(by_key, g_steal_pointer(&key), g = add_group(groups, name));
        g_array_append_val(g->rows, row);
    }
    g_ptr_array_sort(groups, compare_groups);
    return groups;
}
