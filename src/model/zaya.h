/* ZAYA1's attention, its router, and its scaled residual stream. */
#pragma once

#include "model/loader.h"

static inline bool is_zaya(const loader *l) {
    return l->family->router == ROUTER_ZAYA;
}

/* Follows the heads' shape and RoPE. */
void zaya_describe_attention(loader *l, attention *a);
/* Gives the mixture its router, and its expert that does nothing. */
void zaya_describe_router(loader *l, mixture *m);
/* (x + NAME_bias) * NAME_scale, where NAME is the role's, with that item. */
convolution zaya_load_scaling(loader *l, role r, const char *item);
residual_scaling zaya_load_residual_scaling(loader *l, role r);
