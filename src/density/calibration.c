#include "density/calibration.h"

#include <math.h>
#include <string.h>

#include "density/density.h"
#include "density/names.h"

static size_t find_row(GHashTable *rows_by_key, const char *name) {
    g_autofree char *key = names_key(name), *stem = names_stem(name, NULL);
    size_t row = GPOINTER_TO_SIZE(g_hash_table_lookup(rows_by_key, key)) - 1;
    /* Some publishers of GGUF files put the owner first, as in Qwen_Qwen3-4B. */
    const char *underscore = strchr(stem, '_');
    if (row != NO_ROW || !underscore)
        return row;
    return GPOINTER_TO_SIZE(g_hash_table_lookup(rows_by_key, key + (underscore - stem) + 1)) - 1;
}

static void join(measured *m, const catalog *c) {
    g_autoptr(GHashTable) rows_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t row = c->n_rows; row-- > 0;)
        g_hash_table_insert(rows_by_key, names_key(catalog_text(c, row, COLUMN_NAME)), GSIZE_TO_POINTER(row + 1));
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    for (size_t i = 0; i < m->files->len; i++) {
        measured_file *f = m->files->pdata[i];
        f->row = catalog_find(c, f->name);
        if (f->row == NO_ROW && (f->row = find_row(rows_by_key, f->name)) == NO_ROW)
            g_ptr_array_add(unmatched, f->name);
    }
    g_autofree char *what = g_strdup_printf("no row of %s matches", table_name(c->table));
    names_report(unmatched, what);
}

static void predict(measured *m, const fit *calibration) {
    g_autoptr(GPtrArray) impossible = g_ptr_array_new();
    for (size_t i = 0; i < m->files->len; i++) {
        measured_file *f = m->files->pdata[i];
        bool is_wanted = isnan(f->published) && !calibration->fault;
        f->predicted = conversion_apply(&(conversion){.to_mmlu = calibration->line}, is_wanted ? f->rate.value : NAN);
        if (is_wanted && isnan(f->predicted.value))
            g_ptr_array_add(impossible, f->name);
    }
    names_report(impossible, "no prediction, as the line leaves the range of 0 to 100, for");
}

fit calibration_fit(measured *m, const catalog *c, const conversion *conversions) {
    join(m, c);
    g_autofree const measured_file **best_by_row = g_new0(const measured_file *, c->n_rows);
    for (size_t i = 0; i < m->files->len; i++) {
        const measured_file *f = m->files->pdata[i];
        if (f->row != NO_ROW && (!best_by_row[f->row] || f->rate.value < best_by_row[f->row]->rate.value))
            best_by_row[f->row] = f;
    }
    fit_points points = {0};
    for (size_t i = 0; i < m->files->len; i++) {
        measured_file *f = m->files->pdata[i];
        int basis;
        bool is_best = f->row != NO_ROW && best_by_row[f->row] == f;
        f->published = is_best ? density_equivalent(c, conversions, NULL, f->row, &basis).value : NAN;
        fit_points_add(&points, f->rate.value, f->published, 1);
    }
    fit calibration = fit_points_fit(&points);
    predict(m, &calibration);
    return calibration;
}
