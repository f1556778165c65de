/* Parquet's two packings of integers (Encodings.md), read one number at a time, so that no stated count sets the size
 * of an allocation. A fault fails the reader's `in`. */
#pragma once

#include "corpus/parquet/cursor.h"

typedef struct {
    cursor bytes;
    uint64_t next_bit;
    unsigned width_bits;
} packed_bits;

/* Fails `in` if the bits have run out. */
uint64_t packed_bits_next(packed_bits *bits, cursor *in);

/* Runs of one repeated number, between runs of packed ones. */
typedef struct {
    cursor in;
    packed_bits bits;
    uint64_t n_left_in_run, repeated;
    bool is_packed;
} run_reader;

run_reader runs_open(cursor in, uint64_t width_bits);
uint64_t runs_next(run_reader *r);

/* Differences from the number before, packed in blocks of miniblocks. */
typedef struct {
    cursor in, widths; /* widths are those of the block's miniblocks that are still to come. */
    packed_bits bits;
    uint64_t n_miniblocks, miniblock_length;
    uint64_t n_left, n_left_in_miniblock;
    uint64_t value, least_difference;
    bool has_begun;
} delta_reader;

delta_reader deltas_open(cursor in);
uint64_t deltas_next(delta_reader *d);
/* The bytes that follow the last number of a reader that has not begun. */
cursor deltas_rest(delta_reader d);
