/* Which models a fit, a figure or a list is about. */
#pragma once

#include "density/measured.h"

typedef struct {
    double low, high; /* Inclusive; NaN is no limit. */
} limits;

typedef struct {
    char **types, **families; /* Each ends with NULL, or is NULL for any. */
    char **versions;          /* [BENCHMARK=]VERSION */
    limits days, size_gb, parameters_b;
    double context_tokens; /* The memory for these counts against size_gb.high, where it is known; 0 for none. */
} filter;

/* Refuses a value or a limit that the catalog has no column or row for, then forgets its scores of other versions. */
MUST_USE bool filter_prepare(const filter *f, catalog *c, errbuf *err);
/* The rows (size_t) that pass; a model passes no limit on a value that it lacks. Release with g_array_unref(). */
GArray *filter_rows(const filter *f, const catalog *c);
/* The rows from 0 to n_rows - 1, likewise. */
GArray *filter_all_rows(size_t n_rows);
/* The files of m that pass, with their memory_gb set. Release with g_ptr_array_unref(). */
GPtrArray *filter_files(const filter *f, const catalog *c, measured *m);
/* A row's file and the cache for the context, together; NaN if the cache is not known. */
double filter_memory_gb(const filter *f, const catalog *c, size_t row);
/* Such as "type base; at most 8 GB", or "" if there is no filter. Release with g_free(). */
char *filter_describe(const filter *f);
/* Says that nothing passes, and returns false. */
bool filter_refuse(const filter *f, errbuf *err);
