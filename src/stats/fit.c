#include "stats/fit.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_fit.h>
#include <math.h>

enum { FEWEST_SOUND_POINTS = 10 };
static const double LEAST_SOUND_R_SQUARED = 0.7;

void fit_points_add(fit_points *s, double x, double y, double weight) {
    if (isnan(x) || isnan(y))
        return;
    if (s->n == s->capacity) {
        s->capacity = MAX(2 * s->capacity, 64);
        s->x = g_renew(double, s->x, s->capacity);
        s->y = g_renew(double, s->y, s->capacity);
        s->weights = g_renew(double, s->weights, s->capacity);
    }
    s->x[s->n] = x;
    s->y[s->n] = y;
    s->weights[s->n++] = weight;
}

line line_exact(double slope, double intercept) {
    return (line){slope, intercept, NAN, NAN, NAN, NAN, NAN};
}

static fit failed_fit(size_t n, const char *fault) {
    return (fit){fault, line_exact(NAN, NAN), n, NAN, NAN, NAN, NAN, NAN, NAN};
}

typedef struct {
    double min, max, mean, squares; /* The last is the weighted sum of squares about the mean. */
} spread;

static spread spread_of(const double *values, const fit_points *s, double total_weight) {
    spread d = {values[0], values[0], 0, 0};
    for (size_t i = 0; i < s->n; i++) {
        d.min = MIN(d.min, values[i]);
        d.max = MAX(d.max, values[i]);
        d.mean += s->weights[i] * values[i];
    }
    d.mean /= total_weight;
    for (size_t i = 0; i < s->n; i++)
        d.squares += s->weights[i] * (values[i] - d.mean) * (values[i] - d.mean);
    return d;
}

/* GSL would fit a slope of 1e15 to values that differ by a rounding error. */
static bool is_constant(spread d) {
    return d.max - d.min <= 1e-12 * fmax(fabs(d.min), fabs(d.max));
}

/* Leaving a point out divides its residual by one minus its leverage, so no refitting is needed. */
static double leave_one_out(const fit_points *s, const line *l, spread x, double total_weight) {
    double sum = 0;
    for (size_t i = 0; i < s->n; i++) {
        double dx = s->x[i] - x.mean, leverage = s->weights[i] * (1 / total_weight + dx * dx / x.squares);
        if (leverage > 1 - 1e-9)
            return NAN;
        double error = (s->y[i] - l->intercept - l->slope * s->x[i]) / (1 - leverage);
        sum += s->weights[i] * error * error;
    }
    return sqrt(sum / total_weight);
}

static void add_uncertainty(fit *f, double residual_squares, double total_weight) {
    line *l = &f->line;
    double freedom = (double)f->n - 2, variance = freedom > 0 ? residual_squares / freedom : NAN;
    /* GSL takes the weights for exact inverse variances; ours are only relative. */
    l->slope_variance *= variance;
    l->intercept_variance *= variance;
    l->covariance *= variance;
    l->residual_variance = variance * (double)f->n / total_weight;
    if (freedom == 0)
        return;
    gsl_set_error_handler_off();
    l->t95 = gsl_cdf_tdist_Qinv(0.025, freedom);
    f->p_value = variance > 0 ? 2 * gsl_cdf_tdist_Q(fabs(l->slope) / sqrt(l->slope_variance), freedom) : 0;
}

static fit fit_line_through(const fit_points *s) {
    if (s->n < 2)
        return failed_fit(s->n, "fewer than two rows have both values");
    double total_weight = 0, residual_squares;
    for (size_t i = 0; i < s->n; i++)
        total_weight += s->weights[i];
    spread x = spread_of(s->x, s, total_weight), y = spread_of(s->y, s, total_weight);
    if (is_constant(x) || is_constant(y))
        return failed_fit(s->n, "one of the two is the same in every row");
    if (!isnormal(x.squares) || !isnormal(y.squares))
        return failed_fit(s->n, "the values are too large or too small to square");

    fit f = failed_fit(s->n, NULL);
    line *l = &f.line;
    gsl_fit_wlinear(s->x, 1, s->weights, 1, s->y, 1, s->n, &l->intercept, &l->slope, &l->intercept_variance,
                    &l->covariance, &l->slope_variance, &residual_squares);
    add_uncertainty(&f, residual_squares, total_weight);
    f.r = CLAMP(l->slope * sqrt(x.squares) / sqrt(y.squares), -1, 1);
    f.r_squared = f.r * f.r;
    f.loo_rmse = leave_one_out(s, l, x, total_weight);
    f.x_min = x.min;
    f.x_max = x.max;
    return f;
}

fit fit_points_fit(fit_points *s) {
    fit f = fit_line_through(s);
    g_free(s->x);
    g_free(s->y);
    g_free(s->weights);
    *s = (fit_points){0};
    return f;
}

static double mean_variance(const line *l, double x) {
    double variance = l->intercept_variance + 2 * x * l->covariance + x * x * l->slope_variance;
    return variance < 0 ? 0 : variance;
}

line line_compose(const line *first, const line *second) {
    double gain = second->slope * second->slope;
    return (line){
        .slope = second->slope * first->slope,
        .intercept = second->slope * first->intercept + second->intercept,
        .slope_variance = gain * first->slope_variance + first->slope * first->slope * second->slope_variance,
        .intercept_variance = gain * first->intercept_variance + mean_variance(second, first->intercept),
        .covariance =
            gain * first->covariance + first->slope * (second->covariance + first->intercept * second->slope_variance),
        .residual_variance = gain * first->residual_variance + second->residual_variance,
        .t95 = fmax(first->t95, second->t95),
    };
}

static estimate with_interval(const line *l, double value, double variance) {
    double half = l->t95 * sqrt(variance);
    return (estimate){value, value - half, value + half};
}

estimate line_slope(const line *l) {
    return with_interval(l, l->slope, l->slope_variance);
}

estimate line_intercept(const line *l) {
    return line_mean(l, 0);
}

estimate line_mean(const line *l, double x) {
    return with_interval(l, l->intercept + l->slope * x, mean_variance(l, x));
}

estimate line_predict(const line *l, double x) {
    return with_interval(l, l->intercept + l->slope * x, mean_variance(l, x) + l->residual_variance);
}

bool fit_is_weak(const fit *f) {
    return !f->fault && (f->n < FEWEST_SOUND_POINTS || f->r_squared < LEAST_SOUND_R_SQUARED);
}

bool fit_covers(const fit *f, double x) {
    return x >= f->x_min && x <= f->x_max;
}
