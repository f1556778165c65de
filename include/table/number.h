/* Numbers as people type them: 65.7%, 4,08, 1,342.5, 808 MB, 135M, N/A. */
#pragma once

#include "table/table.h"

typedef enum {
    NUMBER_PLAIN,     /* A percent or currency sign is allowed, and changes nothing. */
    NUMBER_GIGABYTES, /* Decimal GB, unless the cell or the header names another unit. */
    NUMBER_BILLIONS,  /* Likewise for a count: 7B, 135M, 1.2T. */
} number_kind;

/* Whether a cell says "unknown": nothing, N/A, a dash, and the like. */
bool number_is_blank(const char *text);

/* Returns a finite value for each row, or NaN where the cell is blank or column is TABLE_NO_COLUMN. The rest of the
 * table settles whether 1,342 has decimals. Returns NULL and names the cell on failure. Release with g_free(). */
double *number_column(const table *t, int column, number_kind kind, errbuf *err);
/* The same for sizes and counts, where published tables write 0 or -1 for unknown. */
double *number_amounts(const table *t, int column, number_kind kind, errbuf *err);
/* What a header says that its column holds, by its unit or else its words: "Model Size (B)" counts parameters. */
number_kind number_header_kind(const char *header);

/* Reads one value, as from a command line. */
MUST_USE bool number_parse(const char *text, number_kind kind, double *value, errbuf *err);
