/* A model of a run, or a baseline, from its first check to its last dataset. */
#pragma once

#include "backend/baseline.h"
#include "score/run.h"
#include "store/store.h"

typedef struct {
    named_source id;
    const baseline *baseline; /* NULL for a language model. */
    char *path;               /* Once it is found; for a server, the served name. */
    digest place, files;      /* As in planned_task. */
    provenance made_by;       /* Has a scorer once the model is identified. */
    bool has_digests;         /* Those of made_by. */
    size_t own_chunk;         /* For a protocol that takes the context from the model's settings. */
    size_t context;           /* The longest chunk. */
    scored_model *scored;     /* While it is loaded. */
    model_trouble trouble;
} listed_model;

/* Release with listed_model_clear(). */
listed_model listed_model_new(named_source id, const scored_model_options *options);
void listed_model_clear(listed_model *listed);

/* Fills made_by and the context for the files as they now are, from the cache if it may and can, else by loading. */
MUST_USE bool listed_model_identify(listed_model *listed, const scored_model_options *options, bool may_cache,
                                    errbuf *err);
/* Likewise, but only from the cache, and without downloading anything. */
bool listed_model_recall(listed_model *listed, const scored_model_options *options);
/* Loads the very files that were identified. */
MUST_USE bool listed_model_load(listed_model *listed, const scored_model_options *options, errbuf *err);
void listed_model_unload(listed_model *listed);

/* Sets the trouble of a model that could not be identified or scored. */
void listed_model_blame(listed_model *listed, bool was_scoring);
