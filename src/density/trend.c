/* How fast the record density grows. */
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "density/study.h"

/* A model that so many earlier ones beat sets a record only if a resample lacks them all: once in e^20 times. */
enum { N_RESAMPLES = 2000, MAX_BETTERS = 20 };

typedef struct {
    double day, height; /* The height is log2 of the density. */
} release;

/* The least-squares line through the running maximum, as a function of time from the first release to the end of
 * last_day. Releases come by day; with random, each is left out as often as a resample would leave it out. */
static line fit_staircase(const GArray *releases, double last_day, GRand *random) {
    double end = last_day + 1, start = NAN, record = NAN, rises = 0, area = 0;
    double first_height = NAN;
    for (const release *r = (release *)releases->data, *past = r + releases->len; r < past; r++) {
        if (r->height <= record || (random && g_rand_int(random) < G_MAXUINT32 / G_E))
            continue;
        if (isnan(start) || r->day == start) {
            start = r->day;
            first_height = r->height;
        } else {
            area += (r->height - record) * (end - r->day);
            rises += (r->height - record) * (end - r->day) * (r->day - start);
        }
        record = r->height;
    }
    double span = end - start, slope = 6 * rises / (span * span * span);
    return line_exact(slope, first_height + area / span - slope * (start + end) / 2);
}

static int compare_releases(const void *a, const void *b) {
    const release *x = a, *y = b;
    return x->day != y->day ? (x->day > y->day) - (x->day < y->day) : (x->height < y->height) - (x->height > y->height);
}

/* The models that a resample could make records, by day. */
static GArray *find_contenders(const study *s) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(release));
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        if (!m->is_guessing && !isunordered(m->day, m->density))
            g_array_append_vals(all, &(release){m->day, log2(m->density)}, 1);
    g_array_sort(all, compare_releases);
    double highest[MAX_BETTERS]; /* So far, ascending. */
    size_t n_kept = 0;
    for (int i = 0; i < MAX_BETTERS; i++)
        highest[i] = -INFINITY;
    for (size_t i = 0; i < all->len; i++) {
        release r = g_array_index(all, release, i);
        if (r.height <= highest[0])
            continue;
        g_array_index(all, release, n_kept++) = r;
        highest[0] = r.height;
        gsl_sort(highest, 1, MAX_BETTERS);
    }
    return g_array_set_size(all, n_kept);
}

/* Poisson's bootstrap, in which models are drawn independently. Only whether one is drawn at all matters here. */
static GArray *resample(const study *s, double last_day) {
    g_autoptr(GArray) contenders = find_contenders(s);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(line));
    while (lines->len < N_RESAMPLES) {
        line l = fit_staircase(contenders, last_day, random);
        if (!isnan(l.slope))
            g_array_append_val(lines, l);
    }
    return lines;
}

/* intercept_weight * intercept + slope_weight * slope, on the line and over the middle 95% of the resamples. */
static estimate spread(const trend *t, double intercept_weight, double slope_weight) {
    estimate e = {intercept_weight * t->line.intercept + slope_weight * t->line.slope, NAN, NAN};
    if (!t->resampled)
        return e;
    double values[N_RESAMPLES];
    for (size_t i = 0; i < N_RESAMPLES; i++) {
        const line *l = &g_array_index(t->resampled, line, i);
        values[i] = intercept_weight * l->intercept + slope_weight * l->slope;
    }
    e.low = gsl_stats_select(values, 1, N_RESAMPLES, N_RESAMPLES / 40);
    e.high = gsl_stats_select(values, 1, N_RESAMPLES, N_RESAMPLES - 1 - N_RESAMPLES / 40);
    return e;
}

static double months_to_double(double slope) {
    return slope > 0 ? 1 / (slope * DAYS_PER_MONTH) : NAN;
}

trend trend_fit(const study *s, bool with_interval) {
    trend t = {NAN, NAN, line_exact(NAN, NAN), {NAN, NAN, NAN}, NULL};
    if (s->records->len < 2)
        return t;
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(release));
    for (size_t i = 0; i < s->records->len; i++) {
        const standing *m = s->records->pdata[i];
        g_array_append_vals(records, &(release){m->day, log2(m->density)}, 1);
    }
    t.first_day = g_array_index(records, release, 0).day;
    for (const standing *m = s->models; m < s->models + s->n_models; m++)
        t.last_day = fmax(t.last_day, m->day);
    t.line = fit_staircase(records, t.last_day, NULL);
    t.resampled = with_interval ? resample(s, t.last_day) : NULL;
    estimate slope = spread(&t, 0, 1);
    t.doubling_months =
        (estimate){months_to_double(slope.value), months_to_double(slope.high), months_to_double(slope.low)};
    return t;
}

void trend_clear(trend *t) {
    g_clear_pointer(&t->resampled, g_array_unref);
}

estimate trend_density(const trend *t, double day) {
    estimate height = spread(t, 1, day);
    return (estimate){exp2(height.value), exp2(height.low), exp2(height.high)};
}
