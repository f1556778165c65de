/* A softmax ignores what all logits share, and in some models (Pythia) that is most of each row of the output matrix,
 * so that rounding would drown the rest. Every device takes it off. */
#pragma once

#include "model/model.h"

/* About the mean row, for g_free(), or NULL where a soft cap forbids taking it off. */
float *centre_of_head(const model *m);
