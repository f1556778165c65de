/* Prints results: as tidy rows (csv, jsonl), or as a leaderboard (table, markdown, latex, html). */
#pragma once

#include <stdio.h>

#include "store/results.h"

typedef enum { REPORT_TABLE, REPORT_CSV, REPORT_JSONL, REPORT_MARKDOWN, REPORT_LATEX, REPORT_HTML } report_format;
extern const char *const report_format_names[]; /* In that order, then NULL. */

bool report_shows_hashes(report_format format);

typedef struct {
    report_format format;
    results_query query; /* Of a run's results, only wants_positions counts. */
    /* Each may be NULL. */
    const char *against; /* The model from which the others' changes are given. */
    const char *title, *date;
    const char *about_path; /* A table of descriptions and links. */
} report_options;

/* Both calls print all that there is. If work is missing they then fail, and err says which. */

/* results is a list of result *, as from result_list_new(). */
MUST_USE bool report_results(FILE *out, const report_options *options, const GPtrArray *results, errbuf *err);
/* paths are as for results_read(). */
MUST_USE bool report_paths(FILE *out, const report_options *options, const char *const *paths, errbuf *err);
