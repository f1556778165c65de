#include "store/model_names.h"

#include <string.h>

/* Returns an interned name that says more than the model's own. */
typedef const char *renamer(const shown_model *m);

static const char *name_in_run(const shown_model *m) {
    if (!m->training.run)
        return m->name;
    const char *slash = strrchr(m->name, '/');
    g_autofree char *name = g_strconcat(m->training.run, "/", slash ? slash + 1 : m->name, NULL);
    return g_intern_string(name);
}

static const char *name_with_hash(const shown_model *m, digest d) {
    char hex[DIGEST_HEX_SIZE];
    g_autofree char *name = g_strdup_printf("%s (%.8s)", m->name, digest_to_hex(hex, d));
    return g_intern_string(name);
}

static const char *name_with_weights(const shown_model *m) {
    return name_with_hash(m, m->read ? m->read->made_by.model_digest : m->latest->place);
}

static const char *name_with_content(const shown_model *m) {
    return name_with_hash(m, m->read ? provenance_content(&m->read->made_by) : m->latest->place);
}

/* The set of those that come more than once. */
static GHashTable *find_repeated(const char *const *names, size_t n) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTable *repeated = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < n; i++)
        if (!g_hash_table_add(seen, (char *)names[i]))
            g_hash_table_add(repeated, (char *)names[i]);
    return repeated;
}

/* A model whose name is shared takes the longer one, unless that is shared too. */
static void rename_namesakes(GPtrArray *models, renamer *longer_name) {
    g_autofree const char **names = g_new(const char *, models->len);
    for (size_t i = 0; i < models->len; i++)
        names[i] = ((const shown_model *)models->pdata[i])->name;
    g_autoptr(GHashTable) shared = find_repeated(names, models->len);
    for (size_t i = 0; i < models->len; i++)
        if (g_hash_table_contains(shared, names[i]))
            names[i] = longer_name(models->pdata[i]);
    g_autoptr(GHashTable) still_shared = find_repeated(names, models->len);
    for (size_t i = 0; i < models->len; i++)
        if (!g_hash_table_contains(still_shared, names[i]))
            ((shown_model *)models->pdata[i])->name = names[i];
}

void model_names_choose(GPtrArray *models) {
    g_autofree training_point **points = g_new(training_point *, models->len);
    for (size_t i = 0; i < models->len; i++) {
        shown_model *m = models->pdata[i];
        m->name = m->latest->model;
        m->training = (m->read ? m->read : m->latest)->made_by.training;
        points[i] = &m->training;
    }
    training_name_runs_apart(points, models->len);
    rename_namesakes(models, name_in_run);
    rename_namesakes(models, name_with_weights);
    rename_namesakes(models, name_with_content);
}
