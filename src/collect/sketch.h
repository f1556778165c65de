/* A small stand-in for a text, from which its likeness to another can be estimated: the least hashes of its runs of
 * five words (Broder's bottom-k sketch). */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { SKETCH_SIZE = 128 };

typedef struct {
    uint32_t least[SKETCH_SIZE]; /* Ascending, and distinct. */
    size_t n, n_words;
} sketch;

void sketch_take(sketch *s, const char *text, size_t size_bytes);
/* The share of the runs in either text that are in both. It is exact for texts that fit their sketches. */
double sketch_likeness(const sketch *a, const sketch *b);
