/* Results as lines, with a panel for each dataset: along a training run, or along the positions in a chunk. */
#pragma once

#include "density/measured.h"

typedef struct {
    const char *model;
    double x;        /* The step, or the middle of a range of positions; NaN on a level line. */
    estimate value;  /* With its own interval. */
    estimate change; /* From the run's best checkpoint, with the paired interval; NaN outside a run. */
    double tokens_seen;
    double position_first, position_last, n_tokens, nats; /* Of a range of positions. */
} curve_point;

typedef struct {
    const char *name;        /* Of the run or the model. */
    size_t series;           /* Its place in curves.names; 0 for a level. */
    bool is_level;           /* A model that is no checkpoint, with one point. */
    bool is_ranked;          /* Not if its tokenizer lost too much of the text. */
    GArray *points;          /* Of curve_point, by x. */
    const curve_point *best; /* Only in a run. */
} curve;

typedef enum { CURVE_RATE, CURVE_ACCURACY, CURVE_ANSWER_BITS, N_CURVE_FIGURES } curve_figure;

typedef struct {
    const char *name;
    curve_figure figure; /* Only in accuracy is higher better. */
    GPtrArray *curves;
} curve_panel;

typedef struct {
    bool is_by_position;
    GPtrArray *panels; /* Of curve_panel. Several datasets' average comes first. */
    GPtrArray *names;  /* Of the runs or models, the best first. */
    measured_settings settings;
} curves;

/* Returns NULL and fills err on failure. Release with curves_free(). */
curves *curves_read(const measured_options *options, bool is_by_position, errbuf *err);
void curves_free(curves *all); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(curves, curves_free)

/* The run that has the panel's best checkpoint, or NULL. */
const curve *curves_best_run(const curve_panel *p);
void curves_print(const curves *all, sheet_target *to);
