/* Which experts of a mixture one token goes to, and with what weight. Every device compiles this. */
#pragma once

#include <math.h>

#include "model/model.h"

#ifndef ROUTING_FUNCTION
#define ROUTING_FUNCTION static inline
#endif

typedef struct {
    const mixture *mix;
    const float *logits;
    float highest, total; /* Of the logits, and of exp(logit - highest), for a softmax. */
} router_row;

ROUTING_FUNCTION float expert_score(const router_row *r, size_t expert) {
    float logit = r->logits[expert];
    return r->mix->scores_by_sigmoid ? 1 / (1 + expf(-logit)) : expf(logit - r->highest) / r->total;
}

/* What the choice goes by. Without a bias, the logits have the order of the scores. */
ROUTING_FUNCTION float expert_merit(const router_row *r, size_t expert) {
    return r->mix->choice_bias ? expert_score(r, expert) + r->mix->choice_bias[expert] : r->logits[expert];
}

ROUTING_FUNCTION float group_merit(const router_row *r, size_t group) {
    size_t size = r->mix->n_experts / r->mix->n_groups;
    float best = -INFINITY, second = -INFINITY;
    for (size_t expert = group * size; expert < (group + 1) * size; expert++) {
        float merit = expert_merit(r, expert);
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

ROUTING_FUNCTION void choose_experts(const router_row *r, uint32_t *chosen, float *merits) {
    const mixture *mix = r->mix;
    uint32_t groups[MAX_ACTIVE_GROUPS] = {0};
    float group_merits[MAX_ACTIVE_GROUPS] = {0};
    for (size_t group = 0; group < mix->n_groups; group++)
        keep_best(groups, group_merits, mix->n_active_groups, group, group, group_merit(r, group));
    size_t size = mix->n_experts / MAX(mix->n_groups, 1);
    for (size_t i = 0; i < MAX(mix->n_active_groups, 1) * size; i++) {
        size_t expert = groups[i / size] * size + i % size;
        keep_best(chosen, merits, mix->n_active, i, expert, expert_merit(r, expert));
    }
}

/* Writes n_active experts and their weights. The arrays of mix must lie in the device's memory. */
ROUTING_FUNCTION void route_row(const mixture *mix, const float *logits, uint32_t *chosen, float *weights) {
    router_row r = {mix, logits, -INFINITY, 1};
    for (size_t expert = 0; expert < mix->n_experts; expert++)
        r.highest = MAX(r.highest, logits[expert]);
    if (!mix->scores_by_sigmoid && (mix->choice_bias || !mix->renormalizes)) {
        r.total = 0;
        for (size_t expert = 0; expert < mix->n_experts; expert++)
            r.total += expf(logits[expert] - r.highest);
    }
    choose_experts(&r, chosen, weights);
    float total = 1e-20F;
    for (size_t i = 0; i < mix->n_active; i++)
        total += weights[i] = expert_score(&r, chosen[i]);
    for (size_t i = 0; i < mix->n_active; i++) {
        if (mix->renormalizes)
            weights[i] /= total;
        if (mix->expert_scales)
            weights[i] *= mix->expert_scales[chosen[i]];
    }
}
