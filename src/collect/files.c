/* Files, wherever the corpus's walk finds them. */
#include <string.h>

#include "collect/extract.h"
#include "collect/feed.h"
#include "collect/sources.h"
#include "corpus/walk.h"

typedef struct {
    pile *pile;
    const corpus_file *file;
    size_t n_records, n_dated_records;
} reader;

/* --date is for documents that state none, not for one that says 03/04/2026. */
static void add_record(reader *r, const document *doc) {
    const char *id = doc->id ? doc->id : doc->place;
    dating date = dating_parse(doc->date);
    bool is_stated = doc->date && *doc->date;
    bool dates_matter = dating_is_known(r->pile->period) || dating_is_known(r->pile->default_date);
    r->n_records++;
    r->n_dated_records += is_stated;
    if (is_stated && !dating_is_known(date) && dates_matter)
        pile_pass_over(r->pile, id, FATE_UNCLEAR_DATE);
    else
        pile_add(r->pile, id, date, doc->text, doc->size_bytes);
}

static bool add_document(const document *doc, void *data, G_GNUC_UNUSED errbuf *err) {
    reader *r = data;
    bool is_whole_file = g_str_equal(doc->place, r->file->place);
    if (is_whole_file)
        pile_add(r->pile, doc->place, dating_in_name(r->file->name), doc->text, doc->size_bytes);
    else
        add_record(r, doc);
    return true;
}

static bool add_extracted(reader *r, extractor *extract, content c, errbuf *err) {
    g_autoptr(GString) text = g_string_new(NULL);
    dating date = {0};
    if (!extract(c, text, &date, err))
        return false;
    pile_add(r->pile, r->file->place, dating_is_known(date) ? date : dating_in_name(r->file->name), text->str,
             text->len);
    return true;
}

/* A file never leads to the network, so each entry is taken as it stands. */
static bool add_saved_feed(reader *r, content c, errbuf *err) {
    g_auto(feed) f;
    if (!feed_parse(&f, c.bytes, c.size_bytes, err))
        return false;
    for (size_t i = 0; i < f.entries->len; i++) {
        const feed_entry *entry = &g_array_index(f.entries, feed_entry, i);
        g_autofree char *id = g_strdup_printf("%s#%zu", r->file->place, i + 1);
        pile_add(r->pile, id, entry->date, entry->text->str, entry->text->len);
    }
    return true;
}

/* A browser saves the scripts, styles and frames of NAME.html in NAME_files. */
static bool is_part_of_page(const corpus_file *file) {
    const char *suffix = strstr(file->name, "_files/");
    if (!suffix || !g_str_has_suffix(file->place, suffix))
        return false;
    g_autofree char *stem = g_strndup(file->place, strlen(file->place) - strlen(suffix));
    g_autofree char *html = g_strconcat(stem, ".html", NULL), *htm = g_strconcat(stem, ".htm", NULL);
    return g_file_test(html, G_FILE_TEST_IS_REGULAR) || g_file_test(htm, G_FILE_TEST_IS_REGULAR);
}

static bool add_file(reader *r, corpus_file *file, errbuf *err) {
    bool is_form_free = r->pile->options->reading.input == CORPUS_BY_EXTENSION;
    extractor *extract = is_form_free ? extractor_for(file->name, file->head, file->head_bytes) : NULL;
    bool is_feed = is_form_free && feed_is_recognized(file->head, file->head_bytes);
    if (!extract && !is_feed && file->is_binary) {
        pile_pass_over(r->pile, file->place, FATE_NOT_TEXT);
        return true;
    }
    if (!extract && !is_feed)
        return corpus_file_documents(file, add_document, r, err);
    content c = {.fallback_encoding = r->pile->options->reading.encoding};
    return (c.bytes = corpus_file_bytes(file, &c.size_bytes, err)) &&
           ((is_feed ? add_saved_feed(r, c, err) : add_extracted(r, extract, c, err)) ||
            error_at(err, "%s", file->place));
}

static bool visit_file(corpus_file *file, void *data, errbuf *err) {
    reader *r = data;
    r->file = file;
    if (is_part_of_page(file))
        pile_pass_over(r->pile, file->place, FATE_PAGE_PART);
    else if (!add_file(r, file, err))
        pile_warn_unreadable(r->pile, err->message);
    return true;
}

bool source_read_files(pile *p, const char *path, errbuf *err) {
    reader r = {.pile = p};
    if (!corpus_walk_files(path, &p->options->reading, visit_file, &r, err))
        return false;
    const char *date_field = p->options->reading.date_field;
    if (date_field && r.n_records && !r.n_dated_records)
        return error_set(err, "%s: no record has a date in \"%s\", which --date-field names", path, date_field);
    size_t n_unreadable = p->source->n_with_fate[FATE_UNREADABLE];
    return !n_unreadable || error_set(err, "%s: files that could not be read: %zu", path, n_unreadable);
}
