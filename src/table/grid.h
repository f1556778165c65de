/* Delimited text cut into rows of cells, before anything is known of a header. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct {
    uint32_t line, first_cell;
    uint16_t n_cells, n_filled;
} grid_row;

typedef struct {
    char *text;      /* Every cell, each ended by a NUL. */
    uint32_t *cells; /* Offsets into text. */
    grid_row *rows;  /* Only those that have something in them. */
    size_t n_cells, n_rows;
    char delimiter;
} grid;

/* Takes over text, finds its delimiter and cuts it up. A message starts with name. Clear g even after a failure. */
MUST_USE bool grid_split(grid *g, char *text, const char *name, errbuf *err);
void grid_clear(grid *g);

static inline const char *grid_cell(const grid *g, const grid_row *row, size_t column) {
    return column < row->n_cells ? g->text + g->cells[row->first_cell + column] : "";
}
