/* What a leaderboard's maker says of its datasets and models. */
#pragma once

#include "rows/row.h"

typedef struct {
    const char *description, *link; /* Each may be NULL. */
} about_entry;

typedef GHashTable about_table;

/* path may be NULL, for an empty table. Release with g_hash_table_unref(). */
about_table *about_read(const char *path, const GPtrArray *rows, errbuf *err);
/* name is a row's, and so interned. NULL if nothing is said of it. */
const about_entry *about_find(const about_table *about, const char *name);
