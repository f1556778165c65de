/* The words around a figure: title and finding above, legend and notes below. */
#pragma once

#include "chart/marks.h"

typedef struct {
    canvas *cv;
    const char *title;
    GString *finding, *notes;
    GArray *keys;
} page;

page page_start(canvas *cv, const char *title);
/* Each adds a sentence. */
void page_finding(page *pg, const char *format, ...) G_GNUC_PRINTF(2, 3);
void page_note(page *pg, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Each adds an entry to the legend; text is copied. A wide stroke stands for a band. */
void page_key_mark(page *pg, mark_style style, const char *text);
void page_key_line(page *pg, stroke s, const char *text);
/* Draws it all, and returns the space left for the panels. */
box page_draw(page *pg);
void page_clear(page *pg);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(page, page_clear)
