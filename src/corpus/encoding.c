#include "corpus/encoding.h"

#include <inttypes.h>
#include <string.h>
#include <unicode/ucsdet.h>

#include "corpus/utf8.h"
#include "table/decode.h"

/* ICU gives the second confidence to UTF-8 with more than ten sound characters for each damaged one. */
enum { SAMPLE_BYTES = 8000, CERTAIN = 100, DAMAGED = 25 };

#define NO_CONVERTER ((GIConv)-1)

bool encoding_check_name(const char *encoding, errbuf *err) {
    /* An empty name is the locale's encoding, and //IGNORE drops text. */
    GIConv converter = *encoding && !strchr(encoding, '/') ? g_iconv_open("UTF-8", encoding) : NO_CONVERTER;
    if (converter == NO_CONVERTER)
        return error_usage(err, "--encoding: \"%s\" is not known; `iconv -l` lists the names", encoding);
    g_iconv_close(converter);
    return true;
}

static char *likely_encoding(const char *bytes, size_t n_bytes, int least_confidence) {
    return decode_guess(bytes, MIN(n_bytes, SAMPLE_BYTES), least_confidence);
}

static bool starts_with_nuls(const stream *s) {
    return s->n_bytes && memchr(s->bytes, 0, MIN(s->n_bytes, SAMPLE_BYTES));
}

static char *wide_encoding(const stream *s) {
    bool has_bom =
        stream_holds(s, 0, "\xff\xfe") || stream_holds(s, 0, "\xfe\xff") || stream_holds(s, 0, "\0\0\xfe\xff");
    g_autofree char *name = has_bom || starts_with_nuls(s) ? likely_encoding(s->bytes, s->n_bytes, CERTAIN) : NULL;
    /* Without a BOM, any array of small integers passes for UTF-32. */
    bool is_found = name && (g_str_has_prefix(name, "UTF-16") || (has_bom && g_str_has_prefix(name, "UTF-32")));
    return is_found ? g_steal_pointer(&name) : NULL;
}

typedef struct {
    stream base;
    GIConv converter;
    const char *encoding;
    enum { ASCII_SO_FAR, KEPT, CONVERTED } state;
    size_t n_ascii;            /* Of the source's bytes at hand. */
    char converted[16 * 1024]; /* The caller's room may be less than one character. */
    size_t n_converted, n_given;
} converted_stream;

/* These spell every character with ASCII's bytes. */
static bool is_seven_bit(const char *encoding) {
    return g_regex_match_simple("2022|UTF-?7", encoding, G_REGEX_CASELESS, 0);
}

static bool is_wide(const char *encoding) {
    gsize n_bytes = 0;
    g_free(g_convert("a", 1, encoding, "UTF-8", NULL, &n_bytes, NULL));
    return n_bytes > 1 && !is_seven_bit(encoding);
}

static int confidence_in_utf8(const char *bytes, size_t n_bytes) {
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = ucsdet_open(&status);
    ucsdet_setText(detector, bytes, (int32_t)n_bytes, &status);
    int32_t n_matches = 0, confidence = 0;
    const UCharsetMatch **matches = ucsdet_detectAll(detector, &n_matches, &status);
    for (int32_t i = 0; i < n_matches; i++)
        if (g_str_equal(ucsdet_getName(matches[i], &status), "UTF-8"))
            confidence = ucsdet_getConfidence(matches[i], &status);
    ucsdet_close(detector);
    return confidence;
}

/* Converting damaged UTF-8 would garble all that is sound in it, so ICU judges the text up to its first fault. */
static bool is_meant_as_utf8(const stream *s) {
    enum { LONGEST_CHARACTER = 4 };
    size_t n_valid = utf8_valid_length(s->bytes, s->n_bytes);
    bool has_fault = s->n_bytes - n_valid >= (s->has_ended ? 1 : LONGEST_CHARACTER);
    return !has_fault || confidence_in_utf8(s->bytes, MIN(n_valid + LONGEST_CHARACTER, s->n_bytes)) >= DAMAGED;
}

/* Looks at the source from its first byte that is not ASCII, since a folder may mix UTF-8 with the named encoding. */
static bool settle(converted_stream *c) {
    stream *source = c->base.source;
    if (!stream_fill(source, SAMPLE_BYTES))
        return false;
    for (c->n_ascii = 0; c->n_ascii < source->n_bytes && (signed char)source->bytes[c->n_ascii] > 0;)
        c->n_ascii++;
    bool is_first = !source->offset;
    if (is_first && is_seven_bit(c->encoding) && c->n_ascii == source->n_bytes)
        c->state = CONVERTED;
    /* The first character of UTF-16 may begin with a byte of ASCII. */
    if (c->state == CONVERTED || c->n_ascii == source->n_bytes || (c->n_ascii && !(is_first && is_wide(c->encoding))))
        return true;
    g_autofree char *wide = is_first ? wide_encoding(source) : NULL;
    bool has_nuls = starts_with_nuls(source), wants_wide = is_wide(c->encoding);
    c->state = !wide && !(has_nuls && wants_wide) && is_meant_as_utf8(source) ? KEPT : CONVERTED;
    c->n_ascii = 0;
    if (c->state == CONVERTED && (wants_wide ? !wide && !has_nuls : wide != NULL))
        stream_fail(&c->base, "not %s, but %s", c->encoding, wide ? wide : "an encoding of single bytes");
    return !c->base.has_failed;
}

