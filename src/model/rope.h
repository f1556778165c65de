/* Rotary positions: their frequencies under each kind of scaling. */
#pragma once

#include "model/loader.h"

/* Never NULL. Sets the model's context to the range over which the result holds. */
const rope *rope_describe(loader *l, size_t head_dim, bool is_sliding);
