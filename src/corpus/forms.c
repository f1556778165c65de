#include "corpus/forms.h"

#include <string.h>

#include "base/mapping.h"
#include "corpus/encoding.h"

typedef struct {
    corpus_input input;
    char delimiter;
} form;

static corpus_input named_input(const found_file *file) {
    return file->options->input != CORPUS_BY_EXTENSION ? file->options->input : file->input;
}

static form form_of(const found_file *file, stream *content, const record_request *request) {
    corpus_input input = named_input(file);
    if (input != CORPUS_BY_EXTENSION)
        return (form){input, input == CORPUS_TSV ? '\t' : ','};
    if (records_are_json(content, request))
        return (form){CORPUS_JSONL, 0};
    char delimiter = records_delimiter(content, request);
    return (form){delimiter ? CORPUS_CSV : CORPUS_TEXT, delimiter};
}

bool form_holds_records(const found_file *file, const record_request *request) {
    return form_of(file, file->content, request).input != CORPUS_TEXT;
}

static bool refuse_pointer(const stream *content) {
    return !stream_holds(content, 0, LFS_POINTER) || error_set(content->err, "%s: " LFS_POINTER_ADVICE, content->place);
}

bool form_load(stream *content) {
    return refuse_pointer(content) && stream_fill(content, RECORD_MAX_BYTES + 1) &&
           (content->n_bytes <= RECORD_MAX_BYTES ||
            error_set(content->err, "%s: " RECORD_TOO_LARGE "; split it, or pass --input if it holds records",
                      content->place));
}

static bool read_text(stream *content, const record_request *request, text_visitor take_text) {
    return !take_text || !record_is_wanted(request) ||
           (form_load(content) && encoding_require_utf8(content, content->n_bytes) &&
            take_text(content, request->data));
}

bool form_read(const found_file *file, const record_request *request, text_visitor take_text) {
    stream *content = file->content;
    const char *encoding = file->options->encoding;
    corpus_input named = named_input(file);
    if (!refuse_pointer(content))
        return false;
    /* Both are UTF-8 by definition, and count their bytes. */
    if (named == CORPUS_PARQUET)
        return records_visit_parquet(content, request);
    if (named == CORPUS_WET)
        return records_visit_wet(content, request);
    g_autoptr(stream) converted = encoding ? encoding_convert(content, encoding) : NULL;
    if (converted)
        content = converted;
    if (!stream_fill(content, FILES_HEAD_BYTES) || !encoding_refuse_wide(content))
        return false;
    form f = form_of(file, content, request);
    if (f.input == CORPUS_CSV || f.input == CORPUS_TSV)
        return records_visit_delimited(content, f.delimiter, request);
    if (f.input != CORPUS_TEXT)
        return records_visit_json(content, request);
    if (file->is_piped && named == CORPUS_BY_EXTENSION && records_start_as_json(content))
        return error_usage(content->err, "%s starts as JSON does; say what it is with --input jsonl, json or text",
                           content->place);
    return !content->has_failed && read_text(content, request, take_text);
}
