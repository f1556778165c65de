#include "tokenizer/word_model.h"

#include <stdio.h>

int32_t word_model_byte_token(const word_model *m, char byte) {
    char spelling[sizeof "<0x00>"];
    snprintf(spelling, sizeof spelling, "<0x%02X>", (uint8_t)byte);
    return vocabulary_find(m->vocabulary, span_of(spelling));
}

size_t word_model_text_bytes(const word_model *m, byte_span characters) {
    size_t total = 0;
    for (size_t at = 0; at < characters.size;) {
        byte_span character = span_character(characters, at);
        total +=
            m->is_byte_level || (m->marks_spaces && span_equal(character, span_of(WORD_MARKER))) ? 1 : character.size;
        at += character.size;
    }
    return total;
}

void word_model_encode_longest(const word_model *m, byte_span word, word_sink out) {
    while (word.size) {
        trie_walk found = trie_longest(m->pieces, word);
        if (found.size)
            g_array_append_val(out.ids, found.value);
        else
            ++*out.uncoded_bytes;
        word = span_between(word, found.size ? found.size : span_character(word, 0).size, word.size);
    }
}
