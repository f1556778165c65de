#include "store/results.h"

#include "rows/read.h"
#include "store/latest_results.h"
#include "table/decode.h"

bool results_is_folder(const char *path) {
    return !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool read_folders(const char *const *paths, const results_query *query, name_filter *filter, GPtrArray *rows,
                         errbuf *err) {
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (; *paths; paths++)
        if (results_is_folder(*paths))
            g_ptr_array_add(folders, (char *)*paths);
    if (!folders->len)
        return !query->edition || error_usage(err, "only a results folder has editions");
    g_ptr_array_add(folders, NULL);
    g_autoptr(GPtrArray) results = result_list_new();
    if (!latest_results_read((const char *const *)folders->pdata, query, filter, results, err))
        return false;
    rows_add_results(rows, results, query->wants_positions);
    return true;
}

static bool read_file(const char *path, name_filter *filter, GPtrArray *rows, errbuf *err) {
    const char *name = g_str_equal(path, "-") ? "standard input" : path;
    g_autofree char *text = decode_file(path, err);
    if (!text)
        return error_at(err, "%s", name);
    g_autoptr(GPtrArray) all = rows_new();
    if (!read_rows(name, text, all, err))
        return false;
    for (guint i = 0; i < all->len; i++) {
        const row *r = all->pdata[i];
        if (name_filter_keeps(filter, r->model, r->run, r->dataset, r->selection))
            g_ptr_array_add(rows, g_steal_pointer(&all->pdata[i]));
    }
    return true;
}

GPtrArray *results_read(const char *const *paths, const results_query *query, errbuf *err) {
    g_autoptr(GPtrArray) rows = rows_new();
    g_autoptr(name_filter) filter = name_filter_new(query);
    if (!read_folders(paths, query, filter, rows, err))
        return NULL;
    for (; *paths; paths++)
        if (!results_is_folder(*paths) && !read_file(*paths, filter, rows, err))
            return NULL;
    bool ok = (query->globs_may_miss || name_filter_check(filter, err)) &&
              (rows->len || error_set(err, "there are no results to report"));
    return ok ? g_steal_pointer(&rows) : NULL;
}