static bool convert_more(converted_stream *c) {
    enum { LONGEST_CHARACTER = 16 };
    stream *source = c->base.source;
    if (!stream_fill(source, LONGEST_CHARACTER))
        return false;
    char *in = source->bytes, *out = c->converted;
    gsize n_in = source->n_bytes, n_out = sizeof c->converted;
    /* With no input left, this flushes a letter that was waiting for an accent. */
    g_iconv(c->converter, n_in ? &in : NULL, &n_in, &out, &n_out);
    bool is_stuck = n_in && n_in == source->n_bytes && out == c->converted;
    stream_skip(source, source->n_bytes - n_in);
    c->n_converted = out - c->converted;
    c->n_given = 0;
    return !is_stuck;
}

static ssize_t read_unchanged(converted_stream *c, char *out, size_t capacity) {
    stream *source = c->base.source;
    if (!stream_fill(source, 1))
        return stream_fail(&c->base, "cannot be read");
    size_t n_bytes = MIN(capacity, c->state == KEPT ? source->n_bytes : c->n_ascii);
    memcpy(out, source->bytes, n_bytes);
    stream_skip(source, n_bytes);
    c->n_ascii -= c->state == KEPT ? 0 : n_bytes;
    return (ssize_t)n_bytes;
}

static ssize_t read_converted(stream *s, char *out, size_t capacity) {
    converted_stream *c = (converted_stream *)s;
    if (c->state == ASCII_SO_FAR && !c->n_ascii && !settle(c))
        return s->has_failed ? -1 : stream_fail(s, "cannot be read");
    if (c->state != CONVERTED)
        return read_unchanged(c, out, capacity);
    while (c->n_given == c->n_converted) {
        bool is_last = s->source->has_ended && !s->source->n_bytes;
        if (!convert_more(c))
            return stream_fail(s, "not %s at byte offset %" PRIu64, c->encoding, s->source->offset);
        if (is_last)
            break;
    }
    size_t n_bytes = MIN(capacity, c->n_converted - c->n_given);
    memcpy(out, c->converted + c->n_given, n_bytes);
    c->n_given += n_bytes;
    return (ssize_t)n_bytes;
}

static void close_converted(stream *s) {
    g_iconv_close(((converted_stream *)s)->converter);
}

stream *encoding_convert(stream *source, const char *encoding) {
    converted_stream *c = g_new0(converted_stream, 1);
    c->base = stream_over(source, read_converted, close_converted);
    c->converter = g_iconv_open("UTF-8", encoding);
    c->encoding = encoding;
    return &c->base;
}

bool encoding_is_binary(const stream *s) {
    g_autofree char *wide = wide_encoding(s);
    return !wide && (starts_with_nuls(s) || stream_holds(s, 0, "%PDF-"));
}

static bool refuse(const stream *s, size_t at, const char *likely) {
    if (!likely || g_str_equal(likely, "UTF-8"))
        return error_set(s->err,
                         "%s: not UTF-8 at byte offset %" PRIu64 "; mend it, or name its encoding with --encoding",
                         s->place, s->offset + at);
    return error_set(s->err, "%s: not UTF-8 at byte offset %" PRIu64 "; if it is %s, as it seems, pass --encoding %s",
                     s->place, s->offset + at, likely, likely);
}

bool encoding_refuse_wide(const stream *s) {
    g_autofree char *wide = wide_encoding(s);
    return !wide || refuse(s, 0, wide);
}

bool encoding_require_utf8(const stream *s, size_t n_bytes) {
    size_t n_valid = utf8_valid_length(s->bytes, n_bytes);
    if (n_valid == n_bytes)
        return true;
    if (encoding_is_binary(s))
        return error_set(s->err, "%s: a binary file, not text", s->place);
    const char *at = s->bytes + n_valid, *end = s->bytes + n_bytes;
    const char *sample = at - MIN(at - s->bytes, SAMPLE_BYTES / 2);
    g_autofree char *likely = likely_encoding(sample, end - sample, 0);
    return refuse(s, at - s->bytes, likely);
}
