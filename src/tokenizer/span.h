/* Stretches of text, which are passed by value. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Bytes that someone else owns. They may hold NUL. */
typedef struct {
    const char *bytes;
    size_t size;
} byte_span;

static inline byte_span span_of(const char *text) {
    return (byte_span){text, strlen(text)};
}

static inline byte_span span_between(byte_span whole, size_t start, size_t end) {
    return (byte_span){whole.bytes + start, end - start};
}

/* The character of UTF-8 that starts at that offset. */
static inline byte_span span_character(byte_span text, size_t at) {
    return (byte_span){text.bytes + at, (uint8_t)g_utf8_skip[(uint8_t)text.bytes[at]]};
}

static inline bool span_equal(byte_span a, byte_span b) {
    return a.size == b.size && (!a.size || memcmp(a.bytes, b.bytes, a.size) == 0);
}

static inline bool span_starts_with(byte_span text, byte_span prefix) {
    return text.size >= prefix.size && span_equal(span_between(text, 0, prefix.size), prefix);
}

/* Whether that offset, which may be the end, is inside no character. */
static inline bool span_is_boundary(byte_span text, size_t at) {
    return at == text.size || (text.bytes[at] & 0xC0) != 0x80;
}
