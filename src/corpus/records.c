/* Jansson parses each record; this file only finds where one ends, so that an array of gigabytes is never held. */
#include "corpus/records.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "corpus/encoding.h"

enum { MAX_RECORD_BYTES = 500 * 1000 * 1000, END = -1 };

#define TOO_LARGE "a document may have at most 500 MB"

static bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

bool records_look_like_json(const stream *content) {
    size_t at = stream_holds(content, 0, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
    while (at < content->n_bytes && is_space(content->bytes[at]))
        at++;
    return stream_holds(content, at, "{") || stream_holds(content, at, "[");
}

json_t *record_parse(const raw_record *r) {
    const stream *s = r->content;
    json_error_t fault;
    json_t *value = json_load_python(s->bytes, r->size_bytes, JSON_DECODE_ANY, &fault);
    if (!value && encoding_require_utf8(s, r->size_bytes))
        error_set(s->err, "%s:%" PRIu64 ": not valid JSON: %s", s->place, r->line + MAX(fault.line, 1) - 1, fault.text);
    return value;
}

typedef struct {
    stream *s;
    uint64_t line;
    record_visitor visit;
    void *data;
} splitter;

static bool refuse(const splitter *sp, const char *cause) {
    return !sp->s->has_failed && error_set(sp->s->err, "%s:%" PRIu64 ": %s", sp->s->place, sp->line, cause);
}

/* Returns the next byte that matters. Files that were joined with cat have a BOM at each seam. */
static int skip_space(splitter *sp) {
    stream *s = sp->s;
    while (stream_fill(s, strlen(UTF8_BOM)) && s->n_bytes) {
        bool is_bom = stream_holds(s, 0, UTF8_BOM);
        if (!is_bom && !is_space(*s->bytes))
            return (unsigned char)*s->bytes;
        sp->line += *s->bytes == '\n';
        stream_skip(s, is_bom ? strlen(UTF8_BOM) : 1);
    }
    return END;
}

typedef struct {
    size_t size_bytes, depth, n_lines;
    bool is_in_string, is_escaped;
} value_scan;

/* Takes in the bytes at hand, and says whether the value is complete. A faulty one is left for the parser to explain.
 */
static bool scan_value(value_scan *v, const stream *s) {
    while (v->size_bytes < s->n_bytes) {
        char c = s->bytes[v->size_bytes++];
        if (v->is_in_string) {
            if (c == '\n')
                return true;
            v->is_in_string = v->is_escaped || c != '"';
            v->is_escaped = !v->is_escaped && c == '\\';
            if (!v->is_in_string && !v->depth)
                return true;
        } else if (c == '"') {
            v->is_in_string = true;
        } else if (c == '{' || c == '[') {
            v->depth++;
        } else if (!v->depth && (c == ',' || c == ']' || c == '}' || is_space(c))) {
            v->size_bytes -= v->size_bytes > 1;
            return true;
        } else if ((c == '}' || c == ']') && !--v->depth) {
            return true;
        } else {
            v->n_lines += c == '\n';
        }
    }
    return s->has_ended;
}

static bool visit_value(splitter *sp) {
    value_scan v = {0};
    while (!scan_value(&v, sp->s)) {
        if (v.size_bytes > MAX_RECORD_BYTES)
            return refuse(sp, "this record is not closed, or is too large: " TOO_LARGE);
        if (!stream_fill(sp->s, MIN(2 * v.size_bytes, MAX_RECORD_BYTES) + 1))
            return false;
    }
    if (!sp->visit(&(raw_record){sp->s, v.size_bytes, true, sp->line}, sp->data))
        return false;
    stream_skip(sp->s, v.size_bytes);
    sp->line += v.n_lines;
    return true;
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
static bool visit_json(splitter *sp) {
    bool ok = skip_space(sp) != '[' || visit_array(sp);
    while (ok && skip_space(sp) != END)
        ok = visit_value(sp);
    return ok && !sp->s->has_failed;
}

bool records_visit(stream *content, bool is_json, record_visitor visit, void *data) {
    if (is_json)
        return visit_json(&(splitter){content, 1, visit, data});
    if (!stream_fill(content, MAX_RECORD_BYTES + 1))
        return false;
    if (content->n_bytes > MAX_RECORD_BYTES)
        return error_set(content->err, "%s: " TOO_LARGE "; split it, or pass --input jsonl if it holds records",
                         content->place);
    return visit(&(raw_record){.content = content, .size_bytes = content->n_bytes}, data);
}
