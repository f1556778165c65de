/* The marks of a scatter plot. Each series has a shape beside its colour, so that greyscale works. */
#pragma once

#include "chart/canvas.h"

typedef enum { CIRCLE, SQUARE, TRIANGLE, WEDGE, DIAMOND, PENTAGON, STAR, HEXAGON, CROSS, PLUS } mark_shape;
enum { N_SERIES = 8 };

/* Okabe and Ito's palette, with brown for its yellow, which vanishes on white. */
enum {
    BLUE = 0x0072B2,
    VERMILION = 0xD55E00,
    GREEN = 0x009E73,
    ORANGE = 0xE69F00,
    PURPLE = 0xC2659B,
    SKY = 0x56B4E9,
    BROWN = 0x8C6D31
};

typedef struct {
    uint32_t colour;
    float radius, opacity;
    uint8_t shape; /* A mark_shape. */
    bool is_hollow;
} mark_style;

typedef struct {
    point at;
    mark_style style;
} mark;

/* A full-size mark of a series below N_SERIES. */
mark_style marks_series(int index);
/* The same as one among n: smaller and fainter as they grow many. */
mark_style marks_in_crowd(mark_style style, size_t n);
void marks_draw(canvas *cv, const mark *marks, size_t n);
