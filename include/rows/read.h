/* Result rows from a file: our own csv or jsonl, or a wide table with a column of compression rates for each dataset.
 */
#pragma once

#include "rows/row.h"
#include "table/table.h"

/* Each appends to rows. text is UTF-8, and name stands for its file in messages. */
MUST_USE bool read_rows(const char *name, const char *text, GPtrArray *rows, errbuf *err);
MUST_USE bool read_wide_table(const table *t, GPtrArray *rows, errbuf *err);
