/* The half of a layer that reads other positions: attention or a delta net. */
#pragma once

#include "model/loader.h"

/* Fills the current layer's attention or delta_net. The layers before it are complete. */
void mixer_describe(loader *l, layer *out);
