/* Least-squares lines, with their uncertainty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double value, low, high; /* A 95% interval; its ends are NaN where there is none. */
} estimate;

typedef struct {
    double slope, intercept;
    double slope_variance, intercept_variance, covariance;
    double residual_variance; /* Of one point of average weight. */
    double t95;               /* Standard errors in half an interval; NaN for a line through two points. */
} line;

typedef struct {
    const char *fault; /* Why there is no line, else NULL. Every figure but n is then NaN. */
    line line;
    size_t n;
    double r, r_squared, p_value;
    double loo_rmse; /* The root mean square error in predicting each point from the others. */
    double x_min, x_max;
} fit;

/* Points for a fit. Start from zero. */
typedef struct {
    double *x, *y, *weights;
    size_t n, capacity;
} fit_points;

/* Ignores a point with NaN in it. */
void fit_points_add(fit_points *s, double x, double y, double weight);
/* Fits the points and releases them. */
fit fit_points_fit(fit_points *s);

/* A line that is taken as given, with no intervals. */
line line_exact(double slope, double intercept);
/* second(first(x)). Variances follow by the delta method, taking the two fits as independent. */
line line_compose(const line *first, const line *second);
estimate line_slope(const line *l);
estimate line_intercept(const line *l);
/* Where the line itself may pass at x, and where one new point may lie. */
estimate line_mean(const line *l, double x);
estimate line_predict(const line *l, double x);

/* Fewer than ten points, or R² below 0.7. */
bool fit_is_weak(const fit *f);
bool fit_covers(const fit *f, double x);
