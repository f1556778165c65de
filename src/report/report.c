#include "report/report.h"

#include "report/legend.h"
#include "report/print.h"
#include "store/results.h"

const char *const report_format_names[] = {"table", "csv", "jsonl", "markdown", "html", NULL};

static bool require_complete(const GPtrArray *boards, errbuf *err) {
    g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < boards->len; i++)
        legend_list_missing(boards->pdata[i], missing);
    if (!missing->len)
        return true;
    /* A missing shard is missed by the board of every chunk size, and is named once. */
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < missing->len; i++)
        if (g_hash_table_add(named, missing->pdata[i]))
            g_string_append_printf(list, "%s%s", i ? "; " : "", (char *)missing->pdata[i]);
    return error_set(err, "work is missing: %s", list->str);
}

static bool report_rows(FILE *out, report_format format, const GPtrArray *rows, errbuf *err) {
    if (format == REPORT_CSV || format == REPORT_JSONL)
        rows_print(out, format == REPORT_CSV ? SHEET_CSV : SHEET_JSONL, rows);
    g_autoptr(GPtrArray) boards = boards_gather(rows, MEASURE_RATE, err);
    if (!boards)
        return false;
    if (format == REPORT_HTML)
        print_html(out, boards, rows);
    else if (format == REPORT_TABLE || format == REPORT_MARKDOWN)
        print_text(out, format == REPORT_TABLE ? SHEET_TABLE : SHEET_MARKDOWN, boards);
    fflush(out); /* So that the message about missing work comes after the board. */
    return require_complete(boards, err);
}

bool report_results(FILE *out, report_format format, const GPtrArray *results, errbuf *err) {
    g_autoptr(GPtrArray) rows = rows_new();
    rows_add_results(rows, results, false);
    return report_rows(out, format, rows, err);
}

bool report_paths(FILE *out, report_format format, const char *const *paths, errbuf *err) {
    g_autoptr(GPtrArray) rows = results_read(paths, &(results_query){0}, err);
    return rows && report_rows(out, format, rows, err);
}
