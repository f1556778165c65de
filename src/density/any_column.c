/* The columns that a catalog gives no meaning to, for --by, --x and --y. */
#include <math.h>
#include <string.h>

#include "density/part.h"
#include "table/number.h"

const char **catalog_table_texts(const table *t, const char *header, errbuf *err) {
    int column;
    if (!table_require(t, header, &column, err))
        return NULL;
    const char **texts = g_new(const char *, table_n_rows(t) + 1);
    for (size_t row = 0; row < table_n_rows(t); row++)
        texts[row] = table_text(t, row, column);
    return texts;
}

double *catalog_table_numbers(const table *t, const char *header, errbuf *err) {
    int column;
    if (!table_require(t, header, &column, err))
        return NULL;
    number_kind kind = number_header_kind(table_header(t, column));
    g_autofree char *key = table_key(table_header(t, column));
    bool is_amount = kind == NUMBER_BILLIONS || g_str_has_prefix(key, "size") || strstr(key, "modelsize") ||
                     strstr(key, "filesize"); /* An effect size may really be 0. */
    return (is_amount ? number_amounts : number_column)(t, column, kind, err);
}

const char **catalog_texts(const catalog *c, const char *header, errbuf *err) {
    if (!parts_require(c, header, err))
        return NULL;
    const char **texts = g_new(const char *, c->n_rows + 1);
    for (size_t row = 0; row < c->n_rows; row++)
        texts[row] = "";
    for (size_t i = 0; i < c->parts->len; i++) {
        const catalog_part *part = c->parts->pdata[i];
        int column = table_find(part->table, header);
        for (size_t row = 0; row < table_n_rows(part->table); row++)
            if (part->rows[row] != NO_ROW && *table_text(part->table, row, column))
                texts[part->rows[row]] = table_text(part->table, row, column);
    }
    return texts;
}

double *catalog_numbers(const catalog *c, const char *header, errbuf *err) {
    if (!parts_require(c, header, err))
        return NULL;
    g_autofree double *numbers = g_new(double, c->n_rows + 1);
    for (size_t row = 0; row < c->n_rows; row++)
        numbers[row] = NAN;
    for (size_t i = 0; i < c->parts->len; i++) {
        const catalog_part *part = c->parts->pdata[i];
        int column = table_find(part->table, header);
        if (column == TABLE_NO_COLUMN)
            continue;
        g_autofree double *own = catalog_table_numbers(part->table, header, err);
        if (!own)
            return NULL;
        for (size_t row = 0; row < table_n_rows(part->table); row++)
            if (part->rows[row] != NO_ROW && *table_text(part->table, row, column))
                numbers[part->rows[row]] = own[row];
    }
    return g_steal_pointer(&numbers);
}
