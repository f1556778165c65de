/* Leaderboards for people to read. */
#pragma once

#include "report/about.h"
#include "report/movement.h"

typedef struct {
    const GPtrArray *rows, *boards;
    const char *title, *subtitle, *against; /* Each may be NULL. */
    const about_table *about;
    const movements *moves;
} publication;

/* format is SHEET_TABLE, SHEET_MARKDOWN or SHEET_LATEX. */
void print_text(FILE *out, sheet_format format, const publication *p);
/* One page that needs no other file. It carries the rows as CSV, for its reader to download. */
void print_html(FILE *out, const publication *p);
