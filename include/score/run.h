/* Scores every model on every dataset. */
#pragma once

#include <stdio.h>

#include "backend/scored_model.h"
#include "corpus/corpus.h"
#include "store/shard.h"

/* A model or a dataset: what results call it, and where it is. Both strings are interned. */
typedef struct {
    const char *name, *source;
    bool is_named;    /* The user chose the name. */
    digest content;   /* Of a download, as the Hub states it beforehand; else zero. */
    const char *task; /* Of questions, if they are a known benchmark's. */
} named_source;

typedef struct work_kind work_kind; /* See score/job.h. */
extern const work_kind text_work;   /* Compressing text. */

typedef struct {
    const work_kind *work;
    void *work_options;        /* Whatever else that kind of work takes. */
    GArray *models, *datasets; /* named_source */
    named_source reference;    /* Its name is NULL when there is none. */
    GArray *chunks;            /* size_t; empty for the protocol's own. */
    size_t stride;             /* 0 for the protocol's own. */
    corpus_options corpus;
    const char *selection; /* As in result; interned. */
    scored_model_options scoring;
    bool discards_downloads; /* Each model is downloaded in its turn, and deleted after it. */
    shard shard;
    const char *results_folder, *log_path; /* Each may be NULL. The latter is --per-token or the like. */
} run_request;

/* Reads every dataset and opens every model before it scores any. A model's failure is logged, and fails the run only
 * after the other models have had their turn, so results may hold something either way. */
MUST_USE bool run_score(const run_request *request, GPtrArray *results, errbuf *err);

/* Prints each document's token ids as one line, without a prefix. It needs only the first model's tokenizer. */
MUST_USE bool token_lines_print(FILE *out, const run_request *request, errbuf *err);
