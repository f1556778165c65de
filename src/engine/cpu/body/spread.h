/* An orthonormal Walsh-Hadamard transform of each run of SPREAD_VALUES. It shares a large element's size among its
 * neighbours, so that 8 bits resolve them all (Ashkboos et al. 2024, QuaRot). */
#pragma once

#include "engine/cpu/body/vector.h"

enum { SPREAD_RADIX = 8, SPREAD_VALUES = SPREAD_RADIX * SPREAD_RADIX, SPREAD_VECTORS = SPREAD_VALUES / LANES };

static void spread_row(float *values, size_t n_values) {
    for (float *run = values; run < values + n_values; run += SPREAD_VALUES) {
        floats v[SPREAD_VECTORS];
        UNROLLED
        for (size_t i = 0; i < SPREAD_VECTORS; i++)
            v[i] = load(run + i * LANES) / SPREAD_RADIX;
        UNROLLED
        for (size_t n = SPREAD_VALUES; n > 1; n /= 2) {
            floats next[SPREAD_VECTORS];
            UNROLLED
            for (size_t i = 0; i < SPREAD_VECTORS / 2; i++) {
                floats sum = v[i] + v[i + SPREAD_VECTORS / 2], difference = v[i] - v[i + SPREAD_VECTORS / 2];
                next[2 * i] = zip_low(sum, difference);
                next[2 * i + 1] = zip_high(sum, difference);
            }
            UNROLLED
            for (size_t i = 0; i < SPREAD_VECTORS; i++)
                v[i] = next[i];
        }
        UNROLLED
        for (size_t i = 0; i < SPREAD_VECTORS; i++)
            store(run + i * LANES, v[i]);
    }
}

/* Transforms SPREAD_RADIX vectors that lie `stride` floats apart. */
INLINE void spread_vectors(float *values, size_t stride, float factor) {
    floats v[SPREAD_RADIX];
    UNROLLED
    for (size_t i = 0; i < SPREAD_RADIX; i++)
        v[i] = load(values + i * stride) * factor;
    UNROLLED
    for (size_t gap = 1; gap < SPREAD_RADIX; gap *= 2) {
        UNROLLED
        for (size_t i = 0; i < SPREAD_RADIX; i++) {
            if (i & gap)
                continue;
            floats sum = v[i] + v[i + gap];
            v[i + gap] = v[i] - v[i + gap];
            v[i] = sum;
        }
    }
    UNROLLED
    for (size_t i = 0; i < SPREAD_RADIX; i++)
        store(values + i * stride, v[i]);
}

static void spread_panel(float *values, size_t n_values) {
    const size_t n_eighth = (size_t)SPREAD_RADIX * PANEL_COLUMNS;
    for (float *run = values; run < values + n_values * PANEL_COLUMNS; run += SPREAD_RADIX * n_eighth) {
        for (size_t i = 0; i < n_eighth; i += LANES)
            spread_vectors(run + i, n_eighth, 1.0F / SPREAD_RADIX);
        for (size_t i = 0; i < n_eighth; i += LANES)
            spread_vectors(run + i / PANEL_COLUMNS * n_eighth + i % PANEL_COLUMNS, PANEL_COLUMNS, 1);
    }
}
