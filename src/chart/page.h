/* The words around a figure: title and finding above, legend and notes below. In print the finding and the notes belong
 * in the author's caption, and go to stderr. */
#pragma once

#include "chart/marks.h"

typedef struct {
    canvas *cv;
    const char *title;
    GString *finding, *notes;
    GArray *keys;
    box space; /* What page_draw() leaves for the panels. */
    int n_columns, n_rows;
} page;

page page_start(canvas *cv, const char *title);
/* Each adds a sentence. */
void page_finding(page *pg, const char *format, ...) G_GNUC_PRINTF(2, 3);
void page_note(page *pg, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Each adds an entry to the legend; text is copied. A wide stroke stands for a band. */
void page_key_mark(page *pg, mark_style style, const char *text);
void page_key_line(page *pg, stroke s, const char *text);
void page_key_series(page *pg, mark_style style, stroke s, const char *text);
/* Whether the page is about one column of a paper wide. */
bool page_is_narrow(const page *pg);
/* Starts the canvas and draws it all. The panels then go in the cells, row by row. */
void page_draw(page *pg, int n_panels);
box page_cell(const page *pg, int index);
void page_clear(page *pg);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(page, page_clear)
