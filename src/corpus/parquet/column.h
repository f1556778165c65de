/* One column of a row group, a page at a time. Each entry has two levels, which place it in its row, and has a value if
 * its definition level is the leaf's. Messages leave the place to the caller. */
#pragma once

#include "corpus/parquet/decoder.h"
#include "corpus/stream.h"

enum { COLUMN_END = -1 };

typedef struct {
    uint8_t *bytes;
    size_t capacity;
} page_buffer;

typedef struct {
    const schema_node *leaf;
    int definition, repetition; /* Of the entry at hand; both are COLUMN_END after the last. */
    decoder values;

    stream *file;
    uint64_t end_offset;
    int64_t codec, n_left, n_left_in_page;
    run_reader definitions, repetitions;
    page_buffer page, dictionary;
} column;

/* file is a stream that can seek. Its errbuf gets this column's messages. */
column column_new(const schema_node *leaf, const stream *file);
void column_clear(column *c);
/* Moves to the first entry of a ColumnChunk, which must lie before limit_offset. */
MUST_USE bool column_begin(column *c, const thrift_struct *chunk, uint64_t limit_offset);
/* The value of the entry at hand must have been taken from c->values. */
MUST_USE bool column_advance(column *c);
/* Leaves a message, and returns false. */
bool column_refuse_damage(const column *c);
