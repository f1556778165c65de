/* Where a dataset's files come from: a path, a pipe or the Hub. */
#pragma once

#include "corpus/files.h"
#include "hub/locate.h"

typedef struct {
    char *place; /* The path, or "standard input". */
    int fd;      /* A pipe, or a nameless copy of what it gave; otherwise -1. */
    bool is_kept;
    hub_dataset *hub;
    GArray *hub_files;     /* The indices of those that --include wants, in the order in which a sample takes them. */
    size_t n_taken;        /* The first so many of them are walked, */
    GHashTable *hub_paths; /* and lie here once they are fetched. */
} origin;

/* With is_kept, a pipe is copied, so that it can be walked more than once. Release with origin_close(). */
origin *origin_open(const char *path, const corpus_options *options, bool is_kept, errbuf *err);
void origin_close(origin *o); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(origin, origin_close)
static inline bool origin_is_pipe(const origin *o) {
    return o->fd >= 0;
}
/* Downloads each file when its turn comes. */
MUST_USE bool origin_walk(origin *o, files_walk *walk);

/* Keeps only as many of the Hub's files as reach size_bytes together, and returns their size. */
uint64_t origin_narrow(origin *o, uint64_t size_bytes);
/* "3 of 2,000 files (6 GB of 4 TB)", or NULL if all are taken. Release with g_free(). */
char *origin_describe_narrowing(const origin *o);
