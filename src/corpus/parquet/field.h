/* Puts one field of each row together again from its columns, as JSON. Messages leave the place to the caller. */
#pragma once

#include <jansson.h>

#include "corpus/parquet/column.h"

typedef struct {
    const schema_node *node; /* No list or map lies above it. */
    column *columns;         /* The node's own. */
    bool is_passing;         /* Over this row, whose values are not wanted. */
    size_t n_values, n_bytes;
} field_reader;

field_reader field_reader_new(const schema_node *node, const stream *file);
void field_reader_clear(field_reader *f);
/* chunks has one ColumnChunk for each column of the file. */
MUST_USE bool field_begin_group(field_reader *f, const cursor *chunks, uint64_t limit_offset);
/* Returns NULL on failure. Release with json_decref(). */
json_t *field_read_row(field_reader *f, bool is_wanted);
/* Fails if a column has more entries than the group had rows. */
MUST_USE bool field_end_group(const field_reader *f);
