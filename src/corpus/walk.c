#include "corpus/walk.h"

#include "corpus/documents.h"
#include "corpus/forms.h"
#include "corpus/survey.h"

static corpus_options without_choosing(const corpus_options *options) {
    corpus_options all = *options;
    all.since = all.until = all.group_by = NULL;
    all.max_bytes = 0;
    return all;
}

typedef struct {
    corpus_file_visitor visit;
    void *data;
    errbuf *err;
} file_pass;

static bool give_file(found_file *file, void *data) {
    const file_pass *p = data;
    return p->visit(&file->shown, p->data, p->err);
}

bool corpus_walk_files(const char *path, const corpus_options *options, corpus_file_visitor visit, void *data,
                       errbuf *err) {
    corpus_options all = without_choosing(options);
    g_autoptr(origin) o = origin_open(path, &all, false, err);
    file_pass p = {visit, data, err};
    g_auto(files_walk) walk = {&all, .takes_all = true, .visit = give_file, .data = &p, .err = err};
    if (!o || (!origin_is_pipe(o) && !survey_take(o, &all, true, &walk.survey, err)) || !origin_walk(o, &walk))
        return false;
    files_note_left_out(&walk, o->place);
    return true;
}

/* The file's stream writes to the walk's errbuf, which need not be the caller's. */
static bool pass_on(const found_file *file, bool ok, errbuf *err) {
    if (!ok && err != file->err)
        *err = *file->err;
    return ok;
}

const char *corpus_file_bytes(corpus_file *file, size_t *size_bytes, errbuf *err) {
    const found_file *found = (found_file *)file;
    if (!pass_on(found, found->content && form_load(found->content), err))
        return NULL;
    *size_bytes = found->content->n_bytes;
    return found->content->bytes;
}

bool corpus_file_documents(corpus_file *file, document_visitor visit, void *data, errbuf *err) {
    found_file *found = (found_file *)file;
    g_auto(document_reader) reader = {found->options, .tells_origin = true, .visit = visit, .data = data,
                                      .err = found->err};
    document_reader_start(&reader);
    return pass_on(found, found->content && document_reader_read(found, &reader), err);
}

bool corpus_walk_documents(const char *path, const corpus_options *options, document_visitor visit, void *data,
                           errbuf *err) {
    corpus_options all = without_choosing(options);
    g_autoptr(origin) o = origin_open(path, &all, false, err);
    g_auto(document_reader) reader = {&all, .visit = visit, .data = data, .err = err};
    document_reader_start(&reader);
    g_auto(files_walk) walk = {&all, .visit = document_reader_read, .data = &reader, .err = err};
    return o && origin_walk(o, &walk) && document_reader_finish(&reader, &walk, o->place, true);
}

typedef struct {
    record_request request;
    corpus_record_visitor visit;
    void *data;
    errbuf *err;
    bool has_records;
} record_pass;

static bool give_record(const corpus_record *record, const json_t *bare, void *data) {
    record_pass *p = data;
    p->has_records = true;
    return bare ? error_set(p->err, "%s: a record must be an object", record->place)
                : p->visit(record, p->data, p->err);
}

static bool read_records(found_file *file, void *data) {
    const record_pass *p = data;
    return form_read(file, &p->request, NULL);
}

bool corpus_walk_records(const char *path, const corpus_options *options, const char *const *fields,
                         corpus_record_visitor visit, void *data, errbuf *err) {
    record_pass p = {.request = {.visit = give_record, .data = &p}, .visit = visit, .data = data, .err = err};
    for (; *fields; fields++) {
        g_assert(p.request.n_names < CORPUS_MAX_FIELDS);
        p.request.names[p.request.n_names++] = *fields;
    }
    p.request.n_telling = p.request.n_names;
    g_autoptr(origin) o = origin_open(path, options, false, err);
    g_auto(files_walk) walk = {options, .visit = read_records, .data = &p, .err = err};
    if (!o || !origin_walk(o, &walk))
        return false;
    g_autofree char *left_out = files_describe_left_out(&walk);
    return p.has_records || error_set(err, "%s: no records of JSON, CSV, TSV or Parquet%s%s", o->place,
                                      left_out ? "; files left out: " : "", left_out ? left_out : "");
}
