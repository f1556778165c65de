/* A dataset that is read many times: a look at its files, the drawing of a sample, and the passes. */
#include "corpus/corpus.h"

#include <math.h>

#include "base/log.h"
#include "corpus/documents.h"
#include "corpus/survey.h"
#include "table/date.h"

/* A sample from the Hub is drawn from files of so many times its size, and from more while they do not fill it. */
enum { LEAST_DOWNLOAD_RATIO = 20, MOST_DOWNLOAD_RATIO = 1000, MOST_FILES_PAST_THAT = 4 };

struct corpus {
    origin *origin;
    corpus_options options;
    period dates;
    files_survey survey;
    sample *sample; /* NULL keeps all. */
    bool has_been_read;
    digest digest; /* Of the first pass. */
};

static document_reader reader_of(const corpus *c, document_visitor visit, void *data, errbuf *err) {
    return (document_reader){&c->options, c->dates, c->sample, .visit = visit, .data = data, .err = err};
}

static files_walk walk_of(const corpus *c, document_reader *reader) {
    document_reader_start(reader);
    return (files_walk){&c->options, c->survey, .visit = document_reader_read, .data = reader, .err = reader->err};
}

typedef struct {
    document_visitor visit;
    void *data;
    digest digest;
} pass;

static bool digest_document(const document *doc, void *data, errbuf *err) {
    pass *p = data;
    p->digest = digest_join(p->digest, doc->digest);
    return p->visit(doc, p->data, err);
}

bool corpus_visit(corpus *c, document_visitor visit, void *data, errbuf *err) {
    pass p = {.visit = visit, .data = data};
    g_auto(document_reader) reader = reader_of(c, digest_document, &p, err);
    g_auto(files_walk) walk = walk_of(c, &reader);
    if (!origin_walk(c->origin, &walk) ||
        !document_reader_finish(&reader, &walk, c->origin->place, !c->has_been_read && !c->sample))
        return false;
    if (!c->has_been_read && reader.counts.n_bytes_of_cut)
        log_message(LOG_NOTE, "%s: a document is longer than --max-bytes, so its first %zu bytes are scored",
                    c->origin->place, reader.counts.n_bytes_of_cut);
    if (!c->has_been_read)
        c->digest = p.digest;
    c->has_been_read = true;
    return !digest_compare(c->digest, p.digest) || error_set(err, "%s: it changed during the run", c->origin->place);
}

/* Comes first, so that weights are noticed before a config.json is found to be no corpus, and records before the README
 * that describes them is scored. */
static bool survey_files(corpus *c, errbuf *err) {
    return survey_take(c->origin, &c->options, false, &c->survey, err);
}

typedef struct {
    document_reader *reader;
    sample *sample;
    uint64_t n_bytes;
} drawing;

static bool offer_document(const document *doc, void *data, G_GNUC_UNUSED errbuf *err) {
    drawing *d = data;
    sample_offer(d->sample, doc, d->reader->counts.n_records);
    d->n_bytes += doc->size_bytes;
    return true;
}

/* Leaves c->sample NULL if the files taken so far do not fill it, and more may be taken. */
static bool try_sample(corpus *c, bool may_take_more, errbuf *err) {
    g_autoptr(sample) drawn = sample_new(c->options.max_bytes);
    drawing d = {.sample = drawn};
    g_auto(document_reader) reader = reader_of(c, offer_document, &d, err);
    d.reader = &reader;
    if (!survey_files(c, err))
        return false;
    g_auto(files_walk) walk = walk_of(c, &reader);
    if (!origin_walk(c->origin, &walk))
        return false;
    g_autofree char *narrowing = origin_describe_narrowing(c->origin);
    if (narrowing && may_take_more && d.n_bytes < c->options.max_bytes)
        return true;
    if (narrowing)
        log_message(LOG_NOTE, "%s: the sample is drawn from %s, chosen by the hash of their names", c->origin->place,
                    narrowing);
    c->sample = g_steal_pointer(&drawn);
    return document_reader_finish(&reader, &walk, c->origin->place, true);
}

static bool draw_sample(corpus *c, errbuf *err) {
    double max_bytes = (double)c->options.max_bytes, wanted_bytes = LEAST_DOWNLOAD_RATIO * max_bytes;
    while (!c->sample) {
        double taken_bytes = (double)origin_narrow(c->origin, (uint64_t)fmin(wanted_bytes, 1e19));
        bool may_take_more = taken_bytes < MOST_DOWNLOAD_RATIO * max_bytes || c->origin->n_taken < MOST_FILES_PAST_THAT;
        if (!try_sample(c, may_take_more && wanted_bytes < 1e19, err))
            return false;
        wanted_bytes = 2 * taken_bytes;
    }
    return true;
}

static bool read_bound(const char *option, const char *text, period *bound, errbuf *err) {
    *bound = (period){-INFINITY, INFINITY};
    return !text || date_parse(text, &bound->first, &bound->last, err) ||
           error_usage(err, "%s: %s", option, err->message);
}

bool corpus_read_period(const corpus_options *options, double *first_day, double *last_day, errbuf *err) {
    period since, until;
    if (!read_bound("--since", options->since, &since, err) || !read_bound("--until", options->until, &until, err))
        return false;
    *first_day = since.first;
    *last_day = until.last;
    return since.first <= until.last ||
           error_usage(err, "--since %s is after --until %s", options->since, options->until);
}

corpus *corpus_open(const char *path, const corpus_options *options, errbuf *err) {
    g_autoptr(corpus) c = g_new0(corpus, 1);
    c->options = *options;
    bool ok = corpus_read_period(options, &c->dates.first, &c->dates.last, err) &&
              (c->origin = origin_open(path, options, true, err)) &&
              (options->max_bytes ? draw_sample(c, err) : survey_files(c, err));
    return ok ? g_steal_pointer(&c) : NULL;
}

void corpus_close(corpus *c) {
    if (!c)
        return;
    origin_close(c->origin);
    sample_free(c->sample);
    g_free(c);
}
