/* The tokens' spellings, and which pairs of tokens merge. A merge is filed under the token that it makes, so that
 * loading it and applying it each take one look-up. */
#pragma once

#include <stdint.h>

#include "base/digest.h"
#include "base/error.h"
#include "tokenizer/span.h"

enum { VOCABULARY_MAX_TOKENS = 1 << 22, VOCABULARY_MAX_MERGES = 1 << 24, VOCABULARY_MAX_TOKEN_BYTES = 1 << 14 };

typedef struct vocabulary vocabulary;

/* Filled in this order: the tokens, vocabulary_index(), the merges, and last the added tokens, which
 * vocabulary_find() does not see. */
vocabulary *vocabulary_new(void);
void vocabulary_free(vocabulary *v); /* Accepts NULL. */
MUST_USE bool vocabulary_set(vocabulary *v, int64_t id, byte_span spelling, errbuf *err);
void vocabulary_index(vocabulary *v);
/* Merges are added from the first applied to the last. joined is the two spellings, the first of left_size bytes. */
MUST_USE bool vocabulary_add_merge(vocabulary *v, byte_span joined, size_t left_size, errbuf *err);
/* SentencePiece's rule: any two tokens that spell this one merge, the highest score first. */
void vocabulary_add_score(vocabulary *v, int32_t id, float score);

size_t vocabulary_size(const vocabulary *v); /* One more than the highest id. */
/* NUL follows it; bytes is NULL if there is no such id. */
byte_span vocabulary_spelling(const vocabulary *v, int32_t id);
int32_t vocabulary_find(const vocabulary *v, byte_span spelling); /* -1 if absent. */
/* Returns the token that the two make and sets its rank, lowest first; -1 if they do not merge. */
int32_t vocabulary_merge(const vocabulary *v, byte_span joined, size_t left_size, float *rank);
/* False only when no token runs from the end of left into right, so that the text can be cut between them. */
bool vocabulary_may_join(const vocabulary *v, byte_span left, byte_span right);
/* A memo of the tokens whose spelling is known to merge into that one token. Safe on several threads at once. */
void vocabulary_note_reached(vocabulary *v, int32_t id);
bool vocabulary_is_reached(const vocabulary *v, int32_t id);
digest vocabulary_digest(const vocabulary *v);
