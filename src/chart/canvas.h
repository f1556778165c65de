/* A page to draw on, and its four file formats. */
#pragma once

#include <pango/pangocairo.h>
#include <stdint.h>

#include "chart/chart.h"
#include "chart/geometry.h"

/* Colours are 0xRRGGBB. */
enum { INK = 0x1A1F27, MUTED_INK = 0x555D69, GREY = 0x9AA1AC, RULE = 0xE6E8EC, PAPER = 0xFFFFFF };

typedef enum { SOLID, DASHED, DOTTED, DASH_DOTTED, LONG_DASHED, N_DASHES } dash_pattern;

typedef struct {
    uint32_t colour;
    double width, opacity;
    dash_pattern dashes;
} stroke;

typedef struct {
    cairo_t *cr; /* NULL until canvas_start(); text can be measured before. */
    chart_format format;
    double width, height; /* In page units, of which the text on an axis is BODY_TEXT high. */
    double pixels_per_unit, points_per_unit;
    bool is_printed, may_grow;
    double least_text, most_text;
    GByteArray *bytes;
    PangoLayout *layout; /* Belongs to lettering.c. */
    bool lacks_glyphs, is_cramped;
    size_t n_marks;           /* Drawn so far. */
    GPtrArray *unlabelled[2]; /* The texts that found no room: those that were optional, and those required. */
} canvas;

#define BODY_TEXT 11.5

/* Release with canvas_free(). */
canvas *canvas_open(const chart_options *options);
/* Makes the page, which is as tall as wanted_height if it may grow. */
void canvas_start(canvas *cv, double wanted_height);
/* Ends the drawing and writes it; "-" is standard output. */
MUST_USE bool canvas_save(canvas *cv, const char *path, errbuf *err);
void canvas_free(canvas *cv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(canvas, canvas_free)

bool canvas_is_raster(const canvas *cv);
void canvas_set_colour(cairo_t *cr, uint32_t colour, double opacity);
void canvas_line(canvas *cv, const point *points, size_t n, stroke s);
void canvas_fill(canvas *cv, const point *points, size_t n, uint32_t colour, double opacity);
