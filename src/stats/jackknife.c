#include "stats/jackknife.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

static double amount_at(const double *amounts, const double *paired, size_t i) {
    return paired ? amounts[i] - paired[i] : amounts[i];
}

/* GSL finds it by iteration, and a large board asks for the same few again and again. */
static double student_t(size_t degrees_of_freedom) {
    static _Thread_local struct {
        size_t degrees_of_freedom;
        double t;
    } known[61];
    size_t at = degrees_of_freedom % (sizeof known / sizeof *known);
    if (known[at].degrees_of_freedom != degrees_of_freedom) {
        known[at].degrees_of_freedom = degrees_of_freedom;
        known[at].t = gsl_cdf_tdist_Pinv(0.975, (double)degrees_of_freedom);
    }
    return known[at].t;
}

double jackknife_ratio_margin(const double *amounts, const double *paired, const double *sizes, size_t n) {
    double total = 0, total_size = 0, count = (double)n;
    if (n < 2)
        return NAN;
    for (size_t i = 0; i < n; i++) {
        total += amount_at(amounts, paired, i);
        total_size += sizes[i];
    }
    double ratio = total / total_size, sum = 0, sum_of_squares = 0;
    for (size_t i = 0; i < n; i++) {
        /* The ratio without unit i, less the whole ratio, in a form that does not subtract near-equal ratios. */
        double shift = (ratio * sizes[i] - amount_at(amounts, paired, i)) / (total_size - sizes[i]);
        if (!isfinite(shift))
            return NAN;
        sum += shift;
        sum_of_squares += shift * shift;
    }
    double variance = (count - 1) / count * fmax(sum_of_squares - sum * sum / count, 0);
    return student_t(n - 1) * sqrt(variance);
}

double jackknife_mean_margin(const double *margins, size_t n) {
    double sum_of_squares = 0;
    for (size_t i = 0; i < n; i++)
        sum_of_squares += margins[i] * margins[i];
    return sqrt(sum_of_squares) / (double)n;
}
