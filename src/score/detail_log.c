#include "score/detail_log.h"

#include <errno.h>
#include <string.h>

#include "base/output.h"

struct detail_log {
    const char *path;
    output *file;
    sheet *rows;
};

/* Whoever takes the option for a switch writes a dataset after it. */
static bool check_replaceable(const char *path, const work_kind *work, errbuf *err) {
    FILE *old = !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : NULL;
    if (!old)
        return true;
    g_autofree char *header = g_strjoinv(",", (char **)work->log_headers);
    g_autofree char *start = g_malloc(strlen(header));
    bool is_ours = !memcmp(start, header, fread(start, 1, strlen(header), old));
    fclose(old);
    return is_ours || error_usage(err, "%s would overwrite %s, which holds something else; name a new file",
                                  work->log_option, path);
}

detail_log *detail_log_open(const char *path, const work_kind *work, errbuf *err) {
    output *file = check_replaceable(path, work, err) ? output_open(path, err) : NULL;
    if (!file)
        return NULL;
    detail_log *log = g_new(detail_log, 1);
    *log = (detail_log){path, file, sheet_open(output_stream(file), SHEET_CSV, work->log_headers)};
    return log;
}

bool detail_log_commit(detail_log *log, errbuf *err) {
    g_clear_pointer(&log->rows, sheet_close);
    bool ok = output_commit(g_steal_pointer(&log->file), err);
    detail_log_discard(log);
    return ok;
}

void detail_log_discard(detail_log *log) {
    if (!log)
        return;
    sheet_close(log->rows);
    output_discard(log->file);
    g_free(log);
}

sheet *detail_log_rows(const detail_log *log) {
    return log->rows;
}

bool detail_log_check(detail_log *log, errbuf *err) {
    FILE *stream = output_stream(log->file);
    return (fflush(stream) == 0 && !ferror(stream)) ||
           error_set(err, "%s: cannot write: %s", log->path, g_strerror(errno));
}
