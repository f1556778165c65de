/* One revision of a Hub repository, seen through the cache. Its first answer fixes the commit, so a branch that moves
 * cannot mix files. */
#pragma once

#include "base/error.h"

typedef struct repository repository;

/* Whether text has the form owner/name. */
bool repository_is_id(const char *text);

/* Sends no request yet. Release with repository_close(). */
repository *repository_open(const char *id, const char *revision, errbuf *err);
void repository_close(repository *r); /* Accepts NULL. */

/* Brings the file into the cache. *path is NULL if the repository has no such file; release it with g_free(). */
MUST_USE bool repository_fetch(repository *r, const char *name, char **path, errbuf *err);
/* The names of all its files. Release with g_ptr_array_unref(). */
GPtrArray *repository_list(repository *r, errbuf *err);
/* After repository_list(): spares the next fetches their request, if the cache has these files as they were listed. */
void repository_reuse(repository *r, const GPtrArray *names);

/* Why the cache is standing in for the Hub, so that a file may only seem to be missing. NULL if it is not. */
const char *repository_outage(const repository *r);
/* Makes this commit the one that offline runs use. Call it once all files are there. */
void repository_remember(const repository *r);
