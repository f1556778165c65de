#include "density/trend.h"

#include <math.h>

static double months_to_double(double slope) {
    return slope > 0 ? 1 / (slope * DAYS_PER_MONTH) : NAN;
}

trend trend_fit(const study *s) {
    fit_points points = {0};
    for (size_t i = 0; i < s->records->len; i++) {
        const standing *record = s->records->pdata[i];
        fit_points_add(&points, record->day, log2(record->density), 1);
    }
    fit f = fit_points_fit(&points);
    estimate slope = line_slope(&f.line);
    return (trend){f, {months_to_double(slope.value), months_to_double(slope.high), months_to_double(slope.low)}};
}

char *trend_describe(const trend *t) {
    estimate months = t->doubling_months;
    if (isnan(months.low))
        return g_strdup_printf("%.1f months (too few records for an interval)", months.value);
    if (isnan(months.high))
        return g_strdup_printf("%.1f months (95%% interval %.1f or more)", months.value, months.low);
    return g_strdup_printf("%.1f months (95%% interval %.1f to %.1f)", months.value, months.low, months.high);
}
