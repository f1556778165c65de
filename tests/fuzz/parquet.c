/* Any bytes as a Parquet file, of which every field is read. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "corpus/records.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

typedef struct {
    char *field_names;
    size_t n_rows;
} reading;

static bool wants_most(void *data) {
    return ++((reading *)data)->n_rows % 4;
}

/* A few bytes can rightly stand for millions of rows, so this stops early. */
static bool check_row(const corpus_record *record, G_GNUC_UNUSED const json_t *bare, void *data) {
    reading *r = data;
    if (!r->field_names)
        r->field_names = g_strdup(record->field_names);
    if (record->values[0] && !json_dumpb(record->values[0], NULL, 0, JSON_ENCODE_ANY)) /* It checks for UTF-8. */
        abort();
    return r->n_rows < 100;
}

static void read_field(int fd, const char *name, reading *r) {
    errbuf err;
    record_request request = {{name}, .n_names = 1, .wants_next = wants_most, .visit = check_row, .data = r};
    g_autoptr(stream) file = stream_from_file(fd, "fuzzed", &err);
    r->n_rows = 0;
    if (records_visit_parquet(file, &request) && file->has_failed)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
    enum { MAX_FIELDS = 16 };
    int fd = corpus_open_scratch();
    if (write(fd, bytes, size_bytes) != (ssize_t)size_bytes)
        abort();
    reading r = {0};
    read_field(fd, "meta.page.number", &r);
    g_auto(GStrv) names = g_strsplit(r.field_names ? r.field_names : "", ", ", MAX_FIELDS);
    for (char **name = names; *name; name++)
        read_field(fd, *name, &r);
    g_free(r.field_names);
    close(fd);
    return 0;
}
