/* When each file of a repository first came into it, under whatever name. */
#pragma once

#include "collect/dating.h"
#include "collect/git_command.h"

typedef struct {
    GHashTable *paths, *blobs; /* From a path, or a blob's id, to its first day. */
    GHashTable *old_blobs;     /* From a path to the id that it last had before the period. */
} git_history;

/* Reads all that leads to the commit. Release with git_history_clear(), whatever it returns. */
MUST_USE bool git_history_read(git_history *h, const git_repository *r, const char *commit, double period_start,
                               errbuf *err);
void git_history_clear(git_history *h);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_history, git_history_clear)

/* *is_moved tells whether the date comes from another name. */
dating git_history_first_date(const git_history *h, const char *path, const char *blob, bool *is_moved);
