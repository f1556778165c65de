/* Which experts of a mixture one token goes to, and with what weight. Every device compiles this. */
#pragma once

#include <math.h>

#include "model/model.h"

#ifndef ROUTING_FUNCTION
#define ROUTING_FUNCTION static inline
#endif

ROUTING_FUNCTION float router_sigmoid(float logit) {
    return 1 / (1 + expf(-logit));
}

/* What the choice goes by. Without a bias, the logits have the order of the scores. */
ROUTING_FUNCTION float expert_merit(const mixture *mix, const float *logits, size_t expert) {
    return mix->choice_bias ? router_sigmoid(logits[expert]) + mix->choice_bias[expert] : logits[expert];
}

ROUTING_FUNCTION float group_merit(const mixture *mix, const float *logits, size_t group) {
    size_t size = mix->n_experts / mix->n_groups;
    float best = -INFINITY, second = -INFINITY;
    for (size_t expert = group * size; expert < (group + 1) * size; expert++) {
        float merit = expert_merit(mix, logits, expert);
        second = fmaxf(second, fminf(best, merit));
        best = fmaxf(best, merit);
    }
    return best + second;
}

/* Puts the n_seen + 1st candidate among the best, which are in falling order. Of two equals the earlier wins. */
ROUTING_FUNCTION void keep_best(uint32_t *best, float *merits, size_t n_best, size_t n_seen, size_t candidate,
                                float merit) {
    size_t place = MIN(n_seen, n_best);
    for (; place > 0 && merit > merits[place - 1]; place--)
        if (place < n_best) {
            best[place] = best[place - 1];
            merits[place] = merits[place - 1];
        }
    if (place < n_best) {
        best[place] = (uint32_t)candidate;
        merits[place] = merit;
    }
}

ROUTING_FUNCTION void choose_experts(const mixture *mix, const float *logits, uint32_t *chosen, float *merits) {
    uint32_t groups[MAX_ACTIVE_GROUPS] = {0};
    float group_merits[MAX_ACTIVE_GROUPS] = {0};
    for (size_t group = 0; group < mix->n_groups; group++)
        keep_best(groups, group_merits, mix->n_active_groups, group, group, group_merit(mix, logits, group));
    size_t size = mix->n_experts / MAX(mix->n_groups, 1);
    for (size_t i = 0; i < MAX(mix->n_active_groups, 1) * size; i++) {
        size_t expert = groups[i / size] * size + i % size;
        keep_best(chosen, merits, mix->n_active, i, expert, expert_merit(mix, logits, expert));
    }
}

/* Writes n_active experts and their weights. The arrays of mix must lie in the device's memory. */
ROUTING_FUNCTION void route_row(const mixture *mix, const float *logits, uint32_t *chosen, float *weights) {
    choose_experts(mix, logits, chosen, weights);
    float highest = logits[chosen[0]], total = 0;
    for (size_t i = 0; i < mix->n_active; i++) {
        weights[i] = mix->scores_by_sigmoid ? router_sigmoid(logits[chosen[i]]) : expf(logits[chosen[i]] - highest);
        total += weights[i];
    }
    if (!mix->renormalizes) {
        total = mix->scores_by_sigmoid;
        for (size_t expert = 0; expert < mix->n_experts && !mix->scores_by_sigmoid; expert++)
            total += expf(logits[expert] - highest);
    }
    for (size_t i = 0; i < mix->n_active; i++) {
        weights[i] /= total + 1e-20F;
        if (mix->expert_scales)
            weights[i] *= mix->expert_scales[chosen[i]];
    }
}
