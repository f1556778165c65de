/* The layout: the trie's size in 4 bytes, its units of 4 bytes as the Darts-clone library packs them, then the
 * replacements, each ended by NUL. */
#include "tokenizer/character_map.h"

#include <unicode/ubrk.h>

#include "formats/blocks.h"

enum { UNIT_BYTES = 4, HAS_LEAF = 1 << 8, HAS_FAR_CHILDREN = 1 << 9, MAX_WHOLE_GRAPHEME_BYTES = 5 };
/* Only a damaged trie, which may run in a circle, has a longer key. */
enum { MAX_KEY_BYTES = 64 };
#define IS_LEAF 0x80000000u

static size_t trie_bytes(byte_span map) {
    return load_u32((const uint8_t *)map.bytes);
}

bool character_map_check(byte_span map, errbuf *err) {
    return (map.size > UNIT_BYTES && trie_bytes(map) < map.size - UNIT_BYTES && !map.bytes[map.size - 1]) ||
           error_set(err, "the precompiled character map is cut short or damaged");
}

/* Outside the trie it is a leaf, which matches no byte. */
static uint32_t unit_at(byte_span map, size_t index) {
    return index < trie_bytes(map) / UNIT_BYTES ? load_u32((const uint8_t *)map.bytes + UNIT_BYTES * (1 + index))
                                                : UINT32_MAX;
}

static size_t children_of(size_t index, uint32_t unit) {
    return index ^ (size_t)(unit >> 10) << (unit & HAS_FAR_CHILDREN ? 8 : 0);
}

/* Returns the size of the key that text starts with, or 0. */
static size_t look_up_key(byte_span map, byte_span text, bool takes_shortest, const char **replacement) {
    size_t found = 0, index = children_of(0, unit_at(map, 0)), first_replacement = UNIT_BYTES + trie_bytes(map);
    for (size_t size = 1; size <= MIN(text.size, MAX_KEY_BYTES) && !(found && takes_shortest); size++) {
        uint8_t byte = text.bytes[size - 1];
        uint32_t unit = unit_at(map, index ^= byte);
        if (!byte || (unit & (IS_LEAF | 0xFF)) != byte)
            break;
        index = children_of(index, unit);
        size_t place = first_replacement + (unit_at(map, index) & ~IS_LEAF);
        bool ends_character = span_is_boundary(text, size);
        if (unit & HAS_LEAF && ends_character && place < map.size && g_utf8_validate(map.bytes + place, -1, NULL)) {
            *replacement = map.bytes + place;
            found = size;
        }
    }
    return found;
}

static void put(byte_span old, const char *replacement, GString *out, tokenizer_losses *losses) {
    g_string_append(out, replacement);
    *(*replacement ? &losses->normalized_bytes : &losses->uncoded_bytes) += old.size;
}

/* Rewrites the start of text, and returns how much of it. */
static size_t apply_once(byte_span map, byte_span text, GString *out, tokenizer_losses *losses) {
    const char *replacement;
    size_t size = look_up_key(map, text, false, &replacement);
    if (size)
        put(span_between(text, 0, size), replacement, out, losses);
    else
        g_string_append_len(out, text.bytes, size = span_character(text, 0).size);
    return size;
}

static void apply_to_grapheme(byte_span map, byte_span grapheme, size_t max_bytes, GString *out,
                              tokenizer_losses *losses) {
    const char *replacement;
    if (grapheme.size <= MAX_WHOLE_GRAPHEME_BYTES && look_up_key(map, grapheme, true, &replacement)) {
        put(grapheme, replacement, out, losses);
        return;
    }
    for (size_t at = 0; at < grapheme.size && out->len <= max_bytes;)
        at += apply_once(map, span_character(grapheme, at), out, losses);
}

void character_map_apply(byte_span map, bool is_by_grapheme, byte_span text, size_t max_bytes, GString *out,
                         tokenizer_losses *losses) {
    if (!is_by_grapheme) {
        for (size_t at = 0; at < text.size && out->len <= max_bytes;)
            at += apply_once(map, span_between(text, at, text.size), out, losses);
        return;
    }
    UErrorCode status = U_ZERO_ERROR;
    UText *characters = utext_openUTF8(NULL, text.bytes, text.size, &status);
    UBreakIterator *breaks = ubrk_open(UBRK_CHARACTER, "", NULL, 0, &status);
    ubrk_setUText(breaks, characters, &status);
    g_assert(U_SUCCESS(status));
    for (int32_t start = 0, end; (end = ubrk_next(breaks)) != UBRK_DONE; start = end)
        apply_to_grapheme(map, span_between(text, start, end), max_bytes, out, losses);
    ubrk_close(breaks);
    utext_close(characters);
}
