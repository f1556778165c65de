/* A page to draw on, and its four file formats. */
#pragma once

#include <pango/pangocairo.h>
#include <stdint.h>

#include "chart/chart.h"
#include "chart/geometry.h"

/* Colours are 0xRRGGBB. */
enum { INK = 0x1A1F27, MUTED_INK = 0x555D69, GREY = 0x9AA1AC, RULE = 0xE6E8EC, PAPER = 0xFFFFFF };

typedef struct {
    uint32_t colour;
    double width, opacity;
    bool is_dashed;
} stroke;

typedef struct {
    cairo_t *cr;
    chart_format format;
    double width, height; /* In page units: at least 1080 by 630, whatever the pixels. */
    double pixels_per_unit;
    GByteArray *bytes;
    PangoLayout *layout; /* Belongs to lettering.c. */
    bool lacks_glyphs;
    size_t n_marks; /* Drawn so far. */
} canvas;

/* Release with canvas_free(). */
canvas *canvas_open(chart_format format, int width_px, int height_px);
/* Ends the drawing and writes it; "-" is standard output. */
MUST_USE bool canvas_save(canvas *cv, const char *path, errbuf *err);
void canvas_free(canvas *cv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(canvas, canvas_free)

bool canvas_is_raster(const canvas *cv);
void canvas_set_colour(cairo_t *cr, uint32_t colour, double opacity);
void canvas_line(canvas *cv, const point *points, size_t n, stroke s);
void canvas_fill(canvas *cv, const point *points, size_t n, uint32_t colour, double opacity);
