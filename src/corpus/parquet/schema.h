/* The tree of a Parquet file's fields, whose leaves are its columns. */
#pragma once

#include "base/error.h"
#include "corpus/parquet/thrift.h"

typedef enum {
    STORED_BOOLEAN,
    STORED_INT32,
    STORED_INT64,
    STORED_INT96,
    STORED_FLOAT,
    STORED_DOUBLE,
    STORED_BYTES,
    STORED_FIXED_BYTES,
    STORED_GROUP, /* The others have the format's own numbers. */
} stored_type;

typedef enum {
    MEANS_ITSELF,
    MEANS_TEXT,
    MEANS_UNSIGNED,
    MEANS_DECIMAL,
    MEANS_UUID,
    MEANS_DATE,
    MEANS_TIMESTAMP,
    MEANS_LIST,    /* A group whose one child is repeated. */
    MEANS_ELEMENT, /* That child, where it only wraps the element. */
    MEANS_MAP,     /* A group whose one child is the repeated pair. */
} meaning;

typedef struct schema_node {
    char *name;
    stored_type type;
    meaning meaning;
    size_t width_bytes; /* Of a value, where that is fixed. */
    int scale;          /* The digits after the point, of a decimal or of a timestamp's seconds. */
    bool is_repeated;
    int definition, repetition; /* The levels of a value that is present. */
    size_t first_column, n_columns;
    struct schema_node *children;
    size_t n_children;
} schema_node;

/* elements is the footer's list. Clear root even after a failure. */
MUST_USE bool schema_read(schema_node *root, thrift_field elements, errbuf *err);
void schema_clear(schema_node *root);
/* Follows a dotted name through structs, as far as a value, a list or a map. *rest is what remains of the name, or
 * NULL. Returns NULL if there is no such field. */
const schema_node *schema_find(const schema_node *root, const char *name, const char **rest);
