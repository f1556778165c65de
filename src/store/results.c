#include "store/results.h"

#include "rows/read.h"
#include "store/store.h"
#include "table/decode.h"

static bool is_folder(const char *path) {
    return !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool read_folders(const char *const *paths, const results_query *query, GPtrArray *rows, errbuf *err) {
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (; *paths; paths++)
        if (is_folder(*paths))
            g_ptr_array_add(folders, (char *)*paths);
    g_ptr_array_add(folders, NULL);
    g_autoptr(GPtrArray) results = result_list_new();
    if (folders->pdata[0] && !store_read_results((const char *const *)folders->pdata, results, err))
        return false;
    rows_add_results(rows, results, query->wants_positions);
    return true;
}

static bool read_file(const char *path, GPtrArray *rows, errbuf *err) {
    const char *name = g_str_equal(path, "-") ? "standard input" : path;
    g_autofree char *text = decode_file(path, err);
    return text ? read_rows(name, text, rows, err) : error_at(err, "%s", name);
}

GPtrArray *results_read(const char *const *paths, const results_query *query, errbuf *err) {
    g_autoptr(GPtrArray) rows = rows_new();
    if (!read_folders(paths, query, rows, err))
        return NULL;
    for (; *paths; paths++)
        if (!is_folder(*paths) && !read_file(*paths, rows, err))
            return NULL;
    return g_steal_pointer(&rows);
}
