/* A text as hashes of its runs of words, which case, punctuation and spacing do not change. In scripts that are written
 * without spaces, each character is a word. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { WORDS_MAX_RUN = 16, WORDS_BATCH = 1024 };

/* Given up to WORDS_BATCH hashes at a time, in order. */
typedef void (*run_visitor)(const uint64_t *hashes, size_t n_hashes, void *data);

/* One hash for each run of run_words in a row; a text with fewer words, but some, is one run. text is valid UTF-8.
 * Returns the number of words. */
size_t words_visit_runs(const char *text, size_t size_bytes, size_t run_words, run_visitor visit, void *data);
