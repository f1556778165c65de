/* Text on a canvas. It is never read as markup, and control characters are spelled out. */
#pragma once

#include "chart/canvas.h"

typedef struct {
    double size; /* In page units. */
    uint32_t colour;
    bool is_bold;
    double max_width; /* Longer text wraps, and then ends in an ellipsis; 0 is no limit. */
    int max_lines;    /* 0 is 1. */
} lettering;

/* Where a point lies on its text, as shares of the text's width and height. */
#define ALIGN_LEFT ((point){0, 0.5})
#define ALIGN_RIGHT ((point){1, 0.5})
#define ALIGN_TOP_LEFT ((point){0, 0})
#define ALIGN_TOP ((point){0.5, 0})

/* Returns the width and the height. */
point lettering_measure(canvas *cv, const char *text, lettering style);
box lettering_draw(canvas *cv, const char *text, lettering style, point at, point alignment);
/* Clears a thin margin around the letters that lettering_draw() would put at top_left. */
void lettering_halo(canvas *cv, const char *text, lettering style, point top_left);
