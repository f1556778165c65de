/* One of the tables that make up a catalog. */
#pragma once

#include "density/catalog.h"

typedef struct {
    table *table;
    size_t *rows; /* The catalog's row for each of the table's; NO_ROW for one that was passed over. */
} catalog_part;

/* Adds the table's rows to c, or corrects those that c has: a filled cell replaces the one that was there. */
MUST_USE bool part_merge(catalog *c, catalog_part *part, const catalog_options *options, errbuf *err);
/* Fails unless one of c's tables has the column. */
MUST_USE bool parts_require(const catalog *c, const char *header, errbuf *err);
/* The column "Quantized NAME", or TABLE_NO_COLUMN. */
int part_quantized_column(const table *t, const benchmark *b);
/* Another quantization of a model is as old and as large, but has scores and a size of its own. */
void part_inherit(catalog *c, size_t row, size_t from);
