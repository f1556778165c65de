/* Added tokens: spellings that are cut out of the text whole, before it is split into words. */
#pragma once

#include "tokenizer/vocabulary.h"

typedef struct {
    int32_t id;
    bool is_special;    /* A control token, such as BOS: by default, text that spells it stays text. */
    bool is_normalized; /* It is looked for after the normalizers have run. */
    bool is_whole_word;
    bool strips_left, strips_right; /* It swallows the white space on that side. */
} added_token;

typedef struct added_set added_set;

added_set *added_set_new(void);
void added_set_free(added_set *set); /* Accepts NULL. */
void added_set_add(added_set *set, byte_span spelling, added_token token);
void added_set_index(added_set *set); /* After the last token, before the first search. */
digest added_set_digest(const added_set *set);

typedef struct {
    int32_t id;
    size_t start, end;     /* With the white space that it swallows. */
    size_t stripped_bytes; /* Of that white space. */
} added_match;

/* Finds the leftmost token at or after from, and of those the longest. */
bool added_set_search(const added_set *set, byte_span text, size_t from, bool parse_special, added_match *match);
