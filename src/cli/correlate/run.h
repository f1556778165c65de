/* correlate's two jobs. */
#pragma once

#include "density/filter.h"
#include "table/sheet.h"

typedef struct {
    const char *output_dir, *sources_path, *x, *y, *by; /* Each may be NULL. */
    catalog_options catalog;
    measured_options results;
    filter filter;
    sheet_format format;
    char **fields;
} correlate_options;

/* Fits the conversions to MMLU, writes their files, and prints them or what they predict for measured files. */
MUST_USE bool run_conversions(const correlate_options *o, errbuf *err);
/* Fits the column o->y to o->x and prints the fit. */
MUST_USE bool run_columns(const correlate_options *o, errbuf *err);
