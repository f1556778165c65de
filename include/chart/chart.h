/* Draws a study's view into an image file. */
#pragma once

#include "density/study.h"

typedef enum { CHART_WEBP, CHART_PNG, CHART_SVG, CHART_PDF } chart_format;
extern const char *const chart_format_names[]; /* In that order, then NULL. */

enum { CHART_MIN_SIDE_PX = 200, CHART_MAX_SIDE_PX = 16383 /* WebP's limit. */, CHART_MAX_PIXELS = 64000000 };

typedef struct {
    const char *path;  /* "-" is standard output. */
    const char *title; /* NULL for the view's own. */
    chart_format format;
    int width_px, height_px;
} chart_options;

/* Fails if there is nothing to show. */
MUST_USE bool chart_write(const study *s, const chart_options *options, errbuf *err);
