/* The inner steps of attention and of the delta net. Columns are independent in both, so neither sums across lanes. */
#pragma once

#include "engine/cpu/body/vector.h"

enum { DELTA_VECTORS = LANES == 16 ? 4 : 2, DELTA_COLUMNS = DELTA_VECTORS * LANES };

static void mask_scores(const running_softmax *softmax, float *scores, size_t first_key, size_t n_keys) {
    float reach = softmax->window ? (float)softmax->window : INFINITY;
    for (size_t key = 0; key < n_keys; key++) {
        float first_distance = (float)((ptrdiff_t)softmax->first_query - (ptrdiff_t)(first_key + key));
        if (first_distance >= 0 && first_distance + PANEL_COLUMNS <= reach)
            continue;
        UNROLLED
        for (size_t j = 0; j < PANEL_COLUMNS; j += LANES) {
            float *at = scores + key * PANEL_COLUMNS + j;
            floats distance = lane_numbers() + (first_distance + (float)j);
            store(at, choose((distance >= 0) & (distance < reach), load(at), splat(-INFINITY)));
        }
    }
}

static void weigh_scores(running_softmax *softmax, float *scores, size_t first_key, size_t n_keys) {
    bool has_future = first_key + n_keys > softmax->first_query + 1;
    bool has_expired = softmax->window && softmax->first_query + PANEL_COLUMNS > first_key + softmax->window;
    if (has_future || has_expired)
        mask_scores(softmax, scores, first_key, n_keys);

    floats highest[PANEL_VECTORS], total[PANEL_VECTORS], kept[PANEL_VECTORS];
    UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++)
        highest[j] = load(softmax->highest + j * LANES);
    for (const float *row = scores; row < scores + n_keys * PANEL_COLUMNS; row += PANEL_COLUMNS)
        UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++)
        highest[j] = larger(highest[j], load(row + j * LANES));

    UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++) {
        kept[j] = exponential(load(softmax->highest + j * LANES) - highest[j]);
        total[j] = load(softmax->total + j * LANES) * kept[j];
    }
    for (float *row = scores; row < scores + n_keys * PANEL_COLUMNS; row += PANEL_COLUMNS)
        UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++) {
        floats weight = exponential(load(row + j * LANES) - highest[j]);
        total[j] += weight;
        store(row + j * LANES, weight);
    }
    UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++) {
        store(softmax->highest + j * LANES, highest[j]);
        store(softmax->total + j * LANES, total[j]);
    }
    float *end = softmax->weighted_values + softmax->head_dim * PANEL_COLUMNS;
    for (float *row = softmax->weighted_values; row < end; row += PANEL_COLUMNS)
        UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++)
        store(row + j * LANES, load(row + j * LANES) * kept[j]);
}

/* S = decay S + key x delta, where delta = beta (value - decay key S); the output is query S.
 * Both products read the old S, in one pass. */
static void run_delta_step(float *out, float *state, size_t key_dim, size_t n_columns, const delta_step *step) {
    const float *query = step->query, *key = step->key;
    floats recalled[DELTA_VECTORS] = {0}, answer[DELTA_VECTORS] = {0}, delta[DELTA_VECTORS] = {0};
    floats decay = splat(step->decay);
    for (size_t k = 0; k < key_dim; k++)
        UNROLLED
    for (size_t j = 0; j < DELTA_VECTORS; j++) {
        floats old = load(state + k * DELTA_COLUMNS + j * LANES);
        recalled[j] = fused(old, splat(key[k]), recalled[j]);
        answer[j] = fused(old, splat(query[k]), answer[j]);
    }
    UNROLLED
    for (size_t j = 0; j < DELTA_VECTORS; j++)
        if (j * LANES < n_columns) {
            size_t n_left = n_columns - j * LANES;
            delta[j] = (load_some(step->value + j * LANES, n_left) - decay * recalled[j]) * step->beta;
            store_some(out + j * LANES, n_left, fused(decay, answer[j], delta[j] * step->query_dot_key));
        }
    for (size_t k = 0; k < key_dim; k++) {
        floats weight = splat(key[k]);
        UNROLLED
        for (size_t j = 0; j < DELTA_VECTORS; j++) {
            float *at = state + k * DELTA_COLUMNS + j * LANES;
            store(at, fused(delta[j], weight, load(at) * decay));
        }
    }
}
