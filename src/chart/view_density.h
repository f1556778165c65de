/* What the drawing and the labelling of the density view share. */
#pragma once

#include <math.h>

#include "chart/view.h"

typedef struct {
    const study *s;
    int benchmarks[N_SERIES], n_axes; /* Those with a point, from left to right. */
    mark_style styles[MAX_BENCHMARKS];
    double shifts[MAX_BENCHMARKS];
    bool is_narrow;
    bool has_one_axis;  /* A narrow page has room only for MMLU's, and gives the others' shifts in the legend. */
    double undated_day; /* Where measured files go; NaN if there are none. */
    panel p;
} density_figure;

/* On the panel's scale, which is MMLU's. */
static inline double height_of(const density_figure *f, const standing *m, int b) {
    return b == NO_BENCHMARK || isnan(m->day) ? NAN : f->shifts[b] * study_density(f->s, m, b);
}

static inline point lead_point(const density_figure *f, const standing *m) {
    return panel_point(&f->p, m->day, height_of(f, m, m->lead));
}

/* The six models whose densities the paper gives. They are always named. */
bool density_is_of_the_paper(const study *s, const standing *m);
void density_label_models(density_figure *f);
