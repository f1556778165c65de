/* Which tokens go to which experts of a mixture, and with what weight. */
#pragma once

#include "model/model.h"

/* Expert e has the entries from starts[e] up to starts[e + 1], in the order of their rows. */
typedef struct {
    size_t *starts; /* [n_experts + 1] */
    uint32_t *rows; /* [n_rows * n_active] */
    float *weights; /* Likewise. */
} routing;

/* logits is [n_rows, n_experts]. Release with routing_clear(). */
routing routing_choose(const mixture *mix, const float *logits, size_t n_rows);
void routing_clear(routing *r);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(routing, routing_clear)
