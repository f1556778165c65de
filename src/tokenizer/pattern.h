/* Regular expressions on Oniguruma, the engine that tokenizers' patterns were written for. */
#pragma once

#include "tokenizer/vocabulary.h"

typedef struct re_pattern_buffer pattern;

/* source is valid UTF-8. Release with pattern_free(). */
pattern *pattern_compile(byte_span source, bool is_literal, errbuf *err);
void pattern_free(pattern *p); /* Accepts NULL. */

/* Working memory for one thread. It bounds the backtracking of a search in proportion to the text. */
typedef struct matcher matcher;

matcher *matcher_new(size_t text_size);
void matcher_free(matcher *m);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(matcher, matcher_free)
/* False once a search has given up. */
MUST_USE bool matcher_check(const matcher *m, errbuf *err);

/* Walks a text as stretches that match and stretches that do not. Set the first three members and zero the rest. */
typedef struct {
    const pattern *pattern;
    matcher *matcher;
    byte_span text;
    size_t start, end; /* Of the current stretch, which is empty only if it is a match. */
    bool is_match;
    bool has_match_ahead; /* It starts at end. */
    size_t match_end;
} stretches;

bool stretches_next(stretches *s);
