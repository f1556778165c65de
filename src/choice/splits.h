/* Which files of a dataset hold the questions to ask, and which the solved examples. */
#pragma once

#include "choice/tasks.h"

typedef struct {
    char *path;         /* NULL if there are no such files. */
    GPtrArray *names;   /* Globs for those below the path, then NULL; NULL for all. */
    GHashTable *places; /* Of the same files, since a glob may match more. */
} split_files;

void split_files_clear(split_files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(split_files, split_files_clear)

/* Fills both, which are zeroed. */
MUST_USE bool splits_find(const choice_task *task, const char *path, const corpus_options *options, split_files *asked,
                          split_files *solved, errbuf *err);
