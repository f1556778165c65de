/* Fits as rows: to_mmlu.csv, correlation-diagnostics.csv, and the fit of any two columns. */
#pragma once

#include "density/conversion.h"
#include "table/sheet.h"

/* One benchmark's conversion within one group of rows. */
typedef struct {
    const char *group; /* NULL for the whole table. */
    int benchmark;
    conversion conversion;
    size_t n_extrapolated, n_out_of_range; /* Of the group's scores. */
} diagnosis;

/* Fits every benchmark to the rows (size_t), apart for each value in the column called by, unless that is NULL. A
 * benchmark's version column splits that benchmark alone. Returns an array of diagnosis, for g_array_unref(), or NULL.
 */
GArray *diagnostics_fit(const catalog *c, const GArray *rows, const char *by, bool is_weighted, errbuf *err);
void diagnostics_print_lines(const catalog *c, const GArray *diagnoses, sheet_target *to);
/* Only csv and jsonl get every column unasked. */
void diagnostics_print(const catalog *c, const GArray *diagnoses, sheet_target *to);

typedef struct {
    const char *group; /* NULL for the whole table. */
    fit fit;
} group_fit;

/* Fits y[row] to x[row], apart for each by[row] unless by is NULL. Returns an array of group_fit, for g_array_unref().
 */
GArray *diagnostics_fit_columns(const double *x, const double *y, const char *const *by, const GArray *rows);
void diagnostics_print_fits(const char *x_name, const char *y_name, const group_fit *fits, size_t n_fits,
                            sheet_target *to);
