/* Any bytes as a table: every column as numbers and dates, then the whole as models with abilities and names. */
#include <assert.h>
#include <math.h>

#include "base/log.h"
#include "density/diagnostics.h"
#include "density/filter.h"
#include "rows/row.h"
#include "table/date.h"
#include "table/number.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_columns(const table *t) {
    errbuf err;
    for (int column = 0; column < MIN(table_n_columns(t), 20); column++) {
        g_autofree double *numbers = number_column(t, column, column % 3, &err);
        g_autofree double *days = date_column(t, column, &err);
        for (size_t i = 0; i < table_n_rows(t); i++) {
            assert(g_utf8_validate(table_text(t, i, column), -1, NULL));
            assert(!numbers || !isinf(numbers[i]));
            assert(!days || isnan(days[i]) || g_date_valid_julian((guint32)days[i]));
        }
    }
}

/* Each model's name as that of a measured file, to be found again. */
static void join_to_itself(const catalog *c, const GArray *all_rows) {
    errbuf err;
    g_autoptr(GPtrArray) rows = rows_new();
    for (size_t i = 0; i < MIN(c->n_rows, 20); i++) {
        row *r = rows_add(rows);
        g_autofree char *name = g_strconcat(catalog_text(c, i, COLUMN_NAME), ".gguf", NULL);
        r->model = row_intern(name);
        r->dataset = row_intern("text");
        r->compression_rate = 10 + (double)i;
        r->size_gb = c->sizes_gb.values[i];
    }
    g_autoptr(measured) m = measured_from_rows(rows, false, &err);
    if (m && measured_join(m, c, NULL, &err))
        measured_calibrate(m->files, c, all_rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    errbuf err;
    log_shift_verbosity(-1);
    table *t = table_parse("input", data, size, &err);
    if (!t)
        return 0;
    read_columns(t);
    g_autoptr(catalog) c = catalog_from_table(t, &(catalog_options){0}, &err);
    if (!c)
        return 0;
    g_autoptr(GArray) rows = filter_all_rows(c->n_rows);
    g_autoptr(GArray) diagnoses = diagnostics_fit(c, rows, c->headers[COLUMN_TYPE], false, &err);
    assert(!diagnoses || diagnoses->len > 0 || c->n_rows == 0);
    join_to_itself(c, rows);
    return 0;
}
