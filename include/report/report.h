/* Prints results: as tidy rows (csv, jsonl), or as a leaderboard (table, markdown, html). */
#pragma once

#include <stdio.h>

#include "rows/result.h"

typedef enum { REPORT_TABLE, REPORT_CSV, REPORT_JSONL, REPORT_MARKDOWN, REPORT_HTML } report_format;
extern const char *const report_format_names[]; /* In that order, then NULL. */

/* Both calls print all that there is. If work is missing they then fail, and err says which. */

/* results is a list of result *, as from result_list_new(). */
MUST_USE bool report_results(FILE *out, report_format format, const GPtrArray *results, errbuf *err);
/* Each path is a results folder, a file of our own csv or jsonl rows, a wide published table, or "-". Ends with NULL.
 */
MUST_USE bool report_paths(FILE *out, report_format format, const char *const *paths, errbuf *err);
