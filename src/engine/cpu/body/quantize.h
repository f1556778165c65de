/* Packs float32 into the integer words of tile.h, with one scale for each row or column. */
#pragma once

#include "engine/cpu/body/rows.h"
#include "engine/cpu/body/tile.h"

enum { SPREAD_VALUES = 64, SPREAD_VECTORS = SPREAD_VALUES / LANES };

/* The int8 product takes its rows unsigned: each of their bytes has 128 added. */
#define INT8_OFFSETS 0x80808080U

/* Stands in for a size of 0, which has no inverse. */
#define TINY 1e-18F

/* What values are multiplied by before rounding, given their largest magnitude and their squared norm.
 *
 * int16: the norm stays within sqrt(2^31), less what rounding can add, so by Cauchy-Schwarz no sum overflows; and the
 * sum of two elements fits 16 bits, for Winograd's product. A norm that is not finite spoils the scale, as it must. */
INLINE floats multiplier_for(word_kind kind, floats most, floats energy, size_t n_values) {
    const floats tiny = splat(TINY);
    floats length = energy;
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        length[i] = sqrtf(energy[i]);
    float norm_limit = kind == INT16 ? 46330 - sqrtf((float)n_values) / 2 : INFINITY;
    return smaller(splat(kind == INT16 ? 16383 : 127) / larger(tiny, most), norm_limit / larger(tiny, length));
}

INLINE words rounded(floats values, floats multiplier) {
    return (words)fused(values, multiplier, splat(ROUNDER));
}

/* A word holds values LANES apart in the summed dimension, so that packing moves nothing between lanes. */
INLINE words pack_word(word_kind kind, const float *values, size_t stride, floats multiplier) {
    const unsigned n_bits = 32 / kind;
    words packed = {0};
    UNROLLED
    for (size_t i = 0; i < kind; i++) {
        packed |= (rounded(load(values + i * LANES * stride), multiplier) & ((1U << n_bits) - 1)) << (i * n_bits);
    }
    return packed;
}

/* The largest magnitude and the sum of squares, in N_CHAINS running vectors. n_vectors is even. */
INLINE void measure(const float *values, size_t n_vectors, floats most[N_CHAINS], floats energy[N_CHAINS]) {
    for (size_t first = 0; first < n_vectors; first += N_CHAINS)
        UNROLLED
    for (size_t j = 0; j < N_CHAINS; j++) {
        if (j >= 2 && first + 2 == n_vectors)
            break;
        floats v = load(values + (first + j) * LANES);
        most[j] = larger(most[j], magnitude(v));
        energy[j] = fused(v, v, energy[j]);
    }
    UNROLLED
    for (size_t j = 0; j < 2; j++) {
        most[j] = larger(most[j], most[j + 2]);
        energy[j] += energy[j + 2];
    }
}

INLINE void round_row(word_kind kind, word *row, const float *values, size_t n_values, floats multiplier) {
    typedef uint64_t word_pairs __attribute__((vector_size(4 * LANES)));
    size_t n_words = n_values / kind;
    words excess = {0};
    FOR_EACH_VECTOR (i, n_words) {
        words packed = pack_word(kind, values + i * kind, 1, multiplier);
        store(row + i, (floats)(kind == INT8 ? packed ^ INT8_OFFSETS : packed));
        if (kind == INT16 && WINOGRAD_ROWS != 0)
            excess += add_products(kind, (words){0}, packed, (words)((word_pairs)packed >> 32));
    }
    row[n_words] = ((words)(1 / multiplier))[0];
    row[n_words + 1] = 0;
    UNROLLED
    for (size_t i = 0; i < LANES; i += 2)
        row[n_words + 1] += excess[i];
}

INLINE void pack_row(word_kind kind, word *row, const float *values, size_t n_values) {
    floats most[N_CHAINS] = {0}, energy[N_CHAINS] = {0};
    measure(values, n_values / LANES, most, energy);
    round_row(kind, row, values, n_values,
              multiplier_for(kind, splat(largest_lane(larger(most[0], most[1]))),
                             splat(sum_lanes(energy[0] + energy[1])), n_values));
}

INLINE void round_panel(word_kind kind, word *panel, const float *values, size_t n_values,
                        const floats multipliers[PANEL_VECTORS]) {
    size_t n_words = n_values / kind;
    UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++) {
        floats multiplier = multipliers[j];
        words excess = {0}, offsets = splat_word(INT8_OFFSETS);
        for (size_t i = 0; i < n_words; i += 2) {
            const float *from = values + (i / LANES * LANES * kind + i % LANES) * PANEL_COLUMNS + j * LANES;
            words b0 = pack_word(kind, from, PANEL_COLUMNS, multiplier);
            words b1 = pack_word(kind, from + PANEL_COLUMNS, PANEL_COLUMNS, multiplier);
            store(panel + i * PANEL_COLUMNS + j * LANES, (floats)b0);
            store(panel + (i + 1) * PANEL_COLUMNS + j * LANES, (floats)b1);
            if (kind == INT8)
                excess += add_products(kind, add_products(kind, (words){0}, offsets, b0), offsets, b1);
            else if (WINOGRAD_ROWS != 0)
                excess += add_products(kind, (words){0}, b0, b1);
        }
        store(panel + n_words * PANEL_COLUMNS + j * LANES, 1 / multiplier);
        store(panel + (n_words + 1) * PANEL_COLUMNS + j * LANES, (floats)excess);
    }
}

INLINE void pack_panel(word_kind kind, word *panel, const float *values, size_t n_values) {
    _Static_assert(PANEL_VECTORS == 2, "measure() leaves two vectors");
    floats most[N_CHAINS] = {0}, energy[N_CHAINS] = {0};
    measure(values, n_values * PANEL_VECTORS, most, energy);
    const floats multipliers[] = {multiplier_for(kind, most[0], energy[0], n_values),
                                  multiplier_for(kind, most[1], energy[1], n_values)};
    round_panel(kind, panel, values, n_values, multipliers);
}

/* In attention's second product no value passes the one bound and no sum of weights the other, whose product, with
 * what rounding adds, stays under 2^31. */
#define VALUE_BOUND 8191.0F
#define WEIGHT_SUM_BOUND 262000.0F

static inline void pack_values_int16(word *row, const float *values, size_t n_values) {
    round_row(INT16, row, values, n_values, splat(VALUE_BOUND));
}

static inline void pack_weights_int16(word *panel, const float *weights, size_t n_values,
                                      const running_softmax *softmax) {
    floats multipliers[PANEL_VECTORS];
    UNROLLED
    for (size_t j = 0; j < PANEL_VECTORS; j++)
        multipliers[j] = smaller(16383 / larger(splat(TINY), load(softmax->largest_weight + j * LANES)),
                                 WEIGHT_SUM_BOUND / larger(splat(TINY), load(softmax->weight_sum + j * LANES)));
    round_panel(INT16, panel, weights, n_values, multipliers);
}

/* An orthonormal Walsh-Hadamard transform of each run of SPREAD_VALUES. It shares a large element's size among its
 * neighbours, so that 8 bits resolve them all (Ashkboos et al. 2024, QuaRot). */
static inline void spread(float *values, size_t n_values) {
    for (float *run = values; run < values + n_values; run += SPREAD_VALUES) {
        floats v[SPREAD_VECTORS];
        UNROLLED
        for (size_t i = 0; i < SPREAD_VECTORS; i++)
            v[i] = load(run + i * LANES) / sqrtf(SPREAD_VALUES);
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
