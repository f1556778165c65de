#include "corpus/utf8.h"

#include <stdbool.h>
#include <stdint.h>
#include <unicode/utf8.h>

#include "base/cpus.h"

enum { BLOCK_BYTES = 32, LOOK_BACK = 3 };

/* Stops at the first fault, or at the first character that starts at or after `enough`. */
static size_t walk_characters(const uint8_t *bytes, size_t n_bytes, size_t enough) {
    size_t at = 0;
    while (at < enough) {
        size_t start = at;
        UChar32 c;
        U8_NEXT(bytes, at, n_bytes, c);
        if (c < 0)
            return start;
    }
    return at;
}

/* Table 3-7 of the Unicode Standard, as a test of one byte against the three before it. With no branch, the compiler
 * can test a whole block at once. */
static inline uint8_t is_fault(const uint8_t *at) {
    uint8_t byte = *at, before = at[-1];
    uint8_t must_continue = (before >= 0xC0) | (at[-2] >= 0xE0) | (at[-3] >= 0xF0), continues = (byte & 0xC0) == 0x80;
    uint8_t is_overlong =
        ((byte & 0xFE) == 0xC0) | ((before == 0xE0) & (byte < 0xA0)) | ((before == 0xF0) & (byte < 0x90));
    uint8_t is_surrogate = (before == 0xED) & (byte >= 0xA0);
    uint8_t is_too_high = (byte > 0xF4) | ((before == 0xF4) & (byte >= 0x90));
    return (must_continue ^ continues) | is_overlong | is_surrogate | is_too_high;
}

/* The last block may overlap the one before. */
FOR_EACH_VECTOR_WIDTH static bool are_blocks_sound(const uint8_t *bytes, size_t n_bytes) {
    uint8_t faults[BLOCK_BYTES] = {0}, any = 0;
    for (size_t at = LOOK_BACK, last = n_bytes - BLOCK_BYTES; at < n_bytes; at += BLOCK_BYTES) {
        const uint8_t *block = bytes + (at < last ? at : last);
        for (size_t i = 0; i < BLOCK_BYTES; i++)
            faults[i] |= is_fault(block + i);
    }
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        any |= faults[i];
    return !any;
}

static bool ends_within_character(const uint8_t *end) {
    return end[-1] >= 0xC0 || end[-2] >= 0xE0 || end[-3] >= 0xF0;
}

size_t utf8_valid_length(const char *text, size_t n_bytes) {
    const uint8_t *bytes = (const uint8_t *)text;
    bool is_sound = n_bytes >= LOOK_BACK + BLOCK_BYTES && walk_characters(bytes, n_bytes, LOOK_BACK) >= LOOK_BACK &&
                    are_blocks_sound(bytes, n_bytes) && !ends_within_character(bytes + n_bytes);
    return is_sound ? n_bytes : walk_characters(bytes, n_bytes, n_bytes);
}
