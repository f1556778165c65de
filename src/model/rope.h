/* Rotary positions in all their spellings and scalings. */
#pragma once

#include "model/loader.h"

/* Gives a, whose window and scale are set, its RoPE for heads of that width, and what goes with it. */
void rope_describe(loader *l, attention *a, size_t head_dim);
