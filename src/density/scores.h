/* The benchmark columns of a catalog. */
#pragma once

#include "density/catalog.h"

/* Reads the scores of b, whose column is already found, and refuses what cannot be a percentage. With
 * prefers_quantized, a filled cell of "Quantized NAME" replaces the usual one. */
MUST_USE bool scores_read(const table *t, benchmark *b, bool prefers_quantized, errbuf *err);
/* The column "Quantized NAME", or TABLE_NO_COLUMN. */
int scores_quantized_column(const table *t, const benchmark *b);
