/* What is known of models that were read before, so that a finished one need not be read again. It is kept in the
 * user's cache folder, and holds only for these very files and this very program. */
#pragma once

#include "score/run.h"

typedef struct {
    provenance made_by; /* Its training is the trainer's word alone. */
    size_t context, stated_context;
    digest trainer_state; /* That file's stamp. */
} model_facts;

/* path is where the model was found. While it is NULL, only a download with known content can be recalled. */
bool model_cache_get(const named_source *id, const char *path, const scored_model_options *options, model_facts *facts);
/* A failure only costs time later, and is logged. */
void model_cache_put(const named_source *id, const scored_model *s, const scored_model_options *options,
                     const model_facts *facts);
