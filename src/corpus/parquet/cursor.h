/* Bounded reading of bytes in memory. A cursor that has failed stays at its end, and gives zeros. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *at;
    size_t n_left;
    bool has_failed;
} cursor;

static inline bool cursor_fail(cursor *c) {
    c->n_left = 0;
    c->has_failed = true;
    return false;
}

/* The next n_bytes, as a cursor of their own. */
static inline cursor cursor_take(cursor *c, uint64_t n_bytes) {
    if (n_bytes > c->n_left)
        cursor_fail(c);
    cursor part = {c->at, c->has_failed ? 0 : n_bytes, c->has_failed};
    if (part.n_left) {
        c->at += part.n_left;
        c->n_left -= part.n_left;
    }
    return part;
}

/* A little-endian number of at most 8 bytes. */
static inline uint64_t cursor_number(cursor *c, size_t n_bytes) {
    uint64_t value = 0;
    cursor part = cursor_take(c, n_bytes);
    for (size_t i = 0; i < part.n_left; i++)
        value |= (uint64_t)part.at[i] << 8 * i;
    return value;
}

/* Bytes that follow their length of 4 bytes. */
static inline cursor cursor_take_sized(cursor *c) {
    return cursor_take(c, cursor_number(c, 4));
}

static inline uint64_t cursor_varint(cursor *c) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_number(c, 1);
        value |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    return cursor_fail(c);
}

static inline int64_t cursor_zigzag(cursor *c) {
    uint64_t value = cursor_varint(c);
    return (int64_t)(value >> 1 ^ -(value & 1));
}
