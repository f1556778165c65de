#include "tokenizer/added.h"

#include <unicode/uchar.h>

#include "tokenizer/trie.h"

typedef struct {
    byte_span spelling;
    added_token token;
} entry;

struct added_set {
    GArray *entries; /* In byte order, so that the digest does not depend on the order of adding. */
    trie *index;
    GStringChunk *spellings;
    bool is_first_byte[256];
};

added_set *added_set_new(void) {
    added_set *set = g_new0(added_set, 1);
    set->entries = g_array_new(FALSE, FALSE, sizeof(entry));
    set->spellings = g_string_chunk_new(4096);
    set->index = trie_new();
    return set;
}

void added_set_free(added_set *set) {
    if (!set)
        return;
    g_array_unref(set->entries);
    g_string_chunk_free(set->spellings);
    trie_free(set->index);
    g_free(set);
}

void added_set_add(added_set *set, byte_span spelling, added_token token) {
    if (!spelling.size)
        return;
    entry added = {{g_string_chunk_insert_len(set->spellings, spelling.bytes, spelling.size), spelling.size}, token};
    g_array_append_val(set->entries, added);
    set->is_first_byte[(uint8_t)spelling.bytes[0]] = true;
}

static int compare_entries(const void *a, const void *b) {
    byte_span x = ((const entry *)a)->spelling, y = ((const entry *)b)->spelling;
    int order = memcmp(x.bytes, y.bytes, MIN(x.size, y.size));
    return order ? order : (x.size > y.size) - (x.size < y.size);
}

void added_set_index(added_set *set) {
    g_array_sort(set->entries, compare_entries);
    for (guint i = 0; i < set->entries->len; i++)
        trie_add(set->index, g_array_index(set->entries, entry, i).spelling, i);
}

digest added_set_digest(const added_set *set) {
    digest d = {0};
    for (guint i = 0; i < set->entries->len; i++) {
        added_token t = g_array_index(set->entries, entry, i).token;
        int32_t settings[] = {t.id, t.is_special, t.is_whole_word, t.strips_left, t.strips_right};
        d = digest_join(d, digest_of(settings, sizeof settings));
    }
    return d;
}

/* As \w in Unicode's regular expressions. */
static bool is_word_character(const char *at) {
    UChar32 c = g_utf8_get_char(at);
    return u_isUAlphabetic(c) || U_GET_GC_MASK(c) & (U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK) ||
           u_hasBinaryProperty(c, UCHAR_JOIN_CONTROL);
}

static bool touches_a_word(byte_span text, size_t start, size_t end) {
    return (start > 0 && is_word_character(g_utf8_prev_char(text.bytes + start))) ||
           (end < text.size && is_word_character(text.bytes + end));
}

static added_match widen(const entry *found, byte_span text, size_t from, size_t at) {
    const char *start = text.bytes + at, *end = start + found->spelling.size;
    while (found->token.strips_left && start > text.bytes + from &&
           u_isUWhiteSpace(g_utf8_get_char(g_utf8_prev_char(start))))
        start = g_utf8_prev_char(start);
    while (found->token.strips_right && end < text.bytes + text.size && u_isUWhiteSpace(g_utf8_get_char(end)))
        end = g_utf8_next_char(end);
    return (added_match){found->token.id, start - text.bytes, end - text.bytes, end - start - found->spelling.size};
}

bool added_set_search(const added_set *set, byte_span text, size_t from, bool parse_special, added_match *match) {
    for (size_t at = from; at < text.size; at++) {
        if (!set->is_first_byte[(uint8_t)text.bytes[at]])
            continue;
        trie_walk longest = trie_longest(set->index, span_between(text, at, text.size));
        if (!longest.size)
            continue;
        const entry *found = &g_array_index(set->entries, entry, longest.value);
        size_t end = at + found->spelling.size;
        if ((parse_special || !found->token.is_special) &&
            !(found->token.is_whole_word && touches_a_word(text, at, end))) {
            *match = widen(found, text, from, at);
            return true;
        }
        at = end - 1;
    }
    return false;
}
