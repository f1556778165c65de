/* A layer's feed-forward networks, and Gemma 4's input to each layer. */
#pragma once

#include "model/loader.h"

/* Follows mixture_describe(). */
void feeds_describe(loader *l, layer *out);
const feed_forward *feeds_load_experts(loader *l, size_t n_experts, size_t dim, size_t width);
feed_forward feeds_load_shared_expert(loader *l, size_t width);
