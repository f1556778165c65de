/* Opens a dataset, and turns the records of its files into the documents that the options select. */
#include "corpus/corpus.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "corpus/encoding.h"
#include "corpus/fields.h"
#include "corpus/files.h"
#include "corpus/records.h"
#include "corpus/sample.h"

struct corpus {
    char *place; /* The path, or "standard input". */
    FILE *piped; /* A nameless copy of what a pipe gave, or NULL. */
    corpus_options options;
    period dates;
    sample *sample; /* NULL keeps all. */
    bool has_been_read;
    digest digest; /* Of the first pass. */
};

typedef struct {
    corpus *c;
    document_visitor visit;
    void *data;
    errbuf *err;
    GString *place;
    uint64_t n_records, n_documents, n_empty, n_outside_dates;
    digest digest;
} pass;

/* A sample of one document that is too large, such as a single text file, keeps its beginning. */
static void cut_to_fit(const corpus *c, document *doc) {
    size_t size_bytes = c->options.max_bytes;
    while (size_bytes && (doc->text[size_bytes] & 0xC0) == 0x80)
        size_bytes--;
    doc->size_bytes = size_bytes ? size_bytes : (size_t)(g_utf8_next_char(doc->text) - doc->text);
    doc->stated_words = doc->stated_bytes = -1;
    if (!c->has_been_read)
        log_message(LOG_NOTE, "%s: longer than --max-bytes, so its first %zu bytes are scored", doc->place,
                    doc->size_bytes);
}

static bool select_document(pass *p, document *doc, json_t *fields) {
    const corpus_options *options = &p->c->options;
    if (doc->size_bytes >= strlen(UTF8_BOM) && !memcmp(doc->text, UTF8_BOM, strlen(UTF8_BOM))) {
        doc->text += strlen(UTF8_BOM);
        doc->size_bytes -= strlen(UTF8_BOM);
    }
    if (!doc->size_bytes) {
        p->n_empty++;
        return true;
    }
    bool is_within = true;
    if ((options->since || options->until) && !fields_date_within(fields, p->c->dates, &is_within, p->err))
        return error_at(p->err, "%s", doc->place);
    if (!is_within) {
        p->n_outside_dates++;
        return true;
    }
    g_autofree char *group = options->group_by ? fields_group(fields, options->group_by, p->err) : NULL;
    if (options->group_by && !group)
        return error_at(p->err, "%s", doc->place);
    if (p->c->sample && doc->size_bytes > options->max_bytes)
        cut_to_fit(p->c, doc);
    doc->group = group;
    doc->digest = digest_of(doc->text, doc->size_bytes);
    p->digest = digest_join(p->digest, doc->digest);
    p->n_documents++;
    return p->visit(doc, p->data, p->err);
}

static bool read_record(const raw_record *r, void *data) {
    pass *p = data;
    p->n_records++;
    if (p->c->sample && !sample_has(p->c->sample, p->n_records))
        return true;
    document doc = {r->content->bytes, r->size_bytes, .place = r->content->place, .stated_words = -1,
                    .stated_bytes = -1};
    if (!r->is_json)
        return encoding_require_utf8(r->content, r->size_bytes) && select_document(p, &doc, NULL);
    char line[32];
    snprintf(line, sizeof line, ":%" PRIu64, r->line);
    doc.place = g_string_append(g_string_assign(p->place, doc.place), line)->str;
    json_auto_t *fields = record_parse(r);
    if (!fields)
        return false;
    if (!fields_text(fields, p->c->options.field, &doc, p->err))
        return error_at(p->err, "%s", doc.place);
    return select_document(p, &doc, fields);
}

static bool read_file(stream *content, corpus_input input, void *data) {
    enum { ENOUGH_TO_TELL = 4096 };
    pass *p = data;
    const corpus_options *options = &p->c->options;
    g_autoptr(stream) converted = options->encoding ? encoding_convert(content, options->encoding) : NULL;
    if (converted)
        content = converted;
    if (!stream_fill(content, ENOUGH_TO_TELL) || !encoding_refuse_wide(content))
        return false;
    if (options->input != CORPUS_BY_EXTENSION)
        input = options->input;
    if (input == CORPUS_BY_EXTENSION && records_look_like_json(content))
        return error_usage(p->err, "%s starts as JSON does; say what it is with --input jsonl, json or text",
                           content->place);
    return records_visit(content, input == CORPUS_JSONL || input == CORPUS_JSON, read_record, p);
}

static bool walk_files(const corpus *c, files_walk *walk) {
    walk->include = c->options.include;
    return c->piped ? files_walk_piped(walk, fileno(c->piped), c->place) : files_walk_path(walk, c->place);
}

static void note_left_out(const pass *p) {
    if (p->n_empty)
        log_message(LOG_NOTE, "%s: empty documents left out: %" PRIu64, p->c->place, p->n_empty);
    if (p->n_outside_dates)
        log_message(LOG_NOTE, "%s: documents left out by date: %" PRIu64 " of %" PRIu64, p->c->place,
                    p->n_outside_dates, p->n_outside_dates + p->n_documents);
}

