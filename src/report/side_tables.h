/* The tables of figures that follow a board: other measures of questions, and changes from a base or reference. */
#pragma once

#include "rows/board.h"

typedef struct {
    char *text;
    double value; /* To sort by. */
    double margin;
} side_cell;

typedef struct {
    const row *facts;
    guint rank; /* 0 in a table without ranks. */
    board_verdict verdict;
} side_line;

typedef struct {
    char *title;
    bool is_ranked;
    bool is_divergence; /* Then its first two figures are the size and the mean divergence. */
    GPtrArray *headers; /* Of the figures; not owned. */
    GArray *lines;      /* side_line */
    GArray *cells;      /* side_cell, line after line. */
    GPtrArray *notes;
} side_table;

/* against, a model's name, may be NULL. Returns a list of side_table *. Release with g_ptr_array_unref(). */
GPtrArray *side_tables_of(const board *b, const char *against);
const side_cell *side_table_cell(const side_table *t, guint line, guint figure);
