/* The project's own engine as a scorer. */
#pragma once

#include "backend/scorer.h"

/* Takes over c and m, even on failure, and leaves model_digest zero. Release with the scorer's close(). */
scorer *engine_scorer_open(checkpoint *c, model *m, const engine_options *options, errbuf *err);
engine *engine_scorer_engine(scorer *s);
