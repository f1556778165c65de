#include <string.h>

#include "store/folder.h"
#include "store/totals.h"

typedef struct {
    document_list *documents;
    char id[DIGEST_HEX_SIZE];
    size_t n_shards;
    dataset_progress *progress; /* NULL while totals answer for it. */
} kept_dataset;

/* Says which datasets may hold a text, so that a record is not offered to them all. */
typedef struct {
    uint32_t text_bits, dataset_index;
} holder;

struct kept_work {
    provenance made_by;
    GArray *datasets;
    GArray *holders; /* Sorted; NULL until it is needed. */
    GHashTable *totals;
    bool has_new_totals;
};

kept_work *kept_work_new(const provenance *made_by) {
    kept_work *k = g_new0(kept_work, 1);
    k->made_by = *made_by;
    k->datasets = g_array_new(FALSE, FALSE, sizeof(kept_dataset));
    k->totals = totals_new();
    return k;
}

static kept_dataset *dataset_at(const kept_work *k, size_t index) {
    return &g_array_index(k->datasets, kept_dataset, index);
}

void kept_work_free(kept_work *k) {
    if (!k)
        return;
    for (size_t i = 0; i < k->datasets->len; i++)
        dataset_progress_free(dataset_at(k, i)->progress);
    g_array_unref(k->datasets);
    g_clear_pointer(&k->holders, g_array_unref);
    g_hash_table_unref(k->totals);
    g_free(k);
}

size_t kept_work_add_dataset(kept_work *k, document_list *documents, digest id, size_t n_shards) {
    kept_dataset d = {.documents = documents, .n_shards = n_shards};
    digest_to_hex(d.id, id);
    return g_array_append_val(k->datasets, d)->len - 1;
}

dataset_progress *kept_work_progress(const kept_work *k, size_t dataset_index) {
    return dataset_at(k, dataset_index)->progress;
}

static int compare_holders(const void *first, const void *second) {
    const holder *a = first, *b = second;
    if (a->text_bits != b->text_bits)
        return a->text_bits < b->text_bits ? -1 : 1;
    return (a->dataset_index > b->dataset_index) - (a->dataset_index < b->dataset_index);
}

/* A dataset also holds its whole text, by which joined documents and finished shards go. */
static GArray *list_holders(const kept_work *k) {
    GArray *holders = g_array_new(FALSE, FALSE, sizeof(holder));
    for (uint32_t i = 0; i < k->datasets->len; i++) {
        const document_list *documents = dataset_at(k, i)->documents;
        if (!dataset_at(k, i)->progress)
            continue;
        g_array_append_vals(holders, &(holder){document_list_whole(documents)->text_digest.low, i}, 1);
        for (size_t d = 0; k->datasets->len > 1 && d < documents->digests->len; d++)
            g_array_append_vals(holders, &(holder){g_array_index(documents->digests, digest, d).low, i}, 1);
    }
    g_array_sort(holders, compare_holders);
    size_t n_unique = 0;
    for (holder *all = (holder *)holders->data, *h = all; h < all + holders->len; h++)
        if (!n_unique || compare_holders(h, &all[n_unique - 1]))
            all[n_unique++] = *h;
    return g_array_set_size(holders, n_unique);
}

static const holder *find_holders(kept_work *k, digest text, size_t *n) {
    k->holders = k->holders ? k->holders : list_holders(k);
    const holder *all = (const holder *)k->holders->data;
    if (k->datasets->len == 1) {
        *n = k->holders->len;
        return all;
    }
    size_t first = 0;
    for (size_t end = k->holders->len; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (all[middle].text_bits < (uint32_t)text.low)
            first = middle + 1;
        else
            end = middle;
    }
    for (*n = 0; first + *n < k->holders->len && all[first + *n].text_bits == (uint32_t)text.low;)
        ++*n;
    return all + first;
}

