/* Scores every model on every dataset. */
#pragma once

#include "backend/scored_model.h"
#include "corpus/corpus.h"
#include "store/shard.h"

/* A model or a dataset: what results call it, and where it is. Both strings are interned. */
typedef struct {
    const char *name, *source;
} named_source;

typedef struct {
    GArray *models, *datasets; /* named_source */
    named_source reference;    /* Its name is NULL when there is none. */
    GArray *chunks;            /* size_t; empty for the protocol's own. */
    size_t stride;             /* 0 for the protocol's own. */
    corpus_options corpus;
    scored_model_options scoring;
    shard shard;
    const char *results_folder, *per_token_path; /* Each may be NULL. */
} run_request;

/* Reads every dataset and opens every model before it scores any. A model's failure is logged, and fails the run only
 * after the other models have had their turn, so results may hold something either way. */
MUST_USE bool run_score(const run_request *request, GPtrArray *results, errbuf *err);
