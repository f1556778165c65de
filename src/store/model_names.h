/* What a report calls models that the plans call alike. */
#pragma once

#include "store/shown_models.h"

/* Sets the name and the training of each shown_model *, so that no two models and no two runs have one name. */
void model_names_choose(GPtrArray *models);
