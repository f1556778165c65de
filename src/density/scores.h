/* A table's benchmark columns, as accuracies in percent. */
#pragma once

#include "density/columns.h"

/* Returns benchmark b's score for each row of t, or NULL. Scores that are fractions, or have chance taken off, are
 * put back on the usual scale; what cannot be a score is refused. Release with g_free(). */
double *scores_read(const catalog *c, const table *t, const table_layout *layout, int b, score_column from,
                    errbuf *err);
