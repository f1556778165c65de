#include "collect/collect.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/output.h"
#include "base/progress.h"
#include "base/text.h"
#include "collect/duplicates.h"
#include "collect/overlap.h"
#include "collect/sources.h"
#include "corpus/walk.h"
#include "hub/locate.h"

enum { MAX_ACCOUNTS = 20 }; /* The shell may give each file of a folder as a source. */

static bool is_address(const char *source) {
    return text_matches("^https?://", source);
}

/* What follows the prefix, or NULL. An existing path wins. */
static const char *after_kind(const char *source, const char *prefix) {
    return g_str_has_prefix(source, prefix) && !g_file_test(source, G_FILE_TEST_EXISTS) ? source + strlen(prefix)
                                                                                        : NULL;
}

static bool read_source(pile *p, const char *source, errbuf *err) {
    const char *repository = after_kind(source, "git:"), *language = after_kind(source, "wikipedia:");
    if (!repository && !language && !is_address(source))
        return source_read_files(p, source, err);
    bool ok = repository ? source_read_git(p, repository, err)
              : language ? source_read_wikipedia(p, language, err)
                         : source_read_address(p, source, err);
    return ok || error_at(err, "%s", p->source->name);
}

/* Before the sources, which may take hours. */
static bool check_request(const collect_options *o, errbuf *err) {
    for (const char *const *source = o->sources; *source; source++) {
        if (after_kind(*source, "wikipedia:") && !o->reading.since)
            return error_usage(err, "%s needs --since", *source);
        output_protect(*source, true);
    }
    for (const char *const *path = o->not_in; path && *path; path++) {
        if (!g_str_equal(*path, "-") && !hub_is_dataset(*path) && access(*path, R_OK))
            return error_set(err, "--not-in %s: %s", *path, g_strerror(errno));
        output_protect(*path, true);
    }
    g_autofree char *folder = g_path_get_dirname(o->output);
    if (!g_str_equal(o->output, "-") && access(o->output, W_OK) && access(folder, W_OK))
        return error_set(err, "%s: cannot write: %s", o->output, g_strerror(errno));
    return output_check(o->output, err);
}

typedef struct {
    overlap *overlap;
    progress_line progress;
    uint64_t size_bytes;
} scan;

static bool scan_document(const document *doc, void *data, G_GNUC_UNUSED errbuf *err) {
    scan *s = data;
    overlap_scan(s->overlap, doc->text, doc->size_bytes);
    s->size_bytes += doc->size_bytes;
    progress_update(&s->progress, (double)s->size_bytes / 1e6, 0);
    return true;
}

static bool blame_not_in(errbuf *err) {
    g_autoptr(GString) message = g_string_new(err->message);
    g_string_replace(message, "--field", "--not-in-field", 0);
    g_string_replace(message, "--input", "--not-in-input", 0);
    return error_set(err, "--not-in: %s", message->str);
}

static bool drop_what_others_hold(pile *p, errbuf *err) {
    const collect_options *options = p->options;
    g_autoptr(overlap) o = overlap_new(p, 0, err);
    if (!o)
        return false;
    corpus_options reading = {
        .input = options->not_in_input, .field = options->not_in_field, .encoding = options->reading.encoding};
    for (const char *const *path = options->not_in; *path; path++) {
        scan s = {o, progress_start(*path, "MB"), 0};
        if (!corpus_walk_documents(*path, &reading, scan_document, &s, err))
            return blame_not_in(err);
        progress_finish();
    }
    return overlap_drop(o, options->overlap_percent, FATE_OVERLAP, err);
}

static bool write_document(pile *p, const piled_document *doc, FILE *out, errbuf *err) {
    const char *text = pile_text(p, doc, err);
    if (!text)
        return false;
    char date[DATE_TEXT_SIZE];
    g_autoptr(json_t) record = json_pack("{so ss? ss ss}", "text", json_stringn_nocheck(text, doc->size_bytes), "date",
                                         dating_text(date, doc->date), "source", doc->source->name, "id", doc->id);
    json_dumpf(record, out, JSON_COMPACT);
    fputc('\n', out);
    return true;
}

static bool write_documents(pile *p, errbuf *err) {
    g_autoptr(output) out = output_open(p->options->output, err);
    for (size_t i = 0; out && i < p->documents->len; i++) {
        const piled_document *doc = p->documents->pdata[i];
        if (doc->is_kept && !write_document(p, doc, output_stream(out), err))
            return false;
    }
    return out && output_commit(g_steal_pointer(&out), err);
}

static void say(const source_account *source) {
    g_autofree char *account = pile_describe(source);
    log_message(LOG_NOTE, "%s: %s", source->name, account);
}

/* Returns the number that were kept. */
static size_t give_account(const source_account *sources, size_t n_sources) {
    source_account sum = {.name = "in all"};
    for (const source_account *source = sources; source < sources + n_sources; source++) {
        if (n_sources <= MAX_ACCOUNTS || log_is_shown(LOG_DETAIL))
            say(source);
        for (fate f = 0; f < N_FATES; f++)
            sum.n_with_fate[f] += source->n_with_fate[f];
        sum.kept_bytes += source->kept_bytes;
    }
    if (n_sources > 1)
        say(&sum);
    if (sum.n_with_fate[FATE_UNDATED])
        log_message(LOG_NOTE, "undated documents cannot be placed in the period; --date dates those that state none");
    return sum.n_with_fate[FATE_KEPT];
}

bool collect_run(const collect_options *options, errbuf *err) {
    g_auto(pile) p;
    if (!pile_init(&p, options, err) || !check_request(options, err))
        return false;
    size_t n_sources = g_strv_length((char **)options->sources), n_failed = 0;
    g_autofree source_account *accounts = g_new0(source_account, n_sources);
    for (size_t i = 0; i < n_sources; i++) {
        const char *source = options->sources[i];
        g_autofree char *name =
            is_address(source) ? source_public_address(source, false) : g_utf8_make_valid(source, -1);
        p.source = &accounts[i];
        p.source->name = g_intern_string(name);
        if (read_source(&p, source, err))
            continue;
        n_failed++;
        log_message(LOG_ERROR, "%s", err->message);
    }
    duplicates_drop(&p);
    if (options->not_in && p.documents->len && !drop_what_others_hold(&p, err))
        return false;
    if (!give_account(accounts, n_sources))
        return error_set(err, "no document was kept, so nothing is written");
    return write_documents(&p, err) &&
           (!n_failed ||
            error_set(err, "%zu of %zu sources could not be read whole; the rest is written", n_failed, n_sources));
}
