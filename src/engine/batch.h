/* The inputs of several windows as rows, end to end and without padding. */
#pragma once

#include "engine/engine.h"

#define NO_ROW_BEFORE UINT32_MAX

/* Every device compiles these. */
#ifndef BATCH_FUNCTION
#define BATCH_FUNCTION static inline
#endif

/* The rows that one window adds to a batch. Its positions before first_position are a prefix that it shares with its
 * parent, an earlier span, and have no rows of their own. Spans come in trees, each from a span that shares nothing up
 * to the next such span. */
typedef struct {
    size_t first_row, n_rows;
    size_t first_position;
    size_t parent; /* Holds the position before first_position, if there is one. */
} row_span;

typedef struct {
    uint32_t *tokens, *positions; /* [n_rows] */
    uint32_t *rows_before;        /* [n_rows]: the row of the position before, or NO_ROW_BEFORE. */
    /* [n_rows]: 0, or the slot, from 1, in which a recurrent layer that takes a tree's rows in order keeps its state
     * after this row, for the spans that go on from there. */
    uint32_t *state_slots;
    uint32_t *target_rows, *targets; /* [n_targets]: a scored row, which may repeat, and a token that follows it. */
} batch_indices;

typedef struct {
    batch_indices indices;
    size_t n_rows, n_targets, n_state_slots;
    row_span *spans;
    size_t n_spans;
} batch;

/* Window i takes its first n_shared[i] inputs from window i - 1, but for the first. Release with batch_clear(). */
batch batch_lay_out(const window *windows, const size_t *n_shared, size_t n_windows);
void batch_clear(batch *b);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch, batch_clear)
/* uint32_t: the first row of each tree, then the number of rows. Release with g_array_unref(). */
GArray *batch_list_trees(const batch *b);

/* All indices lie in one array, which starts with the tokens. */
size_t batch_count_indices(size_t n_rows, size_t n_targets);
batch_indices batch_indices_in(uint32_t *array, size_t n_rows, size_t n_targets);

/* The inputs of the span's whole window. */
BATCH_FUNCTION size_t span_end(const row_span *s) {
    return s->first_position + s->n_rows;
}

/* The span that has the row for a position of s's window. */
BATCH_FUNCTION const row_span *batch_span_at(const batch *b, const row_span *s, size_t position) {
    while (position < s->first_position)
        s = &b->spans[s->parent];
    return s;
}

BATCH_FUNCTION size_t batch_row_at(const batch *b, const row_span *s, size_t position) {
    s = batch_span_at(b, s, position);
    return s->first_row + position - s->first_position;
}
