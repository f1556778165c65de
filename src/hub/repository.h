/* One revision of a Hub repository, seen through the cache. Its first answer fixes the commit, so a branch that moves
 * cannot mix files. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct repository repository;

/* Whether text has the form owner/name. */
bool repository_is_id(const char *text);

/* kind is the constant "model" or "dataset". Sends no request yet. Release with repository_close(). */
repository *repository_open(const char *kind, const char *id, const char *revision, errbuf *err);
void repository_close(repository *r); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(repository, repository_close)

/* Brings the file into the cache. *path is NULL if the repository has no such file; release it with g_free(). */
MUST_USE bool repository_fetch(repository *r, const char *name, char **path, errbuf *err);

/* The names of all its files; in an outage, of those in the cache. Release with g_ptr_array_unref(). */
GPtrArray *repository_list(repository *r, errbuf *err);
/* The names of at least the files below a folder, which may be "". It fixes the commit and keeps the list, so that an
 * outage gives the same names, whichever of them are in the cache. */
GPtrArray *repository_list_fixed(repository *r, const char *under, errbuf *err);

/* These four follow a listing. */
const char *repository_checksum(const repository *r, const char *name); /* "" if it is unknown. */
uint64_t repository_size_bytes(const repository *r, const char *name);
bool repository_has_cached(const repository *r, const char *name);
/* Spares the next fetches their request, if the cache has these files as they were listed. */
void repository_reuse(repository *r, const GPtrArray *names);

/* Why the cache is standing in for the Hub, so that a file may only seem to be missing. NULL if it is not. */
const char *repository_outage(const repository *r);
/* Makes this commit the one that offline runs use. Call it once all files are there. */
void repository_remember(const repository *r);
/* The paths in the cache that were downloaded through r itself: blobs, and the links to them. */
GPtrArray *repository_downloads(const repository *r);
