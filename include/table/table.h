/* A delimited table as people save it: any common encoding and delimiter, with a title or empty rows around it. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum { TABLE_MAX_BYTES = 128 << 20, TABLE_MAX_CELLS = 32 << 20, TABLE_MAX_COLUMNS = 4096, TABLE_NO_COLUMN = -1 };

typedef struct table table;

/* "-" is standard input. Returns NULL and fills err on failure. Release with table_free(). */
table *table_read(const char *path, errbuf *err);
/* The same for bytes in memory, which are copied; name stands for the path in messages. */
table *table_parse(const char *name, const void *bytes, size_t size_bytes, errbuf *err);
void table_free(table *t); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table, table_free)

const char *table_name(const table *t);
size_t table_n_rows(const table *t); /* Below the header; may be 0. */
int table_n_columns(const table *t);
const char *table_header(const table *t, int column);
/* The line of the file on which a row starts, from 1. */
size_t table_line(const table *t, size_t row);
/* Valid UTF-8 that lives as long as the table; "" for an empty cell and for TABLE_NO_COLUMN. */
const char *table_text(const table *t, size_t row, int column);

/* Finds a header whatever its case, spaces and punctuation, with or without a unit in brackets after it.
 * Returns TABLE_NO_COLUMN if there is none. */
int table_find(const table *t, const char *header);
/* The same, but a missing column is an error that suggests another. */
MUST_USE bool table_require(const table *t, const char *header, int *column, errbuf *err);
/* Fails if another column has the same header, so that neither can be trusted. */
MUST_USE bool table_check_unique(const table *t, int column, errbuf *err);
char table_delimiter(const table *t);
/* The letters, digits and signs such as + of text, in lower case, by which names are matched. Release with g_free(). */
char *table_key(const char *text);

/* Puts `PATH:LINE: column "HEADER": ` before the message in err, and returns false. */
bool table_blame(const table *t, size_t row, int column, errbuf *err);
