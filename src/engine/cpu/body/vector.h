/* Loads, reductions and elementary functions on a set's vectors. */
#pragma once

#include <math.h>
#include <string.h>

/* Adding this to a small float rounds it to an integer, which the low bits of the sum then hold. */
#define ROUNDER 0x1.8p23F

INLINE floats splat(float value) {
    return value - (floats){0};
}

INLINE floats load(const void *from) {
    floats v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(void *to, floats v) {
    memcpy(to, &v, sizeof v);
}

/* The lanes past the n_left values that remain become filler. */
INLINE floats load_or(const float *from, size_t n_left, float filler) {
    if (G_LIKELY(n_left >= LANES))
        return load(from);
    float lanes[LANES];
    for (size_t i = 0; i < LANES; i++)
        lanes[i] = i < n_left ? from[i] : filler;
    return load(lanes);
}

INLINE floats load_some(const float *from, size_t n_left) {
    return load_or(from, n_left, 0);
}

INLINE void store_some(float *to, size_t n_left, floats v) {
    if (G_LIKELY(n_left >= LANES)) {
        store(to, v);
        return;
    }
    float lanes[LANES];
    store(lanes, v);
    for (size_t i = 0; i < LANES; i++)
        if (i < n_left)
            to[i] = lanes[i];
}

INLINE floats choose(ints mask, floats if_set, floats otherwise) {
    return (floats)((mask & (ints)if_set) | (~mask & (ints)otherwise));
}

INLINE floats magnitude(floats v) {
    return (floats)((ints)v & INT32_MAX);
}

INLINE ints lane_bits(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return 1 << (ints)load(numbers);
}

INLINE word sum_words(words v) {
    typedef uint32_t four_words __attribute__((vector_size(16)));
    four_words parts[LANES / 4];
    memcpy(parts, &v, sizeof v);
    UNROLLED
    for (size_t i = 1; i < LANES / 4; i++)
        parts[0] += parts[i];
    return parts[0][0] + parts[0][1] + parts[0][2] + parts[0][3];
}

#ifndef sum_lanes /* A set may have quicker ways for these. */
INLINE float sum_lanes(floats v) {
    UNROLLED
    for (size_t n = LANES; n > 1; n /= 2)
        v = zip_low(v, v) + zip_high(v, v);
    return v[0];
}

INLINE float largest_lane(floats v) {
    UNROLLED
    for (size_t n = LANES; n > 1; n /= 2)
        v = larger(zip_low(v, v), zip_high(v, v));
    return v[0];
}

/* A bit for each lane in which a >= b. */
INLINE unsigned lanes_from(floats a, floats b) {
    return sum_words((words)((a >= b) & lane_bits()));
}

INLINE floats square_roots(floats v) {
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        v[i] = sqrtf(v[i]);
    return v;
}
#endif

/* exp(x) for x <= 88, within 3e-7 (relative) near 0, and exactly 0 below -88. */
INLINE floats exponential(floats x) {
    const floats biased_rounder = splat(ROUNDER + 127);
    x = larger(splat(-88), x);
    floats rounded = fused(x, splat((float)M_LOG2E), biased_rounder);
    floats r = fused(rounded - biased_rounder, splat((float)-M_LN2), x);
    /* A minimax polynomial for exp(r) on |r| <= ln(2) / 2. */
    floats p = fused(splat(0.00829031475F), r, splat(0.0418979299F));
    p = fused(p, r, splat(0.166676362F));
    p = fused(p, r, splat(0.499991495F));
    p = fused(p, r, splat(0.999999707F));
    return fused(p, r, splat(1)) * (floats)((words)rounded << 23);
}

/* numerator * sigmoid(x) */
INLINE floats times_sigmoid(floats numerator, floats x) {
    return numerator / (1 + exponential(smaller(splat(80), -x)));
}

/* Abramowitz and Stegun 7.1.26, within 1.5e-7. */
INLINE floats error_function(floats x) {
    floats t = 1 / fused(magnitude(x), splat(0.3275911F), splat(1));
    floats p = fused(splat(1.061405429F), t, splat(-1.453152027F));
    p = fused(p, t, splat(1.421413741F));
    p = fused(p, t, splat(-0.284496736F));
    p = fused(p, t, splat(0.254829592F));
    floats positive = 1 - p * t * exponential(-x * x);
    return choose(x < 0, -positive, positive);
}
