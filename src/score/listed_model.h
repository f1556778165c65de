/* A model of a run, or a baseline, from its first check to its last dataset. */
#pragma once

#include "backend/baseline.h"
#include "score/run.h"

typedef struct {
    named_source id;
    const baseline *baseline; /* NULL for a language model. */
    scored_model *scored;     /* While it is open. */
    GArray *chunks;           /* size_t */
    bool has_failed;
} listed_model;

/* The request's models as an array of listed_model, which owns them. */
GArray *listed_models_new(const run_request *request);

/* Opens a language model, and checks that the chunks fit its context and the reference's, which may be NULL. */
MUST_USE bool listed_model_open(listed_model *listed, const run_request *request, const scored_model_options *options,
                                const scored_model *reference, errbuf *err);
void listed_model_close(listed_model *listed);
/* Gives those that have no chunk sizes of their own, such as baselines, all that the others have. */
void listed_models_share_chunks(GArray *models);
