/* Git's plumbing, which no setting of the user's changes. */
#pragma once

#include "collect/program.h"

typedef struct {
    const char *path;
    char **environment;
} git_repository;

void git_repository_init(git_repository *r, const char *path);
void git_repository_clear(git_repository *r);

/* arguments are separated by spaces. input may be NULL. Release with g_string_free(). */
GString *git_run(const git_repository *r, const char *arguments, const GString *input, errbuf *err);
/* As program_start(). */
MUST_USE bool git_start(program *p, const git_repository *r, const char *arguments, const GString *input, errbuf *err);

/* bytes is NULL for a blob that is larger than max_bytes. */
typedef void (*blob_visitor)(size_t index, const char *bytes, size_t size_bytes, void *data);
/* ids has one on each line. */
MUST_USE bool git_visit_blobs(const git_repository *r, const GString *ids, size_t max_bytes, blob_visitor visit,
                              void *data, errbuf *err);
