/* JSON Lines, or a JSON array that is never held whole. */
#include <inttypes.h>
#include <string.h>

#include "corpus/encoding.h"
#include "corpus/json_picker.h"

enum { END = -1, LONGEST_TOKEN = 16 };

typedef struct {
    stream *s;
    uint64_t line;
    record_maker record;
    json_picker picker;
} splitter;

static void splitter_init(splitter *sp, stream *content, const record_request *request) {
    *sp = (splitter){content, 1, record_maker_new(request, content->place, ":"),
                     .picker = {&sp->record, .scratch = g_string_new(NULL)}};
}

static void splitter_clear(splitter *sp) {
    record_maker_clear(&sp->record);
    g_string_free(sp->picker.scratch, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(splitter, splitter_clear)

/* Files that were joined with cat have a BOM at each seam. */
static size_t after_space(const stream *s, size_t at) {
    for (;; at += stream_holds(s, at, UTF8_BOM) ? strlen(UTF8_BOM) : 1)
        if (at >= s->n_bytes || !(g_ascii_isspace(s->bytes[at]) || stream_holds(s, at, UTF8_BOM)))
            return at;
}

/* Picks the value that starts at this offset of the bytes at hand, and starts again with more of them until it is
 * plain that the outcome does not depend on where they end. */
static bool pick_value(splitter *sp, size_t offset, json_t **value) {
    stream *s = sp->s;
    for (;;) {
        bool ok = json_pick(&sp->picker, s->bytes + offset, s->n_bytes - offset, value);
        if (s->has_ended || sp->picker.end - sp->picker.at > LONGEST_TOKEN)
            return ok;
        if (value)
            g_clear_pointer(value, json_decref);
        sp->picker.fault = "this record is not closed, or is too large: " RECORD_TOO_LARGE;
        if (s->n_bytes > RECORD_MAX_BYTES || !stream_fill(s, MIN(2 * s->n_bytes, RECORD_MAX_BYTES) + LONGEST_TOKEN))
            return false;
    }
}

bool records_start_as_json(const stream *content) {
    size_t at = after_space(content, 0);
    return stream_holds(content, at, "{") || stream_holds(content, at, "[");
}

/* An object must come first. Then either it has the text, or it is a line and another follows. */
bool records_are_json(stream *content, const record_request *request) {
    size_t at = after_space(content, 0);
    bool is_array = stream_holds(content, at, "[");
    at = after_space(content, at + is_array);
    if (!stream_holds(content, at, "{"))
        return false;
    g_auto(splitter) sp;
    splitter_init(&sp, content, request);
    json_auto_t *first = NULL;
    if (!pick_value(&sp, at, &first))
        return false;
    bool has_text = false;
    for (size_t i = 0; i < request->n_telling; i++)
        has_text |= record_find(first, request->names[i]) != NULL;
    size_t end = sp.picker.at - content->bytes, next = after_space(content, end);
    if (is_array || next == content->n_bytes)
        return has_text;
    return stream_holds(content, next, "{") &&
           (has_text || (!sp.picker.n_lines && memchr(content->bytes + end, '\n', next - end)));
}

static bool refuse(splitter *sp, const char *cause) {
    return !sp->s->has_failed && error_set(sp->s->err, "%s: %s", record_set_number(&sp->record, sp->line), cause);
}

/* Returns the next byte that matters. */
static int skip_space(splitter *sp) {
    stream *s = sp->s;
    while (stream_fill(s, LONGEST_TOKEN) && s->n_bytes) {
        size_t n_bytes = after_space(s, 0);
        if (!n_bytes)
            return (unsigned char)*s->bytes;
        for (size_t i = 0; i < n_bytes; i++)
            sp->line += s->bytes[i] == '\n';
        stream_skip(s, n_bytes);
    }
    return END;
}

static bool visit_value(splitter *sp) {
    stream *s = sp->s;
    bool is_wanted = record_is_wanted(sp->record.request);
    json_auto_t *value = NULL;
    bool ok = pick_value(sp, 0, is_wanted ? &value : NULL);
    if (s->has_failed)
        return false;
    size_t size_bytes = sp->picker.at - s->bytes;
    uint64_t first_line = sp->line;
    sp->line += sp->picker.n_lines;
    if (!ok && sp->picker.at == sp->picker.end) /* It may end within a character. */
        return refuse(sp, sp->picker.fault);
    if ((is_wanted && !encoding_require_utf8(s, size_bytes)) || (!ok && !refuse(sp, sp->picker.fault)))
        return false;
    stream_skip(s, size_bytes);
    return !is_wanted || record_visit_value(&sp->record, first_line, value);
}

static bool visit_array(splitter *sp) {
    stream_skip(sp->s, 1);
    int next = skip_space(sp);
    for (bool is_first = true; next != ']'; is_first = false) {
        if (!is_first && next != END) {
            if (next != ',')
                return refuse(sp, "not valid JSON: ',' or ']' expected");
            stream_skip(sp->s, 1);
        }
        if (skip_space(sp) == END)
            return refuse(sp, "the JSON array is cut short");
        if (!visit_value(sp))
            return false;
        next = skip_space(sp);
    }
    stream_skip(sp->s, 1);
    return skip_space(sp) == END ||
           refuse(sp, "more follows the JSON array; in JSON Lines, a line is an object or a string");
}

/* Either extension takes either layout: C4 and its like ship JSON Lines as .json.gz. */
bool records_visit_json(stream *content, const record_request *request) {
    g_auto(splitter) sp;
    splitter_init(&sp, content, request);
    bool ok = skip_space(&sp) != '[' || visit_array(&sp);
    while (ok && skip_space(&sp) != END)
        ok = visit_value(&sp);
    return ok && !content->has_failed;
}
