/* Prints the documents of a dataset as JSON Lines, so that tests see exactly what a model would be given, or else its
 * files or whole records. */
#include <stdio.h>

#include "corpus/walk.h"

/* Takes over line. */
static bool print_line(json_t *line) {
    json_dumpf(line, stdout, 0);
    json_decref(line);
    return putchar('\n');
}

static bool print_document(const document *doc, G_GNUC_UNUSED void *data, G_GNUC_UNUSED errbuf *err) {
    return print_line(json_pack("{s:s%, s:s, s:s?, s:s?, s:s?, s:I, s:I}", "text", doc->text, doc->size_bytes, "place",
                                doc->place, "group", doc->group, "date", doc->date, "id", doc->id, "words",
                                (json_int_t)doc->stated_words, "bytes", (json_int_t)doc->stated_bytes));
}

static bool count_bytes(const document *doc, void *n_bytes, G_GNUC_UNUSED errbuf *err) {
    *(size_t *)n_bytes += doc->size_bytes;
    return true;
}

static bool print_file(corpus_file *file, G_GNUC_UNUSED void *data, errbuf *err) {
    size_t size_bytes = 0;
    bool ok = file->is_binary ? corpus_file_bytes(file, &size_bytes, err) != NULL
                              : corpus_file_documents(file, print_document, NULL, err);
    return print_line(json_pack("{s:s, s:I, s:s?}", "file", file->name, "binary_bytes", (json_int_t)size_bytes, "fault",
                                ok ? NULL : err->message));
}

static bool print_record(const corpus_record *record, void *fields, G_GNUC_UNUSED errbuf *err) {
    json_t *values = json_array();
    for (size_t i = 0; ((char **)fields)[i]; i++)
        json_array_append(values, record->values[i] ? record->values[i] : json_null());
    return print_line(json_pack("{s:o, s:s}", "values", values, "place", record->place));
}

static bool print_documents(const char *path, const corpus_options *options, errbuf *err) {
    size_t n_bytes = 0;
    g_autoptr(corpus) c = corpus_open(path, options, err);
    return c && corpus_visit(c, count_bytes, &n_bytes, err) && corpus_visit(c, print_document, NULL, err);
}

int main(int argc, char **argv) {
    static corpus_options options; /* Static, because the strings that GLib stores are never freed. */
    static const char *input, *const *fields;
    gboolean only_counts = FALSE, lists_files = FALSE;
    const GOptionEntry entries[] = {
        {"input", .arg = G_OPTION_ARG_FILENAME, .arg_data = &input},
        {"field", .arg = G_OPTION_ARG_FILENAME, .arg_data = &options.field},
        {"date-field", .arg = G_OPTION_ARG_FILENAME, .arg_data = &options.date_field},
        {"encoding", .arg = G_OPTION_ARG_FILENAME, .arg_data = &options.encoding},
        {"include", .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = &options.include},
        {"since", .arg = G_OPTION_ARG_FILENAME, .arg_data = &options.since},
        {"until", .arg = G_OPTION_ARG_FILENAME, .arg_data = &options.until},
        {"by", .arg = G_OPTION_ARG_FILENAME, .arg_data = &options.group_by},
        {"max-bytes", .arg = G_OPTION_ARG_INT64, .arg_data = &options.max_bytes},
        {"count", .arg = G_OPTION_ARG_NONE, .arg_data = &only_counts},
        {"files", .arg = G_OPTION_ARG_NONE, .arg_data = &lists_files},
        {"record", .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = &fields},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("DATASET");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, NULL) || argc != 2)
        return 3;
    options.input = !input ? CORPUS_BY_EXTENSION : g_str_equal(input, "text") ? CORPUS_TEXT : CORPUS_JSONL;

    errbuf err;
    size_t n_bytes = 0;
    const char *path = argv[1];
    bool ok = fields        ? corpus_walk_records(path, &options, fields, print_record, (void *)fields, &err)
              : lists_files ? corpus_walk_files(path, &options, print_file, NULL, &err)
              : only_counts ? corpus_walk_documents(path, &options, count_bytes, &n_bytes, &err)
                            : print_documents(path, &options, &err);
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    else if (only_counts)
        printf("%zu\n", n_bytes);
    return ok ? 0 : 1 + err.is_usage;
}
