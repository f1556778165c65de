/* The one way to read what a user names as RESULTS. boards_gather() then ranks the rows. */
#pragma once

#include "rows/row.h"

/* The state of the results folders until a dataset's text next changed. */
typedef struct {
    size_t number;    /* From 1; 0 if there is no folder. */
    uint64_t time_us; /* When its last run started. */
} results_edition;

/* Zero asks for the latest rows of every model and dataset. */
typedef struct {
    /* Globs, then NULL; one that starts with ! leaves out what it matches. "whole" is the lack of a selection. */
    const char *const *models, *const *datasets, *const *selections;
    bool globs_may_miss;    /* Else one that matches nothing is an error. */
    const char *edition;    /* Its number, or a date at whose end the folders are taken. */
    bool wants_positions;   /* Also the rows of loss by position. */
    results_edition *found; /* Is filled, unless it is NULL. */
} results_query;

/* Each path is a results folder, a file of our csv or jsonl rows, a wide published table, or "-"; NULL ends them.
 * Folders are merged, and only their rows can be paired. Returns a list as from rows_new(), never empty. */
GPtrArray *results_read(const char *const *paths, const results_query *query, errbuf *err);
bool results_is_folder(const char *path);
