/* The one way to read what a user names as RESULTS. boards_gather() then ranks the rows. */
#pragma once

#include "rows/row.h"

/* Zero asks for the latest rows of every model and dataset. */
typedef struct {
    const char *const *models, *const *datasets; /* Globs, then NULL. */
    bool wants_positions;                        /* Also the rows of loss by position. */
} results_query;

/* Each path is a results folder, a file of our csv or jsonl rows, a wide published table, or "-"; NULL ends them.
 * Folders are merged, and only their rows can be paired. Returns a list as from rows_new(), which is never empty. */
GPtrArray *results_read(const char *const *paths, const results_query *query, errbuf *err);
