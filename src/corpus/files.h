/* The files of a dataset: a walk through folders, archives and compression. */
#pragma once

#include "corpus/corpus.h"
#include "corpus/stream.h"

typedef enum { FILES_HIDDEN, FILES_BINARY, FILES_SPECIAL, FILES_NOT_INCLUDED, FILES_N_REASONS } files_reason;

typedef struct {
    const char *const *include;
    /* content is unpacked, with its first bytes at hand. input is what the name says: CORPUS_BY_EXTENSION for a pipe.
     */
    bool (*visit)(stream *content, corpus_input input, void *data);
    void *data;
    errbuf *err;
    uint64_t n_left_out[FILES_N_REASONS];
} files_walk;

/* Model weights, wherever they lie, are a usage error. */
MUST_USE bool files_walk_path(files_walk *walk, const char *path);
/* fd is a regular file that holds what came down the pipe. */
MUST_USE bool files_walk_piped(files_walk *walk, int fd, const char *place);
/* "2 hidden, 1 binary", or NULL if nothing was left out. Release with g_free(). */
char *files_describe_left_out(const files_walk *walk);
