#include "corpus/documents.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "corpus/encoding.h"
#include "corpus/forms.h"

/* A sample of one document that is too large, such as a single text file, keeps its beginning. */
static void cut_to_fit(document_reader *r, document *doc) {
    size_t size_bytes = r->options->max_bytes;
    while (size_bytes && (doc->text[size_bytes] & 0xC0) == 0x80)
        size_bytes--;
    doc->size_bytes = size_bytes ? size_bytes : (size_t)(g_utf8_next_char(doc->text) - doc->text);
    doc->stated_words = doc->stated_bytes = -1;
    r->counts.n_bytes_of_cut = doc->size_bytes;
}

static bool select_document(document_reader *r, document *doc, const corpus_record *record) {
    const corpus_options *options = r->options;
    size_t n_bom_bytes = strlen(UTF8_BOM);
    if (!options->keeps_bom && doc->size_bytes >= n_bom_bytes && !memcmp(doc->text, UTF8_BOM, n_bom_bytes)) {
        doc->text += n_bom_bytes;
        doc->size_bytes -= n_bom_bytes;
    }
    if (!doc->size_bytes) {
        r->counts.n_empty++;
        return true;
    }
    bool is_within = true;
    if ((options->since || options->until) && !fields_date_within(&r->fields, record, r->dates, &is_within, r->err))
        return error_at(r->err, "%s", doc->place);
    if (!is_within) {
        r->counts.n_outside_dates++;
        return true;
    }
    g_autofree char *group = options->group_by ? fields_group(&r->fields, record, r->err) : NULL;
    if (options->group_by && !group)
        return error_at(r->err, "%s", doc->place);
    if (r->sample && doc->size_bytes > options->max_bytes)
        cut_to_fit(r, doc);
    g_autofree char *date = r->tells_origin ? fields_date(&r->fields, record) : NULL;
    g_autofree char *id = r->tells_origin ? fields_id(&r->fields, record) : NULL;
    doc->group = group;
    doc->date = date;
    doc->id = id;
    doc->digest = digest_of(doc->text, doc->size_bytes);
    r->counts.n_documents++;
    return r->visit(doc, r->data, r->err);
}

static bool wants_next(void *reader) {
    document_reader *r = reader;
    r->counts.n_records++;
    return !r->sample || sample_has(r->sample, r->counts.n_records);
}

static bool take_record(const corpus_record *record, const json_t *bare, void *reader) {
    document_reader *r = reader;
    document doc = {.place = record->place};
    if (fields_text(&r->fields, record, bare, r->joined, &doc, r->err))
        return select_document(r, &doc, record);
    if (r->counts.n_records == r->doubtful_record)
        error_set(r->err, "%s (--input text takes whole files as text)", r->err->message);
    return error_at(r->err, "%s", doc.place);
}

static bool take_text(const stream *content, void *reader) {
    document_reader *r = reader;
    document doc = {content->bytes, content->n_bytes, .place = content->place, .stated_words = -1, .stated_bytes = -1};
    r->counts.n_without_field += r->options->field != NULL;
    r->counts.n_html += g_str_has_suffix(doc.place, ".html") || g_str_has_suffix(doc.place, ".htm");
    return select_document(r, &doc, NULL);
}

void document_reader_start(document_reader *r) {
    r->fields = fields_choose(r->options, r->tells_origin);
    r->fields.request.wants_next = wants_next;
    r->fields.request.visit = take_record;
    r->fields.request.data = r;
    r->joined = g_string_new(NULL);
}

void document_reader_clear(document_reader *r) {
    if (r->joined)
        g_string_free(r->joined, TRUE);
}

bool document_reader_read(found_file *file, void *reader) {
    document_reader *r = reader;
    bool may_be_text = r->options->input == CORPUS_BY_EXTENSION && file->input != CORPUS_PARQUET;
    r->doubtful_record = may_be_text ? r->counts.n_records + 1 : 0;
    return form_read(file, &r->fields.request, take_text);
}

static void note_counts(const document_reader *r, const char *place) {
    const document_counts *n = &r->counts;
    if (n->n_empty)
        log_message(LOG_NOTE, "%s: empty documents left out: %" PRIu64, place, n->n_empty);
    if (n->n_outside_dates)
        log_message(LOG_NOTE, "%s: documents left out by date: %" PRIu64 " of %" PRIu64, place, n->n_outside_dates,
                    n->n_outside_dates + n->n_documents);
    if (n->n_without_field)
        log_message(LOG_NOTE, "%s: text files that have no fields, and are taken whole despite --field: %" PRIu64,
                    place, n->n_without_field);
    if (n->n_html && r->options->input == CORPUS_BY_EXTENSION)
        log_message(LOG_NOTE, "%s: HTML files taken with their markup: %" PRIu64 "; `collect` takes their prose", place,
                    n->n_html);
}

bool document_reader_finish(const document_reader *r, const files_walk *walk, const char *place, bool gives_notes) {
    const document_counts *n = &r->counts;
    g_autofree char *left_out = files_describe_left_out(walk);
    if (!n->n_records && left_out)
        return error_set(r->err, "%s: no documents; files left out: %s", place, left_out);
    if (!n->n_documents)
        return error_set(r->err, "%s: no documents%s", place,
                         n->n_outside_dates ? " lie within --since and --until"
                         : n->n_empty       ? " that are not empty"
                                            : "");
    if (gives_notes) {
        files_note_left_out(walk, place);
        note_counts(r, place);
    }
    return true;
}
