#include "density/columns.h"

#include <string.h>

#include "base/text.h"
#include "density/part.h"
#include "table/number.h"

const char *const catalog_headers[N_COLUMNS] = {"Model Name",
                                                "Family",
                                                "Type",
                                                "Quantization",
                                                "Model Release Date",
                                                "Quantized Model Size",
                                                "Total Parameters (billions)",
                                                "Cache per Token (KiB)",
                                                "Fixed Cache (MiB)"};
static const char *const column_keys[N_COLUMNS + 1] = {"name", "family", "type",  "quantization", "date",
                                                       "size", "params", "cache", "fixed-cache"};

/* What the Open LLM Leaderboard, Epoch AI and ObsScaling call the same columns, as table_key() spells it. */
static const char *const published_keys[N_COLUMNS][5] = {
    [COLUMN_NAME] = {"fullname", "model", "name", "modelversion"},
    [COLUMN_FAMILY] = {"modelfamily"},
    [COLUMN_TYPE] = {"modeltype"},
    [COLUMN_QUANTIZATION] = {"precision", "modelprecision"},
    [COLUMN_DATE] = {"releasedate", "versionreleasedate", "uploadtohubdate", "metadatauploaddate"},
    [COLUMN_PARAMETERS] = {"paramsb", "modelsizeb", "metadataparamsbillions"},
};
static const char *const run_keys[] = {"id", "evalname", "modelsha", NULL};

/* The column with the first of these keys that the table has. */
static int find_by_keys(const table *t, const char *const *keys) {
    for (; *keys; keys++)
        for (int i = 0; i < table_n_columns(t); i++) {
            g_autofree char *key = table_key(table_header(t, i));
            if (!strcmp(key, *keys))
                return i;
        }
    return TABLE_NO_COLUMN;
}

int columns_find_scores(const table *t, const char *header) {
    int column = table_find(t, header);
    if (column != TABLE_NO_COLUMN && !g_ascii_strcasecmp(table_header(t, column), header))
        return column;
    g_autofree char *key = table_key(header), *percent = g_strconcat(key, "percent", NULL),
                    *fraction = g_strconcat(key, "fraction", NULL);
    return find_by_keys(t, (const char *[]){key, percent, fraction, NULL});
}

/* Where the leaderboard's own accuracy stands beside a score with chance taken off, the plain name is the latter. */
static int find_benchmark_column(const table *t, const char *name) {
    static const char *const accuracies[][2] = {
        {"", " Raw"}, {"evaluations ", " value"}, {"leaderboard ", ""}, {"", ""}, {"", " (normalized)"}};
    int column = TABLE_NO_COLUMN;
    for (size_t i = 0; column == TABLE_NO_COLUMN && i < G_N_ELEMENTS(accuracies); i++) {
        g_autofree char *header = g_strconcat(accuracies[i][0], name, accuracies[i][1], NULL);
        column = columns_find_scores(t, header);
    }
    return column;
}

/* Points *column at the place in layout for an option's KEY, and returns its HEADER, or NULL. */
static const char *read_mapping(const catalog *c, const char *option, table_layout *layout, int **column, errbuf *err) {
    const char *equals = strchr(option, '=');
    if (!equals) {
        error_usage(err, "--column: \"%s\" is not KEY=HEADER, as in size=\"File size\"", option);
        return NULL;
    }
    g_autofree char *key = g_strndup(option, equals - option);
    for (int i = 0; i < N_COLUMNS; i++)
        if (!g_ascii_strcasecmp(key, column_keys[i])) {
            *column = &layout->columns[i];
            return equals + 1;
        }
    int b = catalog_find_benchmark(c, key, err);
    if (b == NO_BENCHMARK) {
        g_autofree char *suggestion = text_suggest(key, column_keys);
        error_usage(err, "--column: \"%s\" is neither a benchmark nor a key; %s", key, suggestion);
        return NULL;
    }
    *column = &layout->scores[b].column;
    return equals + 1;
}

bool columns_check(const catalog *c, char *const *mappings, errbuf *err) {
    for (; mappings && *mappings; mappings++) {
        table_layout layout;
        int *column;
        const char *header = read_mapping(c, *mappings, &layout, &column, err);
        if (!header || !parts_require(c, header, err))
            return false;
    }
    return true;
}

bool columns_refuse(const table *t, catalog_column column, errbuf *err) {
    int found;
    if (table_require(t, catalog_headers[column], &found, err))
        return false;
    return error_set(err, "%s (name one with --column %s=HEADER)", err->message, column_keys[column]);
}

bool columns_find(const catalog *c, const table *t, char *const *mappings, table_layout *layout, errbuf *err) {
    *layout = (table_layout){.is_log = find_by_keys(t, run_keys) != TABLE_NO_COLUMN};
    for (int i = 0; i < N_COLUMNS; i++)
        if ((layout->columns[i] = table_find(t, catalog_headers[i])) == TABLE_NO_COLUMN)
            layout->columns[i] = find_by_keys(t, published_keys[i]);
    for (int b = 0; b < c->n_benchmarks; b++)
        layout->scores[b].column = find_benchmark_column(t, c->benchmarks[b].name);
    for (; mappings && *mappings; mappings++) {
        int *place;
        const char *header = read_mapping(c, *mappings, layout, &place, err);
        if (!header)
            return false;
        int column = table_find(t, header);
        if (column == TABLE_NO_COLUMN)
            continue;
        *place = column;
        for (int b = 0; b < c->n_benchmarks; b++)
            layout->scores[b].is_named |= place == &layout->scores[b].column;
    }
    int size = layout->columns[COLUMN_SIZE];
    if (size != TABLE_NO_COLUMN && number_header_kind(table_header(t, size)) == NUMBER_BILLIONS)
        return error_set(
            err,
            "%s: column \"%s\" seems to count parameters; if it is a file's size, end its header in GB, MB or bytes",
            table_name(t), table_header(t, size));
    return layout->columns[COLUMN_NAME] != TABLE_NO_COLUMN || columns_refuse(t, COLUMN_NAME, err);
}
