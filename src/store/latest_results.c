/* Turns the plans and records of results folders into the latest result for each name. */
#include <inttypes.h>

#include "store/store.h"

/* All the tasks with one model, dataset, protocol, chunk and stride. */
typedef struct {
    const planned_task *latest;
    const planned_task *latest_read; /* The latest whose model was read, or NULL. */
    size_t model_rank, dataset_rank;
} cell;

typedef struct {
    const char *const *folders;
    GArray *cells;
    /* The latest task: of each model that was read, of each dataset, and of each dataset under each protocol. */
    GHashTable *models, *datasets, *listings;
    GHashTable *document_lists; /* By listing, once they are read. */
} merger;

static int compare_times(const void *a, const void *b) {
    uint64_t x = ((const planned_task *)a)->time_us, y = ((const planned_task *)b)->time_us;
    return (x > y) - (x < y);
}

static int compare_cells(const void *a, const void *b) {
    const cell *x = a, *y = b;
    if (x->model_rank != y->model_rank)
        return x->model_rank < y->model_rank ? -1 : 1;
    return (x->dataset_rank > y->dataset_rank) - (x->dataset_rank < y->dataset_rank);
}

/* Names are interned, so their addresses serve as keys. */
static char *listing_key(const planned_task *t) {
    return g_strdup_printf("%p %s", (const void *)t->dataset, t->made_by.protocol);
}

static const char *cell_key(const planned_task *t) {
    g_autofree char *key =
        g_strdup_printf("%p %p %s %" PRIu64 " %" PRIu64, (const void *)t->model, (const void *)t->dataset,
                        t->made_by.protocol, t->made_by.chunk, t->made_by.stride);
    return g_intern_string(key);
}

/* Numbers names in the order in which they are first seen. */
static size_t rank_of(GHashTable *ranks, const char *name) {
    if (!g_hash_table_contains(ranks, name))
        g_hash_table_insert(ranks, (char *)name, GSIZE_TO_POINTER(g_hash_table_size(ranks)));
    return GPOINTER_TO_SIZE(g_hash_table_lookup(ranks, name));
}

static void find_latest(merger *m, GArray *tasks) {
    g_autoptr(GHashTable) cell_ranks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) model_ranks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) dataset_ranks = g_hash_table_new(NULL, NULL);
    g_array_sort(tasks, compare_times);
    for (size_t i = 0; i < tasks->len; i++) {
        planned_task *t = &g_array_index(tasks, planned_task, i);
        size_t index = rank_of(cell_ranks, cell_key(t));
        if (index == m->cells->len) {
            cell first = {NULL, NULL, rank_of(model_ranks, t->model), rank_of(dataset_ranks, t->dataset)};
            g_array_append_val(m->cells, first);
        }
        cell *c = &g_array_index(m->cells, cell, index);
        c->latest = t;
        g_hash_table_insert(m->datasets, (char *)t->dataset, t);
        g_hash_table_insert(m->listings, listing_key(t), t);
        if (t->made_by.scorer) {
            c->latest_read = t;
            g_hash_table_insert(m->models, (char *)t->model, t);
        }
    }
    g_array_sort(m->cells, compare_cells);
}

static document_list *find_inventory(merger *m, const planned_task *listing, errbuf *err) {
    document_list *c = g_hash_table_lookup(m->document_lists, listing);
    for (const char *const *folder = m->folders; !c && *folder; folder++)
        if ((c = store_read_documents(*folder, listing->document_list_id, err)))
            g_hash_table_insert(m->document_lists, (planned_task *)listing, c);
    return c;
}

static const char *find_outdated(const merger *m, const planned_task *t, const planned_task *listing) {
    const planned_task *model = g_hash_table_lookup(m->models, t->model),
                       *dataset = g_hash_table_lookup(m->datasets, t->dataset);
    if (t->made_by.scorer && (digest_compare(t->made_by.model_digest, model->made_by.model_digest) ||
                              digest_compare(t->made_by.tokenizer_digest, model->made_by.tokenizer_digest)))
        return "only an older version of the model was scored";
    return digest_compare(listing->text_digest, dataset->text_digest) ? "only an older version of the text was scored"
                                                                      : NULL;
}

/* Records are kept by document, so they may answer for a later version of the dataset than their run saw. */
static bool add_cell(merger *m, const cell *c, GPtrArray *results, errbuf *err) {
    const planned_task *t = c->latest_read ? c->latest_read : c->latest;
    g_autofree char *key = listing_key(t);
    const planned_task *listing = g_hash_table_lookup(m->listings, key);
    result heading = {.model = t->model, .dataset = t->dataset, .made_by = t->made_by};
    heading.text_digest = listing->text_digest;
    if ((heading.missing = find_outdated(m, t, listing))) {
        heading.made_by =
            (provenance){.protocol = t->made_by.protocol, .chunk = t->made_by.chunk, .stride = t->made_by.stride};
        *result_list_add(results) = heading;
        return true;
    }
    document_list *documents = find_inventory(m, listing, err);
    if (!documents)
        return false;
    g_autoptr(dataset_progress) progress = dataset_progress_new(documents, &t->made_by, c->latest->shard.count);
    for (const char *const *folder = m->folders; c->latest_read && *folder; folder++)
        if (!store_read_records(*folder, store_key(&t->made_by), progress, err))
            return false;
    dataset_progress_add_results(progress, &heading, results);
    return true;
}

bool store_read_results(const char *const *folders, GPtrArray *results, errbuf *err) {
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(planned_task));
    for (const char *const *folder = folders; *folder; folder++) {
        size_t n_before = tasks->len;
        if (!store_read_tasks(*folder, tasks, err))
            return false;
        if (tasks->len == n_before)
            return error_set(err, "%s: holds no results; a run with --results makes such a folder", *folder);
    }
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(cell));
    g_autoptr(GHashTable) models = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) datasets = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) document_lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)document_list_free);
    merger m = {folders, cells, models, datasets, listings, document_lists};
    find_latest(&m, tasks);
    for (size_t i = 0; i < cells->len; i++)
        if (!add_cell(&m, &g_array_index(cells, cell, i), results, err))
            return false;
    return true;
}
