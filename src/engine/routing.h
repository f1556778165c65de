/* Which experts of a mixture one token goes to, and with what weight. Every device compiles this. */
#pragma once

#include <math.h>

#include "model/model.h"

#ifndef ROUTING_FUNCTION
#define ROUTING_FUNCTION static inline
#endif

/* Highest first; of two equal logits the lower expert wins. */
ROUTING_FUNCTION void choose_top(const float *logits, size_t n_experts, uint32_t *top, size_t n_top) {
    for (size_t expert = 0; expert < n_experts; expert++) {
        size_t place = MIN(expert, n_top);
        for (; place > 0 && logits[expert] > logits[top[place - 1]]; place--)
            if (place < n_top)
                top[place] = top[place - 1];
        if (place < n_top)
            top[place] = (uint32_t)expert;
    }
}

/* Writes n_active experts and their weights. The arrays of mix must lie in the device's memory. */
ROUTING_FUNCTION void route_row(const mixture *mix, const float *logits, uint32_t *chosen, float *weights) {
    choose_top(logits, mix->n_experts, chosen, mix->n_active);
    float total = 0;
    for (size_t i = 0; i < (mix->renormalizes ? mix->n_active : mix->n_experts); i++)
        total += expf(logits[mix->renormalizes ? chosen[i] : i] - logits[chosen[0]]);
    for (size_t i = 0; i < mix->n_active; i++) {
        weights[i] = expf(logits[chosen[i]] - logits[chosen[0]]) / total;
        if (mix->expert_scales)
            weights[i] *= mix->expert_scales[chosen[i]];
    }
}
