/* A dataset as a stream of documents, in a stable order and in flat memory. */
#pragma once

#include <stdint.h>

#include "base/digest.h"
#include "base/error.h"

typedef enum { CORPUS_BY_EXTENSION, CORPUS_TEXT, CORPUS_JSONL, CORPUS_JSON } corpus_input;

/* The strings outlive the corpus; each may be NULL. */
typedef struct {
    corpus_input input;
    const char *field;          /* Holds the text; NULL tries "text", then "content". */
    const char *encoding;       /* NULL is UTF-8. */
    const char *const *include; /* Globs for the files of a folder or archive, then NULL. */
    const char *since, *until;  /* YYYY, YYYY-MM or YYYY-MM-DD; both ends are included. */
    const char *group_by;       /* A field, or "month". */
    uint64_t max_bytes;         /* Samples documents by their digest; 0 keeps all. */
} corpus_options;

typedef struct {
    const char *text; /* Valid UTF-8 without a leading BOM; never empty; may hold NUL. */
    size_t size_bytes;
    digest digest;                      /* Of the text. */
    const char *place;                  /* "news.jsonl:14", for messages. */
    const char *group;                  /* NULL without group_by. */
    int64_t stated_words, stated_bytes; /* The record's own `words` and `bytes`, or -1. */
} document;

typedef struct corpus corpus;

/* path may be "-" or a pipe, which is read once and kept for every pass. Release with corpus_close(). */
corpus *corpus_open(const char *path, const corpus_options *options, errbuf *err);
void corpus_close(corpus *c); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(corpus, corpus_close)

/* The document is valid during the call. Returning false, with err filled, ends the pass. */
typedef bool (*document_visitor)(const document *doc, void *data, errbuf *err);
/* One pass over the documents. Every pass gives the same ones; a corpus with none is an error. */
MUST_USE bool corpus_visit(corpus *c, document_visitor visit, void *data, errbuf *err);
