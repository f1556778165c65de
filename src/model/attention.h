/* A layer's attention. */
#pragma once

#include "model/loader.h"

/* Its window or chunk must be set. */
void attention_describe(loader *l, layer *out, bool has_rope);
/* The part of that for DeepSeek's latent attention: all but the output. */
void attention_describe_latent(loader *l, attention *a);
/* Whether RoPE turns neighbouring elements of the stored rows. */
bool attention_turns_neighbours(loader *l);
