/* Measured files as rows. */
#include <math.h>

#include "density/comparable.h"

static void start_row(sheet *rows, const measured_file *f, int n_decimals) {
    sheet_add_text(rows, f->name);
    sheet_add_number(rows, f->size_gb, 3);
    comparable_add_estimate(rows, f->value, n_decimals);
}

void measured_print(const GPtrArray *files, const catalog *c, const fit *calibration, bool has_context,
                    sheet_target *to) {
    const char *const headers[] = {"model",
                                   "size_gb",
                                   "compression_rate",
                                   "ci_low",
                                   "ci_high",
                                   "measured_density",
                                   "frontier",
                                   "table_model",
                                   "mmlu_equivalent",
                                   "predicted",
                                   "predicted_low",
                                   "predicted_high",
                                   "extrapolated",
                                   "caveat",
                                   "mmlu_measured",
                                   has_context ? "memory_gb" : NULL,
                                   NULL};
    g_autoptr(sheet) rows = sheet_open_on(to, headers);
    for (size_t i = 0; i < files->len; i++) {
        const measured_file *f = files->pdata[i];
        start_row(rows, f, 3);
        sheet_add_number(rows, f->density, 3);
        sheet_add_flag(rows, f->is_frontier);
        sheet_add_text(rows, f->row == NO_ROW ? NULL : catalog_text(c, f->row, COLUMN_NAME));
        sheet_add_number(rows, f->equivalent, 2);
        comparable_add_estimate(rows, f->predicted, 2);
        sheet_add_flag(rows, !calibration->fault && f->is_ranked && isnan(f->equivalent) &&
                                 !fit_covers(calibration, f->value.value));
        sheet_add_text(rows, f->caveat);
        sheet_add_flag(rows, !isnan(f->mmlu.value));
        if (has_context)
            sheet_add_number(rows, f->memory_gb, 3);
    }
}

void measured_print_divergences(const GPtrArray *files, const char *reference, bool has_context, sheet_target *to) {
    const char *const headers[] = {"model",
                                   "size_gb",
                                   "kl_divergence",
                                   "kl_divergence_low",
                                   "kl_divergence_high",
                                   "frontier",
                                   "tied_with_better",
                                   "reference",
                                   has_context ? "memory_gb" : NULL,
                                   NULL};
    g_autoptr(sheet) rows = sheet_open_on(to, headers);
    for (size_t i = 0; i < files->len; i++) {
        const measured_file *f = files->pdata[i];
        start_row(rows, f, 5);
        sheet_add_flag(rows, f->is_frontier);
        sheet_add_flag(rows, f->is_tied);
        sheet_add_text(rows, reference);
        if (has_context)
            sheet_add_number(rows, f->memory_gb, 3);
    }
}
