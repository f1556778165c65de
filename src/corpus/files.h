/* The files of a dataset: a walk through folders, archives and compression. */
#pragma once

#include "corpus/stream.h"
#include "corpus/walk.h"

enum { FILES_HEAD_BYTES = 8000 };

typedef struct {
    corpus_file shown; /* First, so that it leads back here. */
    /* Unpacked, with its first bytes at hand. Under takes_all it is NULL if it cannot be read, and err says why. */
    stream *content;
    corpus_input input; /* As file_input() gives it. */
    bool is_piped;
    const corpus_options *options;
    errbuf *err;
} found_file;

typedef enum {
    FILES_HIDDEN,
    FILES_BINARY,
    FILES_SPECIAL,
    FILES_NOT_INCLUDED,
    FILES_PAPERWORK,
    FILES_FOREIGN,
    FILES_N_REASONS
} files_reason;

/* What an earlier walk found, which tells the dataset's own text from the text about it. */
typedef struct {
    bool has_records, has_card;
} files_survey;

typedef struct {
    const corpus_options *options;
    files_survey survey;
    bool takes_all; /* Visits binary files too, and those of a folder that cannot be read. */
    bool (*visit)(found_file *file, void *data);
    void *data;
    errbuf *err;

    bool is_stopped; /* By the visitor. */
    uint64_t n_left_out[FILES_N_REASONS];
    char *first_paperwork;
} files_walk;

void files_walk_clear(files_walk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(files_walk, files_walk_clear)

/* name is the path's own below the dataset's root, which is "". Model weights, wherever they lie, are a usage error. */
MUST_USE bool files_walk_path(files_walk *walk, const char *path, const char *name);
MUST_USE bool files_walk_piped(files_walk *walk, stream *piped);
/* "2 hidden, 1 binary", or NULL if nothing was left out. Release with g_free(). */
char *files_describe_left_out(const files_walk *walk);
void files_note_left_out(const files_walk *walk, const char *place);
