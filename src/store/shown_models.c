#include "store/shown_models.h"

#include <inttypes.h>
#include <string.h>

/* What one results folder says of one place. */
typedef struct {
    const planned_task *latest, *read;
    shown_model *shown;
} place_history;

/* Format 1 has no places, and knows a model by its name alone. Names are interned. */
static guint hash_place(const void *task) {
    const planned_task *t = task;
    return digest_is_zero(t->place) ? g_direct_hash(t->model) : (guint)t->place.low;
}

static gboolean is_same_place(const void *first, const void *second) {
    const planned_task *a = first, *b = second;
    return a->folder_index == b->folder_index && !digest_compare(a->place, b->place) &&
           (!digest_is_zero(a->place) || a->model == b->model);
}

static void follow_place(GHashTable *histories, const planned_task *t) {
    place_history *history = g_hash_table_lookup(histories, t);
    if (!history)
        g_hash_table_insert(histories, (planned_task *)t, history = g_new0(place_history, 1));
    if (t->made_by.scorer)
        history->read = t;
    else if (history->read && !digest_is_zero(t->files) && digest_compare(t->files, history->read->files))
        history->read = NULL;
    if (!history->latest || t->trouble != TROUBLE_BEING_WRITTEN)
        history->latest = t;
}

static char *identity_key(const char *name, digest d) {
    return g_strdup_printf("%p %" PRIx64 " %" PRIx64, (const void *)name, d.high, d.low);
}

static const planned_task *later(const planned_task *a, const planned_task *b) {
    return !a || (b && b > a) ? b : a;
}

/* A model that one folder never read is the one that another read in that place. */
static void join_shown_model(GHashTable *by_identity, place_history *history) {
    const planned_task *latest = history->latest;
    digest identity = history->read ? history->read->made_by.model_digest : latest->place;
    g_autofree char *key = identity_key(latest->model, identity);
    shown_model *m = g_hash_table_lookup(by_identity, key);
    if (!m) {
        m = g_new0(shown_model, 1);
        g_hash_table_insert(by_identity, g_steal_pointer(&key), m);
    }
    g_hash_table_insert(by_identity, identity_key(latest->model, latest->place), m);
    m->latest = later(m->latest, latest);
    m->read = later(m->read, history->read);
    history->shown = m;
}

static GHashTable *count_names(const char *const *names, size_t n) {
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < n; i++)
        g_hash_table_insert(counts, (char *)names[i],
                            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, names[i])) + 1));
    return counts;
}

static bool is_shared(GHashTable *counts, const char *name) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(counts, name)) > 1;
}

static const char *name_in_run(const shown_model *m) {
    const char *slash = strrchr(m->name, '/');
    g_autofree char *name = g_strconcat(m->training.run, "/", slash ? slash + 1 : m->name, NULL);
    return m->training.run ? g_intern_string(name) : m->name;
}

static const char *name_with_hash(const shown_model *m) {
    char hex[DIGEST_HEX_SIZE];
    digest_to_hex(hex, m->read ? m->read->made_by.model_digest : m->latest->place);
    g_autofree char *name = g_strdup_printf("%s (%.8s)", m->name, hex);
    return g_intern_string(name);
}

/* By their runs if those differ, else by their hashes. */
static void name_apart(GPtrArray *models) {
    g_autofree training_point **points = g_new(training_point *, models->len);
    g_autofree const char **names = g_new(const char *, models->len), **in_runs = g_new(const char *, models->len);
    for (size_t i = 0; i < models->len; i++) {
        shown_model *m = models->pdata[i];
        names[i] = m->name = m->latest->model;
        m->training = (m->read ? m->read : m->latest)->made_by.training;
        points[i] = &m->training;
    }
    training_name_runs_apart(points, models->len);
    g_autoptr(GHashTable) counts = count_names(names, models->len);
    for (size_t i = 0; i < models->len; i++)
        in_runs[i] = is_shared(counts, names[i]) ? name_in_run(models->pdata[i]) : names[i];
    g_autoptr(GHashTable) counts_in_runs = count_names(in_runs, models->len);
    for (size_t i = 0; i < models->len; i++) {
        shown_model *m = models->pdata[i];
        if (is_shared(counts, names[i]))
            m->name = is_shared(counts_in_runs, in_runs[i]) ? name_with_hash(m) : in_runs[i];
    }
}

static void shown_model_free(void *data) {
    g_ptr_array_unref(((shown_model *)data)->tasks);
    g_free(data);
}

GPtrArray *shown_models_find(const GArray *tasks) {
    const planned_task *all = &g_array_index(tasks, planned_task, 0);
    g_autoptr(GHashTable) histories = g_hash_table_new_full(hash_place, is_same_place, NULL, g_free);
    g_autoptr(GHashTable) by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < tasks->len; i++)
        follow_place(histories, &all[i]);
    for (size_t i = 0; i < tasks->len; i++) {
        place_history *history = g_hash_table_lookup(histories, &all[i]);
        if (history->read == &all[i])
            join_shown_model(by_identity, history);
    }
    GPtrArray *models = g_ptr_array_new_with_free_func(shown_model_free);
    for (size_t i = 0; i < tasks->len; i++) {
        place_history *history = g_hash_table_lookup(histories, &all[i]);
        if (!history->shown)
            join_shown_model(by_identity, history);
        if (!history->shown->tasks) {
            history->shown->tasks = g_ptr_array_new();
            g_ptr_array_add(models, history->shown);
        }
        g_ptr_array_add(history->shown->tasks, (planned_task *)&all[i]);
    }
    name_apart(models);
    return models;
}

/* A tokenizer's digest is of how we apply it, so two are compared only within one version of the arithmetic. */
bool shown_model_was_read_by(const shown_model *m, const planned_task *t) {
    if (!m->read || !t->made_by.scorer)
        return false;
    const provenance *now = &m->read->made_by, *then = &t->made_by;
    return !digest_compare(now->model_digest, then->model_digest) &&
           (now->arithmetic != then->arithmetic || !digest_compare(now->tokenizer_digest, then->tokenizer_digest));
}
