/* What a file is, by its name and its first bytes. A name here is what file_plain_name() gives. */
#pragma once

#include "corpus/corpus.h"
#include "corpus/stream.h"

/* The last part of path, in lower case and without an extension of compression. Release with g_free(). */
char *file_plain_name(const char *path);

bool file_is_named_archive(const char *name);
bool file_is_archive(const stream *s, const char *name, bool is_piped);
bool file_is_weights(const stream *s, const char *name);
bool file_is_binary(const stream *s, const char *name);
/* Arrow, Avro or ORC. */
bool file_has_foreign_records(const stream *s, const char *name);
corpus_input file_named_input(const char *name);
/* CORPUS_BY_EXTENSION if neither the name nor a magic number says. */
corpus_input file_input(const stream *s, const char *name);

/* A README.md that opens with the Hub's metadata. */
bool file_is_card(const stream *s, const char *name);
/* What the Hub's and Spark's libraries write beside the data. */
bool file_is_metadata(const stream *s, const char *name);
/* A README, a licence or the like. */
bool file_is_paperwork(const char *name);
/* The script by which the Hub's library loads a dataset. */
bool file_is_loader(const stream *s, const char *name);
/* Scripts, notebooks, Markdown and settings. */
bool file_is_tooling(const char *name);
