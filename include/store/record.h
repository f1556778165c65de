/* What one window of one text cost: the unit of work that is scored, stored and summed. */
#pragma once

#include <stdbool.h>

#include <glib.h>

#include "base/digest.h"

/* All are integers, so that their sums do not depend on order. */
typedef enum {
    COUNT_TOKENS,
    COUNT_MICRONATS,
    COUNT_STORED_BYTES, /* At 8 bits each: a baseline's output, or the penalty for uncoded bytes. */
    COUNT_UNCODED_BYTES,
    COUNT_NORMALIZED_BYTES,
    COUNT_REFERENCE_MICRONATS,
    COUNT_DIVERGENCE_NANONATS,
    COUNT_SAME_TOP_TOKENS,
    COUNT_NANOSECONDS,
    /* Of a question, whose tokens and micronats are its right answer's. The pairs go by accuracy_kind. */
    COUNT_CHOICES,
    COUNT_TRUNCATED,
    COUNT_RIGHT,
    COUNT_RIGHT_NORMALIZED,
    COUNT_REFERENCE_RIGHT,
    COUNT_REFERENCE_RIGHT_NORMALIZED,
    N_COUNTS,
} count_kind;

/* What is also summed for each unit of an interval. Without a reference model, only the first is. */
typedef enum {
    SERIES_MICRONATS,
    SERIES_REFERENCE_MICRONATS,
    SERIES_DIVERGENCE_NANONATS,
    SERIES_TOKENS,
    N_SERIES
} series;

enum { N_BLOCKS = 20, N_POSITION_BINS = 22, FIRST_BIN_POSITIONS = 16 };

/* The window's sums, by the twentieth of the text's bytes in which each token starts. */
typedef struct {
    uint64_t sums[N_SERIES][N_BLOCKS];
} record_blocks;

/* The window's loss by how many tokens stand before a target: 1 to 16, 17 to 32, 33 to 64, and so on. The loss of fewer
 * first tokens would tell which they are to anyone who has the model. */
typedef struct {
    uint64_t first, last; /* Both are 0 if there is no such account. */
    uint64_t micronats[N_POSITION_BINS];
} record_positions;

static inline size_t position_bin(uint64_t position) {
    return position > FIRST_BIN_POSITIONS
               ? MIN(g_bit_storage((position - 1) / FIRST_BIN_POSITIONS), N_POSITION_BINS - 1)
               : 0;
}

typedef struct {
    digest text;
    uint64_t index, n_windows;
    uint64_t counts[N_COUNTS];
    record_positions positions;
    record_blocks *blocks;   /* Only for a text that is alone in its dataset. */
    GArray *divergence_bins; /* uint16_t, one per token, sorted; only against a reference model. */
} window_record;

void record_clear(window_record *r);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(window_record, record_clear)

/* Rounds value * scale to a count. Counts and their sums stop at COUNT_LIMIT and never wrap. */
#define COUNT_LIMIT ((uint64_t)INT64_MAX)
uint64_t count_from(double value, double scale);
static inline uint64_t count_add(uint64_t a, uint64_t b) {
    return MIN(a + b, COUNT_LIMIT);
}

/* Divergences on a logarithmic scale with 256 steps to the octave, from which percentiles are taken. */
uint16_t divergence_to_bin(double nats);
double divergence_from_bin(uint16_t bin);

/* Adds one line of JSON. */
void record_to_line(const window_record *r, GString *lines);
/* Fills a zeroed record, which needs record_clear() even on failure. */
bool record_from_line(const char *line, size_t size_bytes, window_record *r);
