/* Draws a study's view into an image file. */
#pragma once

#include "density/study.h"

typedef enum { CHART_WEBP, CHART_PNG, CHART_SVG, CHART_PDF } chart_format;
extern const char *const chart_format_names[]; /* In that order, then NULL. */

enum { CHART_MIN_SIDE_PX = 200, CHART_MAX_SIDE_PX = 16383 /* WebP's limit. */, CHART_MAX_PIXELS = 64000000 };

/* A printed figure has no text under the least size, and a page holds at least so many letters' heights each way. */
enum { CHART_MIN_FONT_PT = 7, CHART_MIN_SIDE_EMS = 20, CHART_MAX_SIDE_PT = 20 * 72 };

typedef struct {
    const char *path;  /* "-" is standard output. */
    const char *title; /* NULL for the view's own. */
    chart_format format;
    int width_px, height_px;    /* 0 for the usual size, which grows taller for many panels. */
    double width_pt, height_pt; /* For print, in place of pixels; a height of 0 suits the content. */
    double font_pt;             /* Of a printed figure's axes and legend. */
} chart_options;

/* Fails if there is nothing to show. */
MUST_USE bool chart_write(const study *s, const chart_options *options, errbuf *err);
