/* Pieces of HTML that the page's parts share. */
#pragma once

#include "report/print.h"
#include "report/side_tables.h"

/* For users' text, which may hold control characters or bytes that are not UTF-8. */
void emit_text(FILE *out, const char *before, const char *text, const char *after);
/* A data attribute, if the value is finite. */
void emit_data(FILE *out, const char *name, double value);
/* The name, as a link if it has one. */
void emit_name(FILE *out, const char *name, const about_entry *about);

/* The ranking or a split of it. */
void emit_rates(FILE *out, const publication *p, const board *b, const char *title);
void emit_side_table(FILE *out, const side_table *t);
