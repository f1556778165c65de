#include "score/token_log.h"

#include <errno.h>
#include <string.h>

#include "base/output.h"
#include "table/sheet.h"

struct token_log {
    const char *path;
    output *file;
    sheet *rows;
};

static const char *const HEADERS[] = {"model", "dataset", "chunk", "document", "position", "token_id", "nats", NULL};

/* Whoever takes --per-token for a switch writes a dataset after it. */
static bool check_replaceable(const char *path, errbuf *err) {
    FILE *old = !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : NULL;
    if (!old)
        return true;
    g_autofree char *header = g_strjoinv(",", (char **)HEADERS);
    g_autofree char *start = g_malloc(strlen(header));
    bool is_ours = !memcmp(start, header, fread(start, 1, strlen(header), old));
    fclose(old);
    return is_ours ||
           error_usage(err, "--per-token would overwrite %s, which holds something else; name a new file", path);
}

token_log *token_log_open(const char *path, errbuf *err) {
    output *file = check_replaceable(path, err) ? output_open(path, err) : NULL;
    if (!file)
        return NULL;
    token_log *log = g_new(token_log, 1);
    *log = (token_log){path, file, sheet_open(output_stream(file), SHEET_CSV, HEADERS)};
    return log;
}

bool token_log_commit(token_log *log, errbuf *err) {
    g_clear_pointer(&log->rows, sheet_close);
    bool ok = output_commit(g_steal_pointer(&log->file), err);
    token_log_discard(log);
    return ok;
}

void token_log_discard(token_log *log) {
    if (!log)
        return;
    sheet_close(log->rows);
    output_discard(log->file);
    g_free(log);
}

void token_log_add(token_log *log, const planned_task *t, size_t document_index, size_t position, int32_t id,
                   float nats) {
    sheet_add_text(log->rows, t->model);
    sheet_add_text(log->rows, t->dataset);
    sheet_add_integer(log->rows, t->made_by.chunk);
    sheet_add_integer(log->rows, document_index);
    sheet_add_integer(log->rows, position);
    sheet_add_integer(log->rows, id);
    sheet_add_number(log->rows, nats, 0);
}

bool token_log_check(token_log *log, errbuf *err) {
    FILE *stream = output_stream(log->file);
    return (fflush(stream) == 0 && !ferror(stream)) ||
           error_set(err, "%s: cannot write: %s", log->path, g_strerror(errno));
}
