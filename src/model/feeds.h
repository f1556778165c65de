/* The parts of a layer that work on each position alone. */
#pragma once

#include "model/loader.h"

/* Fills the current layer's dense part, mixture and input. Its mixer is complete. */
void feeds_describe(loader *l, layer *out);