static bool run_pass(pass *p) {
    p->place = g_string_new(NULL);
    bool ok = walk_files(p->c, &(files_walk){.visit = read_file, .data = p, .err = p->err});
    g_string_free(p->place, TRUE);
    if (!ok)
        return false;
    if (!p->n_documents)
        return error_set(p->err, "%s: no documents%s", p->c->place,
                         p->n_outside_dates ? " lie within --since and --until"
                         : p->n_empty       ? " that are not empty"
                                            : "");
    if (!p->c->has_been_read)
        note_left_out(p);
    return true;
}

bool corpus_visit(corpus *c, document_visitor visit, void *data, errbuf *err) {
    pass p = {.c = c, .visit = visit, .data = data, .err = err};
    if (!run_pass(&p))
        return false;
    if (c->has_been_read && memcmp(&c->digest, &p.digest, sizeof p.digest) != 0)
        return error_set(err, "%s: it changed during the run", c->place);
    c->has_been_read = true;
    c->digest = p.digest;
    return true;
}

typedef struct {
    pass pass;
    sample *sample;
} sampling;

static bool offer_document(const document *doc, void *data, G_GNUC_UNUSED errbuf *err) {
    sampling *s = data;
    sample_offer(s->sample, doc, s->pass.n_records);
    return true;
}

static bool draw_sample(corpus *c, errbuf *err) {
    sampling s = {{.c = c, .visit = offer_document, .data = &s, .err = err}, sample_new(c->options.max_bytes)};
    bool ok = run_pass(&s.pass);
    c->sample = s.sample;
    return ok;
}

static bool count_file(G_GNUC_UNUSED stream *content, G_GNUC_UNUSED corpus_input input, void *n_files) {
    ++*(uint64_t *)n_files;
    return true;
}

/* Looks at the start of every file first, so that weights are noticed before a config.json is found to be no corpus. */
static bool survey_files(const corpus *c, errbuf *err) {
    uint64_t n_files = 0;
    files_walk walk = {.visit = count_file, .data = &n_files, .err = err};
    if (!walk_files(c, &walk))
        return false;
    g_autofree char *left_out = files_describe_left_out(&walk);
    if (left_out && !n_files)
        return error_set(err, "%s: no documents; files left out: %s", c->place, left_out);
    if (left_out)
        log_message(LOG_NOTE, "%s: files left out: %s", c->place, left_out);
    return true;
}

static FILE *open_nameless_file(void) {
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("compress_eval.XXXXXX", &path, NULL);
    if (fd < 0)
        return NULL;
    unlink(path);
    return fdopen(fd, "w+b");
}

static bool keep_piped(corpus *c, FILE *in, errbuf *err) {
    if (isatty(fileno(in)))
        return error_usage(err, "%s is a terminal; pipe text in, or name a file", c->place);
    c->piped = open_nameless_file();
    char block[64 * 1024];
    for (size_t n; c->piped && !ferror(c->piped) && (n = fread(block, 1, sizeof block, in));)
        fwrite(block, 1, n, c->piped);
    if (ferror(in))
        return error_set(err, "%s: %s", c->place, g_strerror(errno));
    if (!c->piped || ferror(c->piped) || fflush(c->piped))
        return error_set(err, "%s: cannot keep a copy in %s (see TMPDIR): %s", c->place, g_get_tmp_dir(),
                         g_strerror(errno));
    return true;
}

static bool keep_if_piped(corpus *c, const char *path, errbuf *err) {
    struct stat status;
    if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdin"))
        return keep_piped(c, stdin, err);
    if (stat(path, &status) || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        return true;
    if (!S_ISFIFO(status.st_mode))
        return error_set(err, "%s: not a file, a folder or a pipe", path);
    FILE *in = fopen(path, "rb");
    if (!in)
        return error_set(err, "%s: %s", path, g_strerror(errno));
    bool ok = keep_piped(c, in, err);
    fclose(in);
    return ok;
}

static bool read_bound(const char *option, const char *text, period *bound, errbuf *err) {
    *bound = (period){0, G_MAXINT};
    return !text || period_parse(text, bound) ||
           error_usage(err, "%s: \"%s\" is not a date; write YYYY, YYYY-MM or YYYY-MM-DD", option, text);
}

static bool check_options(corpus *c, errbuf *err) {
    const corpus_options *options = &c->options;
    period since, until;
    if (!read_bound("--since", options->since, &since, err) || !read_bound("--until", options->until, &until, err))
        return false;
    c->dates = (period){since.first, until.last};
    if (c->dates.first > c->dates.last)
        return error_usage(err, "--since %s is after --until %s", options->since, options->until);
    return !options->encoding || encoding_check_name(options->encoding, err);
}

corpus *corpus_open(const char *path, const corpus_options *options, errbuf *err) {
    g_autoptr(corpus) c = g_new0(corpus, 1);
    c->place = g_strdup(g_str_equal(path, "-") ? "standard input" : path);
    c->options = *options;
    bool ok = check_options(c, err) && keep_if_piped(c, path, err) && survey_files(c, err) &&
              (!options->max_bytes || draw_sample(c, err));
    return ok ? g_steal_pointer(&c) : NULL;
}

void corpus_close(corpus *c) {
    if (!c)
        return;
    if (c->piped)
        fclose(c->piped);
    sample_free(c->sample);
    g_free(c->place);
    g_free(c);
}
