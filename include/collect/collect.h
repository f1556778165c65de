/* Freezes sources of text into dated JSON Lines, without duplicates and without what another dataset holds. */
#pragma once

#include "corpus/corpus.h"

enum { COLLECT_DEFAULT_OVERLAP_PERCENT = 5 };

#define COLLECT_WIKIPEDIA_VARIABLE "LLM_DENSITY_WIKIPEDIA"

typedef struct {
    const char *const *sources, *const *not_in; /* Each ends with NULL; not_in may be NULL. */
    const char *output;                         /* A path, or "-". */
    corpus_options reading;                     /* For files among the sources; since and until serve all. */
    corpus_input not_in_input;
    const char *not_in_field; /* May be NULL, as may the next two. */
    const char *date;         /* For documents that have none. */
    const char *contact;      /* For the user agent. */
    int overlap_percent;      /* The most of a document's words that not_in may hold. */
    size_t max_pages;         /* From each feed or wiki; 0 takes all. */
} collect_options;

/* Gives its account on stderr. When a source fails, the others are written all the same, and it returns false. */
MUST_USE bool collect_run(const collect_options *options, errbuf *err);
