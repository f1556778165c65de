/* Finds each of a set of spellings that a text starts with. */
#pragma once

#include "tokenizer/vocabulary.h"

typedef struct trie trie;

trie *trie_new(void);
void trie_free(trie *t); /* Accepts NULL. */
/* The value is not negative, and replaces any that the spelling had. */
void trie_add(trie *t, byte_span spelling, int32_t value);

/* Starts as zeros. */
typedef struct {
    size_t node;
    size_t size; /* Of the spelling that was found. */
    int32_t value;
} trie_walk;

/* Moves on to the next longer spelling. */
bool trie_next(const trie *t, byte_span text, trie_walk *walk);
trie_walk trie_longest(const trie *t, byte_span text); /* Its size is 0 if there is none. */
