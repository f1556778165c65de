#include "store/shown_models.h"

#include <inttypes.h>

#include "store/model_names.h"

static const digest ANY_PLACE; /* Zero, as in format 1. */

/* What one results folder says of one place. */
typedef struct place_history {
    const planned_task *latest, *read; /* As in shown_model. */
    struct place_history *heir;        /* Of a name in format 1: the place where its model was found later. */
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

static bool is_baseline(const provenance *made_by) {
    return g_str_equal(made_by->scorer, BASELINE_SCORER);
}

/* So that what later comes to lie in the task's place also replaces the model's results of format 1. */
static void inherit_format_1(GHashTable *histories, const planned_task *t, place_history *heir) {
    place_history *old =
        g_hash_table_lookup(histories, &(planned_task){.model = t->model, .folder_index = t->folder_index});
    if (!old || !old->read)
        return;
    /* A baseline's digest changes with its library. */
    const provenance *then = &old->read->made_by, *now = &t->made_by;
    if (!digest_compare(then->model_digest, now->model_digest) || (is_baseline(then) && is_baseline(now)))
        old->heir = heir;
}

static void follow_place(GHashTable *histories, const planned_task *t) {
    place_history *history = g_hash_table_lookup(histories, t);
    if (!history)
        g_hash_table_insert(histories, (planned_task *)t, history = g_new0(place_history, 1));
    if (t->made_by.scorer) {
        history->read = t;
        inherit_format_1(histories, t, history);
    } else if (history->read && !digest_is_zero(t->files) && digest_compare(t->files, history->read->files)) {
        history->read = NULL;
    }
    if (!history->latest || t->trouble != TROUBLE_BEING_WRITTEN)
        history->latest = t;
}

static place_history *history_of(GHashTable *histories, const planned_task *t) {
    place_history *history = g_hash_table_lookup(histories, t);
    return history->heir ? history->heir : history;
}

static char *identity_key(const char *name, digest d) {
    return g_strdup_printf("%p %" PRIx64 " %" PRIx64, (const void *)name, d.high, d.low);
}

/* Tasks lie in one array, in the order of their time. Either may be NULL. */
static const planned_task *later(const planned_task *a, const planned_task *b) {
    return !a || (b && b > a) ? b : a;
}

/* A model that was never read is the one that another folder read in that place; in format 1, under that name. A name
 * of the user's that led to a failure stands for whatever they pointed it at afterwards. */
static shown_model *find_unread(GHashTable *by_identity, const planned_task *t) {
    g_autofree char *in_place = identity_key(t->model, t->place), *anywhere = identity_key(t->model, ANY_PLACE);
    shown_model *m = g_hash_table_lookup(by_identity, in_place), *namesake = g_hash_table_lookup(by_identity, anywhere);
    bool was_pointed_elsewhere = t->is_named && t->trouble && namesake && later(t, namesake->latest) != t;
    return !m && was_pointed_elsewhere ? namesake : m;
}

static void join_shown_model(GHashTable *by_identity, place_history *history) {
    const planned_task *latest = history->latest;
    char *content = history->read ? identity_key(latest->model, provenance_content(&history->read->made_by)) : NULL;
    shown_model *m = content ? g_hash_table_lookup(by_identity, content) : find_unread(by_identity, latest);
    if (!m)
        m = g_new0(shown_model, 1);
    if (content)
        g_hash_table_insert(by_identity, content, m);
    g_hash_table_insert(by_identity, identity_key(latest->model, latest->place), m);
    g_hash_table_insert(by_identity, identity_key(latest->model, ANY_PLACE), m);
    m->latest = later(m->latest, latest);
    m->read = later(m->read, history->read);
    history->shown = m;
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
    /* The models that were read come first, so that the others can join them. */
    for (size_t i = 0; i < tasks->len; i++) {
        place_history *history = history_of(histories, &all[i]);
        if (history->read == &all[i])
            join_shown_model(by_identity, history);
    }
    GPtrArray *models = g_ptr_array_new_with_free_func(shown_model_free);
    for (size_t i = 0; i < tasks->len; i++) {
        place_history *history = history_of(histories, &all[i]);
        if (!history->shown)
            join_shown_model(by_identity, history);
        if (!history->shown->tasks) {
            history->shown->tasks = g_ptr_array_new();
            g_ptr_array_add(models, history->shown);
        }
        g_ptr_array_add(history->shown->tasks, (planned_task *)&all[i]);
    }
    model_names_choose(models);
    return models;
}

bool shown_model_was_read_by(const shown_model *m, const planned_task *t) {
    return m->read && t->made_by.scorer &&
           !digest_compare(provenance_content(&m->read->made_by), provenance_content(&t->made_by));
}