void kept_work_share(kept_work *k, const dataset_progress *made_for, const window_record *r, const char *kernels) {
    size_t n_holders, n_copies;
    const holder *holders = find_holders(k, r->text, &n_holders);
    for (size_t h = 0; h < n_holders; h++) {
        dataset_progress *progress = kept_work_progress(k, holders[h].dataset_index);
        if (progress == made_for)
            continue;
        const uint32_t *copies = dataset_progress_find(progress, r->text, &n_copies);
        /* Copies of a text get each record together, so one that has it already speaks for the rest. */
        for (size_t i = 0; i < n_copies && dataset_progress_add(progress, copies[i], r, kernels);)
            i++;
    }
}

static bool take_finished_shard(kept_work *k, const char *line, size_t size_bytes) {
    g_autoptr(json_t) object = json_loadb(line, size_bytes, 0, NULL);
    digest text = journal_digest_at(object, "finished");
    shard finished = {journal_count_at(object, "shard"), journal_count_at(object, "shards")};
    size_t n_holders;
    const holder *holders = find_holders(k, text, &n_holders);
    for (size_t h = 0; h < n_holders; h++)
        dataset_progress_add_finished_shard(kept_work_progress(k, holders[h].dataset_index), text, finished);
    return !digest_is_zero(text);
}

static bool take_record(const char *line, size_t size_bytes, const char *kernels, void *k) {
    g_auto(window_record) r = {0};
    if (!record_from_line(line, size_bytes, &r))
        return take_finished_shard(k, line, size_bytes);
    kept_work_share(k, NULL, &r, kernels);
    return true;
}

static bool read_records(kept_work *k, const char *folder, errbuf *err) {
    g_autofree char *records = folder_records(folder, store_key(&k->made_by));
    g_autoptr(GPtrArray) paths = journal_list_folder(records, err);
    for (size_t i = 0; paths && i < paths->len; i++)
        if (!journal_read(paths->pdata[i], take_record, k, err))
            return false;
    return paths;
}

bool kept_work_read(kept_work *k, const char *const *folders, errbuf *err) {
    for (const char *const *folder = folders; *folder; folder++)
        totals_load(k->totals, *folder, store_key(&k->made_by));
    bool needs_records = false;
    for (size_t i = 0; i < k->datasets->len; i++) {
        kept_dataset *d = dataset_at(k, i);
        if (!g_hash_table_contains(k->totals, d->id))
            d->progress = dataset_progress_new(d->documents, &k->made_by, d->n_shards);
        needs_records |= d->progress != NULL;
    }
    for (const char *const *folder = folders; needs_records && *folder; folder++)
        if (!read_records(k, *folder, err))
            return false;
    return true;
}

/* The sizes of a whole dataset's units are mostly those of its list, which all models then share. */
static void borrow_sizes(result_units *units, GArray *listed) {
    if (units->n == listed->len && !memcmp(units->sizes->data, listed->data, listed->len * sizeof(double))) {
        g_array_unref(units->sizes);
        units->sizes = g_array_ref(listed);
    }
}

void kept_work_add_results(kept_work *k, size_t dataset_index, const result *heading, GPtrArray *results) {
    const kept_dataset *d = dataset_at(k, dataset_index);
    g_autoptr(GPtrArray) made =
        d->progress ? result_list_new() : g_ptr_array_ref(g_hash_table_lookup(k->totals, d->id));
    if (d->progress)
        dataset_progress_add_results(d->progress, heading, made);
    for (size_t i = 0; i < made->len; i++) {
        const result *figures = made->pdata[i];
        result *r = result_list_add(results);
        result_copy_figures(r, heading, figures);
        borrow_sizes(&r->units, d->documents->bytes);
    }
    if (d->progress && !((const result *)made->pdata[0])->missing) {
        g_hash_table_insert(k->totals, g_strdup(d->id), g_steal_pointer(&made));
        k->has_new_totals = true;
    }
}

void kept_work_save_totals(kept_work *k, const char *folder) {
    if (k->has_new_totals)
        totals_save(k->totals, folder, store_key(&k->made_by));
}
