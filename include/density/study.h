/* All that the figures and lists show: the chosen models with their densities, the records, the frontier and the trend.
 */
#pragma once

#include "density/conversion.h"
#include "density/curves.h"
#include "density/filter.h"

typedef enum {
    VIEW_DENSITY,
    VIEW_PARETO,
    VIEW_TREND,
    VIEW_FITS,
    VIEW_COMPRESSION, /* From here on, they show results and not the table. */
    VIEW_DIVERGENCE,
    VIEW_TRAINING,
    VIEW_POSITION,
} study_view;
extern const char *const study_view_names[]; /* In that order, then NULL. */

typedef struct {
    study_view view;
    const char *conversions_path, *sources_path; /* Each may be NULL. */
    char **enabled, **disabled, **highlights;    /* Likewise; each ends with NULL. */
    catalog_options catalog;
    measured_options results;
    filter filter;
    gboolean is_above_chance;
} study_options;

/* A model that passed the filter. */
typedef struct {
    size_t row;
    const measured_file *file; /* NULL for a row of the table. A file whose MMLU was measured has no day. */
    double day, size_gb;
    estimate equivalent; /* The MMLU-equivalent score. */
    double density;      /* Of that score. */
    int n_scores;        /* Behind it. */
    int basis;           /* The first of those by density_preferred(), or NO_BENCHMARK. */
    int lead;            /* The first benchmark that gives it a density, or NO_BENCHMARK. */
    bool is_guessing, is_record, is_frontier, is_highlighted;
} standing;

typedef struct {
    const study_options *options;
    catalog *catalog; /* NULL where there are curves. */
    conversion conversions[MAX_BENCHMARKS];
    bool is_enabled[MAX_BENCHMARKS];
    double shifts[MAX_BENCHMARKS]; /* The median of g(converted) / g(R) before any filter; NaN with no conversion. */
    double *gains[MAX_BENCHMARKS]; /* For each row, g of its counted score; NULL for a benchmark that is off. */
    size_t n_table_rows;           /* The catalog's later rows are files whose MMLU was measured: */
    GPtrArray *measured_rows;
    standing *models;
    size_t n_models;
    GPtrArray *records;  /* Of standing, by date. */
    GPtrArray *frontier; /* Of standing, by size. */

    measured *measured; /* NULL without results. */
    fit calibration;
    GPtrArray *files, *file_frontier; /* Of measured_file: those that passed the filter; the best, by size. */
    curves *curves;                   /* Only of the training and position views. */
} study;

/* options must outlive the study. Returns NULL and fills err on failure. Release with study_free(). */
study *study_open(const study_options *options, errbuf *err);
void study_free(study *s);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(study, study_free)

/* A model's score as published; NaN if it has none or the benchmark is off. */
double study_score(const study *s, const standing *model, int b);
/* A score on benchmark b as the study counts it: above chance, if that was asked for. */
double study_counted(const study *s, int b, double score);
estimate study_counted_mmlu(const study *s, estimate mmlu);
/* The density on a benchmark's own scale, or NaN. */
double study_density(const study *s, const standing *model, int b);
/* "estimated" or "ideal packing" if the size is not that of a file; else NULL. */
const char *study_size_doubt(const study *s, const standing *model);
/* Whether the size is in doubt, or the date or that score comes from an estimate. */
bool study_is_estimated(const study *s, const standing *model, int b);
/* The frontier of score against size among the models released by last_day, or among all for NaN. */
GPtrArray *study_frontier(const study *s, double last_day);
/* The best that is known to fit, with the context if one was asked for; NULL if there is none. */
const standing *study_best_model(const study *s, double budget_gb);
/* Likewise for files, within the filter's own limit. */
const measured_file *study_best_file(const study *s);
bool study_highlights(const study *s, const char *name);

/* Names on stderr each value that the view cannot use, and each conversion that is missing or weak. */
void study_report_gaps(const study *s);
/* The names of the models that have nothing for the view to show. Release with g_ptr_array_unref(). */
GPtrArray *study_absent_models(const study *s);
/* Prints the numbers behind the view. One that ranks lists the best first, and names it on stderr. Fails, with
 * the cause in to->err, for an unknown field or a budget that nothing is known to fit. */
MUST_USE bool study_list(const study *s, sheet_target *to);

#define DAYS_PER_MONTH (365.25 / 12)

/* A line through log2 of the record density as it stood on each day, so that a record weighs as long as it stood. */
typedef struct {
    double first_day, last_day;
    line line;                /* Its slope is NaN with fewer than two records. */
    estimate doubling_months; /* high is NaN, too, if the records may not be growing at all. */
    GArray *resampled;        /* Of line; NULL if no interval was asked for. */
} trend;

/* The interval comes from resampling the models. Release with trend_clear(). */
trend trend_fit(const study *s, bool with_interval);
void trend_clear(trend *t);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trend, trend_clear)
/* The density on the line, and the middle 95% of the resampled lines. */
estimate trend_density(const trend *t, double day);
