#include "tokenizer/pattern.h"

#include <oniguruma.h>

/* The patterns in use retry a few times for each byte of a long run; one that retries without end is stopped. */
enum { BASE_RETRIES = 1000000, RETRIES_PER_BYTE = 64 };

struct matcher {
    OnigRegion *region;
    OnigMatchParam *limits;
    int failure;
};

static gpointer start_library(G_GNUC_UNUSED gpointer unused) {
    onig_initialize((OnigEncoding[]){ONIG_ENCODING_UTF8}, 1);
    return NULL;
}

pattern *pattern_compile(byte_span source, bool is_literal, errbuf *err) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, start_library, NULL);
    pattern *p;
    OnigErrorInfo where;
    const OnigUChar *start = (const OnigUChar *)source.bytes;
    int status = onig_new(&p, start, start + source.size, ONIG_OPTION_NONE, ONIG_ENCODING_UTF8,
                          is_literal ? ONIG_SYNTAX_ASIS : ONIG_SYNTAX_ONIGURUMA, &where);
    if (status == ONIG_NORMAL)
        return p;
    OnigUChar message[ONIG_MAX_ERROR_MESSAGE_LEN];
    onig_error_code_to_str(message, status, &where);
    error_format(err, false, "pattern \"%.*s\": %s", (int)MIN(source.size, 300), source.bytes, message);
    return NULL;
}

void pattern_free(pattern *p) {
    onig_free(p);
}

matcher *matcher_new(size_t text_size) {
    matcher *m = g_new(matcher, 1);
    *m = (matcher){.region = onig_region_new(), .limits = onig_new_match_param()};
    unsigned long retries = BASE_RETRIES + RETRIES_PER_BYTE * text_size;
    onig_set_retry_limit_in_match_of_match_param(m->limits, retries);
    onig_set_retry_limit_in_search_of_match_param(m->limits, retries);
    return m;
}

void matcher_free(matcher *m) {
    onig_region_free(m->region, 1);
    onig_free_match_param(m->limits);
    g_free(m);
}

bool matcher_check(const matcher *m, errbuf *err) {
    if (!m->failure)
        return true;
    OnigUChar message[ONIG_MAX_ERROR_MESSAGE_LEN];
    onig_error_code_to_str(message, m->failure);
    return error_set(err, "the tokenizer's pattern gave up on this text: %s", message);
}

/* Returns where the first match at or after from starts, and sets match_end; the text's size if there is none. */
static size_t search(stretches *s, size_t from) {
    matcher *m = s->matcher;
    const OnigUChar *start = (const OnigUChar *)s->text.bytes, *end = start + s->text.size;
    if (m->failure || from >= s->text.size)
        return s->text.size;
    int found = onig_search_with_param((pattern *)s->pattern, start, end, start + from, end, m->region,
                                       ONIG_OPTION_NONE, m->limits);
    if (found < 0) {
        m->failure = found == ONIG_MISMATCH ? 0 : found;
        return s->text.size;
    }
    /* \K moves a match's start, and in a look-behind moves it back. */
    size_t match_start = MAX((size_t)m->region->beg[0], from);
    s->match_end = m->region->end[0];
    if (span_is_boundary(s->text, match_start) && span_is_boundary(s->text, s->match_end))
        return match_start;
    m->failure = ONIGERR_INVALID_CODE_POINT_VALUE;
    return s->text.size;
}

bool stretches_next(stretches *s) {
    s->start = s->end;
    if (s->start == s->text.size)
        return false;
    size_t match_start = s->has_match_ahead ? s->start : search(s, s->start);
    /* An empty match that touches the last match does not count. */
    if (s->is_match && match_start == s->start && s->match_end == s->start)
        match_start = search(s, s->start + span_character(s->text, s->start).size);
    s->is_match = match_start == s->start;
    s->has_match_ahead = !s->is_match;
    s->end = s->is_match ? s->match_end : match_start;
    return true;
}
