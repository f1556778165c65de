/* Thrift's compact protocol, in which Parquet writes its footer and the headers of its pages. */
#pragma once

#include "corpus/parquet/cursor.h"

enum { THRIFT_N_FIELDS = 16 }; /* Parquet's later fields are of no use here. */

typedef struct {
    bool is_set;
    int64_t number; /* An integer, a flag, or the length of a list. */
    cursor bytes;   /* A string, a struct, or the items of a list. */
} thrift_field;

typedef struct {
    thrift_field field[THRIFT_N_FIELDS]; /* By their ids in parquet.thrift. */
} thrift_struct;

/* Reads one struct without allocating. What is nested in it is checked, and left as bytes. A fault fails the cursor. */
thrift_struct thrift_read(cursor *c);
/* The struct in a field. It is empty if the field is absent. */
thrift_struct thrift_open(thrift_field f);
