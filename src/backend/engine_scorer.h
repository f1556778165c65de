/* The engine as a scorer. It has no kernels or batch size, and cannot score, until it is started. */
#pragma once

#include "backend/scorer.h"

#define ENGINE_SCORER "engine"

/* Takes over all three. The adapter may be NULL. */
scorer *engine_scorer_new(checkpoint *c, checkpoint *adapter, model *m);
/* The engine belongs to the scorer. NULL on failure. */
engine *engine_scorer_start(scorer *base, const engine_options *options, errbuf *err);
/* Reads all the weights. */
digest engine_scorer_digest(const scorer *base);
