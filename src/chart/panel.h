/* One plotting area: its scales, and lines, marks and labels that keep out of each other's way. */
#pragma once

#include "chart/labels.h"
#include "chart/lettering.h"
#include "chart/marks.h"
#include "stats/fit.h"
#include "stats/scale.h"

/* From the bottom up. Labels may cover faint marks, and a crowd of any. */
typedef enum { LAYER_FAINT, LAYER_MAIN, LAYER_TOP, N_LAYERS } panel_layer;

typedef struct {
    canvas *cv;
    box area;
    scale x, y;
    GArray *marks[N_LAYERS], *labels, *label_texts;
    obstacles *obstacles;
} panel;

#define LABEL_TEXT ((lettering){.size = 10.5, .colour = MUTED_INK})
#define STRONG_LABEL_TEXT ((lettering){.size = BODY_TEXT, .colour = INK, .is_bold = true})

/* Lines are drawn at once, marks and labels by panel_close(). */
panel panel_open(canvas *cv, box area, scale x, scale y);
/* Places up to max_labels labels, or fewer in a small panel, and the required ones beyond that. */
void panel_close(panel *p, size_t max_labels);

point panel_point(const panel *p, double x, double y);
/* These are clipped to the area. */
void panel_line(panel *p, const point *points, size_t n, stroke s, obstacle kind);
void panel_fill(panel *p, const point *points, size_t n, uint32_t colour, double opacity);
/* Joins corners by going right and then up or down, and runs on to the right edge. Tints what lies beneath. */
void panel_steps(panel *p, const point *corners, size_t n, stroke s, double tint);
/* A vertical bar for y's interval, if it has one. */
void panel_interval(panel *p, double x, estimate y, uint32_t colour, double opacity);

/* Shades the interval that a function gives from x_from to x_to. */
typedef estimate panel_interval_at(const void *data, double x);
void panel_band(panel *p, panel_interval_at *interval_at, const void *data, double x_from, double x_to, uint32_t colour,
                double opacity);

/* Ignores a point outside the area. */
void panel_mark(panel *p, point at, mark_style style, panel_layer layer);
/* Ask in order of importance. A point gets only its first label. text is copied. */
void panel_label(panel *p, point at, const char *text, lettering style, label_need need);
bool panel_has_label(const panel *p, point at);
