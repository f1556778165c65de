/* The inner step of the delta net. The state's columns are independent, so nothing is summed across lanes. */
#pragma once

#include "engine/cpu/body/vector.h"

enum { DELTA_VECTORS = LANES == 16 ? 4 : 2, DELTA_COLUMNS = DELTA_VECTORS * LANES };

/* S = decay S + key x delta, where delta = beta (value - decay key S); the output is query S.
 * Both products read the old S, in one pass. */
static void run_delta_step(float *out, float *state, size_t key_dim, size_t n_columns, const delta_step *step) {
    const float *query = step->query, *key = step->key;
    floats recalled[DELTA_VECTORS] = {0}, answer[DELTA_VECTORS] = {0}, delta[DELTA_VECTORS] = {0};
    floats decay = splat(step->decay);
    for (size_t k = 0; k < key_dim; k++) {
        UNROLLED
        for (size_t j = 0; j < DELTA_VECTORS; j++) {
            floats old = load(state + k * DELTA_COLUMNS + j * LANES);
            recalled[j] = fused(old, splat(key[k]), recalled[j]);
            answer[j] = fused(old, splat(query[k]), answer[j]);
        }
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
