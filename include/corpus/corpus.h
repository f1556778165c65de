/* A dataset as a stream of documents, in a stable order and in flat memory. */
#pragma once

#include <stdint.h>

#include "base/digest.h"
#include "base/error.h"

typedef enum {
    CORPUS_BY_EXTENSION, /* And by the content, where the name says nothing. */
    CORPUS_TEXT,
    CORPUS_JSONL,
    CORPUS_JSON,
    CORPUS_CSV,
    CORPUS_TSV,
    CORPUS_PARQUET,
    CORPUS_WET,
} corpus_input;

/* As --input spells them, from CORPUS_TEXT on. */
#define CORPUS_INPUT_NAMES "text", "jsonl", "json", "csv", "tsv", "parquet", "wet"

/* The strings outlive the corpus; each may be NULL. */
typedef struct {
    corpus_input input;
    const char *field;          /* Holds the text; NULL tries "text", "content" and a chat's messages. */
    const char *date_field;     /* NULL tries "date", "created" and the like. */
    const char *encoding;       /* Of the files that are not UTF-8. */
    const char *const *include; /* Globs for the files of a folder or archive, then NULL. */
    const char *since, *until;  /* YYYY, YYYY-MM or YYYY-MM-DD; both ends are included. */
    const char *group_by;       /* A field, or "month". */
    uint64_t max_bytes;         /* Samples documents by their digest; 0 keeps all. */
    bool keeps_bom;             /* At the start of a document, as other tools do. */
} corpus_options;

typedef struct {
    const char *text; /* Valid UTF-8; never empty; may hold NUL. */
    size_t size_bytes;
    digest digest;                      /* Of the text. */
    const char *place;                  /* "news.jsonl:14", for messages. */
    const char *group;                  /* NULL without group_by. */
    const char *date, *id;              /* From corpus_file_documents() alone, or NULL: as the record has them. */
    int64_t stated_words, stated_bytes; /* The record's own `words` and `bytes`, or -1. */
} document;

/* The days of table/date.h that since and until span. An end that is not given is infinite. */
MUST_USE bool corpus_read_period(const corpus_options *options, double *first_day, double *last_day, errbuf *err);

typedef struct corpus corpus;

/* path may be hf://datasets/..., or "-" or a pipe, which is read once and kept for every pass. Release with
 * corpus_close(). */
corpus *corpus_open(const char *path, const corpus_options *options, errbuf *err);
void corpus_close(corpus *c); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(corpus, corpus_close)

/* The document is valid during the call. Returning false, with err filled, ends the pass. */
typedef bool (*document_visitor)(const document *doc, void *data, errbuf *err);
/* One pass over the documents. Every pass gives the same ones; a corpus with none is an error. */
MUST_USE bool corpus_visit(corpus *c, document_visitor visit, void *data, errbuf *err);
