#include "collect/pile.h"

#include <unistd.h>

#include "base/log.h"
#include "collect/scratch.h"

static const char *const FATE_NAMES[N_FATES] = {
    [FATE_OUTSIDE_PERIOD] = "outside the period",
    [FATE_UNDATED] = "undated",
    [FATE_UNCLEAR_DATE] = "with an unclear date",
    [FATE_PAGE_PART] = "saved with a page",
    [FATE_NOT_TEXT] = "not text",
    [FATE_NO_PROSE] = "without prose",
    [FATE_UNREADABLE] = "unreadable",
    [FATE_MOVED] = "moved or copied",
    [FATE_VENDORED] = "vendored",
    [FATE_GENERATED] = "generated",
    [FATE_NO_ARTICLE] = "deleted or no article",
    [FATE_PAST_LIMIT] = "past --max-pages",
    [FATE_DUPLICATE] = "duplicate",
    [FATE_NEAR_DUPLICATE] = "near duplicate",
    [FATE_OVERLAP] = "in --not-in",
};

static bool read_dates(pile *p, errbuf *err) {
    const collect_options *o = p->options;
    dating period;
    if (!corpus_read_period(&o->reading, &period.first_day, &period.last_day, err))
        return false;
    if (o->reading.since || o->reading.until)
        p->period = period;
    return !o->date || date_parse(o->date, &p->default_date.first_day, &p->default_date.last_day, err) ||
           error_usage(err, "--date: %s", err->message);
}

static void free_document(void *doc) {
    g_free(((piled_document *)doc)->id);
    g_free(doc);
}

bool pile_init(pile *p, const collect_options *options, errbuf *err) {
    *p = (pile){.options = options,
                .documents = g_ptr_array_new_with_free_func(free_document),
                .read_back = g_string_new(NULL)};
    return read_dates(p, err) && (p->texts = scratch_open(err));
}

void pile_clear(pile *p) {
    if (p->texts)
        fclose(p->texts);
    g_ptr_array_unref(p->documents);
    g_string_free(p->read_back, TRUE);
}

void pile_pass_over(pile *p, const char *id, fate why) {
    p->source->n_with_fate[why]++;
    log_message(LOG_DETAIL, "%s: %s", id, FATE_NAMES[why]);
}

void pile_warn_unreadable(pile *p, const char *message) {
    p->source->n_with_fate[FATE_UNREADABLE]++;
    log_message(LOG_WARNING, "%s", message);
}

bool pile_is_before_period(const pile *p, dating date) {
    return dating_is_known(date) && date.last_day < p->period.first_day;
}

bool pile_admits(pile *p, const char *id, dating date) {
    date = dating_is_known(date) ? date : p->default_date;
    if (!dating_is_known(p->period) ||
        (dating_is_known(date) && date.first_day >= p->period.first_day && date.last_day <= p->period.last_day))
        return true;
    bool is_outside = pile_is_before_period(p, date) || date.first_day > p->period.last_day;
    pile_pass_over(p, id, is_outside ? FATE_OUTSIDE_PERIOD : FATE_UNDATED);
    return false;
}

void pile_add(pile *p, const char *id, dating date, const char *text, size_t size_bytes) {
    size_t n_blank = 0;
    while (n_blank < size_bytes && g_ascii_isspace(text[n_blank]))
        n_blank++;
    if (n_blank == size_bytes) {
        pile_pass_over(p, id, FATE_NO_PROSE);
        return;
    }
    if (!pile_admits(p, id, date))
        return;
    piled_document *doc = g_new(piled_document, 1);
    *doc = (piled_document){.id = g_utf8_make_valid(id, -1),
                            .source = p->source,
                            .date = dating_is_known(date) ? date : p->default_date,
                            .digest = digest_of(text, size_bytes),
                            .offset = p->size_bytes,
                            .size_bytes = size_bytes,
                            .is_kept = true};
    sketch_take(&doc->sketch, text, size_bytes);
    g_ptr_array_add(p->documents, doc);
    fwrite(text, 1, size_bytes, p->texts);
    p->size_bytes += size_bytes;
    p->source->n_with_fate[FATE_KEPT]++;
    p->source->kept_bytes += size_bytes;
}

void pile_drop(piled_document *doc, fate why, const char *of) {
    doc->is_kept = false;
    doc->source->n_with_fate[FATE_KEPT]--;
    doc->source->n_with_fate[why]++;
    doc->source->kept_bytes -= doc->size_bytes;
    log_message(LOG_DETAIL, "%s: %s (%s)", doc->id, FATE_NAMES[why], of);
}

const char *pile_text(pile *p, const piled_document *doc, errbuf *err) {
    char *text = g_string_set_size(p->read_back, doc->size_bytes)->str;
    if (fflush(p->texts) == 0 && !ferror(p->texts) &&
        pread(fileno(p->texts), text, doc->size_bytes, (off_t)doc->offset) == (ssize_t)doc->size_bytes)
        return text;
    scratch_fail(err);
    return NULL;
}

char *pile_describe(const source_account *source) {
    g_autoptr(GString) dropped = g_string_new(NULL);
    size_t n_found = source->n_with_fate[FATE_KEPT];
    for (fate why = FATE_KEPT + 1; why < N_FATES; why++) {
        n_found += source->n_with_fate[why];
        if (source->n_with_fate[why])
            g_string_append_printf(dropped, "%s %zu %s", dropped->len ? "," : "; dropped", source->n_with_fate[why],
                                   FATE_NAMES[why]);
    }
    g_autofree char *size = g_format_size(source->kept_bytes);
    return g_strdup_printf("kept %zu of %zu (%s)%s", source->n_with_fate[FATE_KEPT], n_found, size, dropped->str);
}
