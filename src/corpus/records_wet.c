/* WET, Common Crawl's plain text: the "conversion" records of a WARC file (ISO 28500). */
#include <string.h>

#include "corpus/encoding.h"
#include "corpus/records.h"

enum { MAX_LINE_BYTES = 1 << 20 };

static const struct {
    const char *header, *field;
} FIELDS[] = {
    {"WARC-Target-URI", "url"}, {"WARC-Date", "date"}, {"WARC-Identified-Content-Language", "language"},
    {"WARC-Record-ID", "id"},   {"WARC-Type", "type"}, {"Content-Length", "length"},
};

static bool refuse(stream *s, const char *place, const char *cause) {
    return !s->has_failed && error_set(s->err, "%s: %s", place, cause);
}

/* Returns NULL at the end. Release with g_free(). */
static char *take_line(stream *s) {
    size_t length = stream_line(s, MAX_LINE_BYTES);
    if (!length)
        return NULL;
    char *line = g_strstrip(g_utf8_make_valid(s->bytes, (gssize)length));
    stream_skip(s, length);
    return line;
}

static bool read_headers(stream *s, json_t *record) {
    for (;;) {
        g_autofree char *line = take_line(s);
        if (!line || !*line)
            return line;
        char *colon = strchr(line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
            if (!g_ascii_strcasecmp(line, FIELDS[i].header))
                json_object_set_new(record, FIELDS[i].field, json_string(g_strchug(colon + 1)));
    }
}

static bool visit_record(stream *s, record_maker *m, uint64_t number) {
    const char *place = record_set_number(m, number);
    json_auto_t *record = json_object();
    guint64 length;
    if (!read_headers(s, record))
        return refuse(s, place, "the WARC record is cut short");
    const char *type = json_text_at(record, "type", "");
    if (g_str_equal(type, "response") || g_str_equal(type, "resource"))
        return refuse(s, place, "this WARC file holds pages as they were served; use the crawl's WET files");
    if (!g_ascii_string_to_unsigned(json_text_at(record, "length", ""), 10, 0, RECORD_MAX_BYTES, &length, NULL))
        return refuse(s, place, "its Content-Length is missing or too large: " RECORD_TOO_LARGE);
    if (!stream_fill(s, length) || s->n_bytes < length)
        return refuse(s, place, "the WARC record is cut short");
    if (g_str_equal(type, "conversion") && record_is_wanted(m->request)) {
        if (json_object_set_new(record, "text", json_stringn_nocheck(s->bytes, length)))
            return refuse(s, place, "out of memory");
        if (!encoding_require_utf8(s, length) || !record_visit_value(m, number, record))
            return false;
    }
    stream_skip(s, length);
    return true;
}

bool records_visit_wet(stream *content, const record_request *request) {
    g_auto(record_maker) m = record_maker_new(request, content->place, ": record ");
    g_string_assign(m.field_names, "text, url, date, language, id");
    for (uint64_t number = 1;;) {
        g_autofree char *line = take_line(content);
        if (!line)
            return !content->has_failed;
        if (*line && !g_str_has_prefix(line, "WARC/"))
            return refuse(content, record_set_number(&m, number),
                          "it does not begin with WARC/; is the Content-Length before it wrong?");
        if (*line && !visit_record(content, &m, number++))
            return false;
    }
}
