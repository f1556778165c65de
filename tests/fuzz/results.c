/* Reads a results folder. The input is its files, each after a line "== PATH", as in tests/data/results.txt. */
#include <glib/gstdio.h>
#include <string.h>

#include "base/log.h"
#include "report/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Only the forms of name that a run makes, so that nothing is written outside the folder. */
static bool is_allowed(const char *name) {
    static GRegex *form;
    if (!form)
        form = g_regex_new("\\A(plans|documents|records/[0-9a-f]{32})/[0-9a-zA-Z-]{1,64}\\.jsonl\\z", G_REGEX_RAW, 0,
                           NULL);
    return g_regex_match(form, name, 0, NULL);
}

/* Adds each path after its folders. */
static void unpack(const char *text, const char *folder, GPtrArray *paths) {
    g_auto(GStrv) sections = g_strsplit(text, "== ", 20);
    for (char **section = sections; *section; section++) {
        char *name_end = strchr(*section, '\n');
        if (name_end)
            *name_end = '\0';
        if (!name_end || !is_allowed(*section))
            continue;
        char *path = g_build_filename(folder, *section, NULL), *parent = g_path_get_dirname(path);
        g_ptr_array_add(paths, g_str_has_prefix(*section, "records") ? g_path_get_dirname(parent) : g_strdup(parent));
        g_ptr_array_add(paths, parent);
        g_ptr_array_add(paths, path);
        g_mkdir_with_parents(parent, 0700);
        g_file_set_contents_full(path, name_end + 1, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    log_shift_verbosity(-2);
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    unpack(text ? text : "", folder, paths);
    FILE *out = fopen("/dev/null", "w");
    errbuf err = {0};
    if (!report_paths(out,
                      &(report_options){.format = size % 2 ? REPORT_CSV : REPORT_TABLE, .query.wants_positions = true},
                      (const char *[]){folder, NULL}, &err))
        g_assert(*err.message);
    fclose(out);
    for (size_t i = paths->len; i-- > 0;)
        g_remove(paths->pdata[i]);
    g_remove(folder);
    return 0;
}
