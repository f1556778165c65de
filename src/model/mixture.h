/* A layer's experts and their router. */
#pragma once

#include "model/loader.h"

/* With the shared expert, as the dense part. Does nothing in a layer without experts. */
void mixture_describe(loader *l, layer *out);
