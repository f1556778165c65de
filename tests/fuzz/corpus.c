/* Any bytes as a dataset, under each kind of name: text, JSON, CSV, WET, compressed data and archives. */
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "corpus/corpus.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

/* zstd's longest window, which is reserved and not touched, is just past libFuzzer's own limit. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    static char **longer;
    longer = g_new0(char *, *argc + 2);
    memcpy(longer, *argv, *argc * sizeof *longer);
    longer[(*argc)++] = "-malloc_limit_mb=2100";
    *argv = longer;
    return 0;
}

static bool check_document(const document *doc, G_GNUC_UNUSED void *data, G_GNUC_UNUSED errbuf *err) {
    const char *at = doc->text, *end = at + doc->size_bytes;
    while (!g_utf8_validate_len(at, end - at, &at) && !*at)
        at++;
    if (!doc->size_bytes || at != end)
        abort();
    return true;
}

static void read_as(const char *template, const corpus_options *options, const uint8_t *bytes, size_t size_bytes) {
    g_autofree char *path = NULL;
    errbuf err;
    g_close(g_file_open_tmp(template, &path, NULL), NULL);
    g_file_set_contents_full(path, (const char *)bytes, (gssize)size_bytes, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    g_autoptr(corpus) c = corpus_open(path, options, &err);
    if (c && corpus_visit(c, check_document, NULL, &err) && !corpus_visit(c, check_document, NULL, &err))
        abort();
    g_unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    static const corpus_options options[] = {
        {0},
        {.since = "2026-10", .group_by = "month"},
        {.max_bytes = 100, .field = "a.b"},
        {.max_bytes = 1000, .encoding = "UTF-16"},
        {.field = "1", .encoding = "EUC-JP"},
    };
    if (log_is_shown(LOG_NOTE))
        log_shift_verbosity(-1);
    read_as("XXXXXX.txt", options, bytes, size_bytes);
    read_as("XXXXXX.zip", options, bytes, size_bytes);
    const corpus_options *varied = &options[size_bytes % G_N_ELEMENTS(options)];
    read_as("XXXXXX.json", varied, bytes, size_bytes);
    read_as(size_bytes % 2 ? "XXXXXX.csv" : "XXXXXX.tsv", varied, bytes, size_bytes);
    return 0;
}
