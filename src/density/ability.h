/* One ability for each model, and for each test of knowledge a curve from ability to score:
 * score = chance + (100 - chance) / (1 + exp(-(slope * ability + offset))), all fitted together by least squares. */
#pragma once

#include "density/conversion.h"

enum { N_CURVES = MMLU_REDUX + 1, N_CURVE_TERMS = 2 * (N_CURVES - 1) };

typedef struct {
    double terms[N_CURVE_TERMS]; /* The slope and offset of each curve but MMLU's, whose 1 and 0 set the scale. */
    double covariance[N_CURVE_TERMS][N_CURVE_TERMS]; /* In units of variance. */
    double variance;                                 /* Of one score about its curve. */
    double t95;
} ability_curves;

typedef struct {
    estimate equivalent; /* MMLU's curve at the ability; NaN with no score. */
    int n_scores;
    int basis; /* The first of them by density_preferred(), or NO_BENCHMARK. */
    bool is_guessing;
} ability;

/* Fits the curves to the given rows (size_t), in time that is linear in them. */
ability_curves ability_fit(const catalog *c, const GArray *rows);
/* is_enabled may be NULL for all benchmarks. */
ability ability_of(const ability_curves *fitted, const catalog *c, const bool *is_enabled, size_t row);
