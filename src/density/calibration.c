/* The bridge between the two halves: MMLU-equivalent as a line in the measured compression rate. */
#include <math.h>

#include "base/text.h"
#include "density/ability.h"
#include "density/measured.h"
#include "density/names.h"

static const double LEAST_SOUND_BITS = 4;

/* Under four bits a weight, a file loses much of its model's score, unless the model was trained for so few. */
static bool is_heavily_quantized(const measured_file *file, const catalog *c) {
    g_autofree char *quantization = names_quantization(file->name);
    double parameters_b = isnan(file->parameters_b) ? c->parameters_b.values[file->row] : file->parameters_b;
    return (text_matches("Q[123]|^[123]bit", quantization) || 8 * file->size_gb / parameters_b < LEAST_SOUND_BITS) &&
           !text_matches("ternary|^T?Q1_0|^TQ2_0|1\\.58", catalog_text(c, file->row, COLUMN_QUANTIZATION));
}

/* Files come with the best first, so the first of each model that can stand for it does. */
static void find_equivalents(const GPtrArray *files, const catalog *c, const GArray *rows) {
    ability_curves abilities = ability_fit(c, rows);
    g_autofree bool *is_taken = g_new0(bool, c->n_rows);
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    g_autoptr(GPtrArray) heavy = g_ptr_array_new();
    for (size_t i = 0; i < files->len; i++) {
        measured_file *f = files->pdata[i];
        if (!isnan(f->mmlu.value)) {
            f->equivalent = f->mmlu.value;
            if (f->row != NO_ROW)
                is_taken[f->row] = true;
        } else if (f->row == NO_ROW) {
            g_ptr_array_add(unmatched, (char *)f->name);
        } else if (!is_taken[f->row] && f->is_ranked && is_heavily_quantized(f, c)) {
            g_ptr_array_add(heavy, (char *)f->name);
        } else if (!is_taken[f->row] && f->is_ranked) {
            f->equivalent = ability_of(&abilities, c, NULL, f->row).equivalent.value;
            is_taken[f->row] = true;
        }
    }
    g_autofree char *what = g_strdup_printf("unless --match names one, no row of %s matches", c->name);
    names_report(unmatched, what);
    names_report(heavy, "too heavily quantized to take the published score");
}

static void predict(const GPtrArray *files, const fit *calibration) {
    g_autoptr(GPtrArray) impossible = g_ptr_array_new();
    for (size_t i = 0; i < files->len; i++) {
        measured_file *f = files->pdata[i];
        bool is_wanted = f->is_ranked && isnan(f->equivalent) && !calibration->fault;
        f->predicted = conversion_apply(&(conversion){.to_mmlu = calibration->line}, is_wanted ? f->value.value : NAN);
        if (is_wanted && isnan(f->predicted.value))
            g_ptr_array_add(impossible, (char *)f->name);
    }
    names_report(impossible, "no prediction, as the line leaves the range of 0 to 100, for");
}

fit measured_calibrate(const GPtrArray *files, const catalog *c, const GArray *rows) {
    find_equivalents(files, c, rows);
    fit_points points = {0};
    for (size_t i = 0; i < files->len; i++) {
        const measured_file *f = files->pdata[i];
        fit_points_add(&points, f->is_ranked ? f->value.value : NAN, f->equivalent, 1);
    }
    fit calibration = fit_points_fit(&points);
    predict(files, &calibration);
    return calibration;
}
