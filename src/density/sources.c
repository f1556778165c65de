/* How well each value of a catalog is sourced. */
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "density/catalog.h"
#include "table/date.h"
#include "table/number.h"

static const unsigned char built_in[] = {
#include "data/sources.csv.inc"
};

typedef struct {
    catalog *c;
    table *t;
    int name_column, field_column, quality_column, value_column;
    GHashTable *fields; /* By the text of the Field column; NULL for one that the catalog lacks. */
    size_t n_applied, n_stale, first_stale;
} source_reader;

static field *find_field(catalog *c, const char *header) {
    for (catalog_column i = COLUMN_DATE; i <= COLUMN_PARAMETERS; i++)
        if (!g_ascii_strcasecmp(header, catalog_headers[i]) ||
            (c->headers[i] && !g_ascii_strcasecmp(header, c->headers[i])))
            return catalog_field(c, i);
    int b = catalog_find_benchmark(c, header, &(errbuf){0});
    return b == NO_BENCHMARK ? NULL : &c->benchmarks[b].scores;
}

static bool value_agrees(const catalog *c, const field *f, size_t row, const char *text) {
    double value, last_day;
    errbuf ignored;
    number_kind kind = f == &c->sizes_gb ? NUMBER_GIGABYTES : f == &c->parameters_b ? NUMBER_BILLIONS : NUMBER_PLAIN;
    bool is_read =
        f == &c->days ? date_parse(text, &value, &last_day, &ignored) : number_parse(text, kind, &value, &ignored);
    return !is_read || fabs(value - f->values[row]) <= 1e-9 * value;
}

static bool read_quality(const char *text, source_quality *quality, errbuf *err) {
    static const char *const names[] = {"primary", "secondary", "estimated", NULL};
    *quality = SOURCE_UNKNOWN;
    for (int i = 0; names[i]; i++)
        if (!g_ascii_strcasecmp(text, names[i]))
            *quality = SOURCE_PRIMARY + i;
    if (*quality != SOURCE_UNKNOWN || number_is_blank(text))
        return true;
    g_autofree char *suggestion = text_suggest(text, names);
    return error_set(err, "unknown quality \"%s\"; %s", text, suggestion);
}

static bool apply_source(source_reader *r, size_t source, errbuf *err) {
    source_quality quality;
    if (!read_quality(table_text(r->t, source, r->quality_column), &quality, err))
        return table_blame(r->t, source, r->quality_column, err);
    const char *header = table_text(r->t, source, r->field_column);
    if (!g_hash_table_contains(r->fields, header))
        g_hash_table_insert(r->fields, (char *)header, find_field(r->c, header));
    field *f = g_hash_table_lookup(r->fields, header);
    size_t first = f ? catalog_find(r->c, table_text(r->t, source, r->name_column)) : NO_ROW;
    bool is_stale = first != NO_ROW;
    for (size_t row = first; row != NO_ROW; row = r->c->entries[row].next_namesake)
        if (value_agrees(r->c, f, row, table_text(r->t, source, r->value_column))) {
            f->qualities[row] = f->qualities[row] == SOURCE_IDEAL ? SOURCE_IDEAL : quality;
            r->n_applied++;
            is_stale = false;
        }
    if (is_stale && r->n_stale++ == 0)
        r->first_stale = source;
    return true;
}

bool catalog_apply_sources(catalog *c, const char *path, errbuf *err) {
    g_autoptr(table) t = path ? table_read(path, err) : table_parse("sources.csv", built_in, sizeof built_in - 1, err);
    g_autoptr(GHashTable) fields = g_hash_table_new(g_str_hash, g_str_equal);
    source_reader r = {.c = c, .t = t, .fields = fields};
    if (!t || !table_require(t, catalog_headers[COLUMN_NAME], &r.name_column, err) ||
        !table_require(t, "Field", &r.field_column, err) || !table_require(t, "Source Quality", &r.quality_column, err))
        return false;
    r.value_column = table_find(t, "Value");
    for (size_t source = 0; source < table_n_rows(t); source++)
        if (!apply_source(&r, source, err))
            return false;
    if (path && r.n_applied == 0)
        return error_set(err, "%s: no source is for a value in %s", table_name(t), c->name);
    if (path && r.n_stale > 0)
        log_message(LOG_WARNING, "%s:%zu: the table holds another value, so this source is ignored (%zu such in all)",
                    table_name(t), table_line(t, r.first_stale), r.n_stale);
    return true;
}
