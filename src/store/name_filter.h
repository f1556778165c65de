/* The globs of a query, and which of them have matched. */
#pragma once

#include "store/results.h"

typedef struct name_filter name_filter;

name_filter *name_filter_new(const results_query *query);
void name_filter_free(name_filter *f);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(name_filter, name_filter_free)

/* run and selection may be NULL. A model also answers to RUN/MODEL. */
bool name_filter_keeps(name_filter *f, const char *model, const char *run, const char *dataset, const char *selection);
/* Fails if some glob has matched nothing. */
MUST_USE bool name_filter_check(const name_filter *f, errbuf *err);
