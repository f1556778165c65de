#include "store/listings.h"

#include "store/folder.h"

/* A protocol may count a text's bytes in its own way, and so has lists of its own. */
typedef struct {
    listing chosen;
    GArray *ids;            /* digest: the lists of the latest text, the latest last. */
    const listing *dataset; /* Has the rank, and the latest text under any protocol. */
} list_history;

struct listings {
    const char *const *folders;
    GHashTable *datasets, *histories;
};

/* Names are interned, so their addresses serve as keys. */
static char *key_of(const planned_task *t, const char *protocol) {
    return g_strdup_printf("%p %p %p", (const void *)t->dataset, (const void *)t->selection, (const void *)protocol);
}

static void *find_or_add(GHashTable *table, char *key, size_t size_bytes) {
    void *value = g_hash_table_lookup(table, key);
    if (value)
        g_free(key);
    else
        g_hash_table_insert(table, key, value = g_malloc0(size_bytes));
    return value;
}

static void follow(listings *all, const planned_task *t) {
    listing *dataset = find_or_add(all->datasets, key_of(t, NULL), sizeof *dataset);
    dataset->rank = dataset->rank ? dataset->rank : g_hash_table_size(all->datasets);
    dataset->text = t->text_digest;
    list_history *history = find_or_add(all->histories, key_of(t, t->made_by.protocol), sizeof *history);
    if (!history->ids)
        history->ids = g_array_new(FALSE, FALSE, sizeof(digest));
    if (digest_compare(history->chosen.text, t->text_digest))
        g_array_set_size(history->ids, 0);
    if (!history->ids->len || digest_compare(history->chosen.id, t->document_list_id))
        g_array_append_val(history->ids, t->document_list_id);
    history->chosen = (listing){dataset->rank, t->text_digest, t->document_list_id, NULL};
    history->dataset = dataset;
}

static void list_history_free(void *data) {
    list_history *history = data;
    document_list_free(history->chosen.documents);
    g_array_unref(history->ids);
    g_free(history);
}

listings *listings_new(const char *const *folders, const GArray *tasks) {
    listings *all = g_new(listings, 1);
    *all = (listings){folders, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, list_history_free)};
    for (size_t i = 0; i < tasks->len; i++)
        follow(all, &g_array_index(tasks, planned_task, i));
    return all;
}

void listings_free(listings *all) {
    g_hash_table_unref(all->datasets);
    g_hash_table_unref(all->histories);
    g_free(all);
}

static document_list *load(const listings *all, digest id, errbuf *err) {
    document_list *documents = NULL;
    for (const char *const *folder = all->folders; !documents && *folder; folder++) {
        g_autofree char *path = folder_document_list(*folder, id);
        documents = document_list_load(path, id, err);
    }
    return documents;
}

/* A later run without --by does not take the groups away. */
static void prefer_groups(const listings *all, list_history *history) {
    listing *chosen = &history->chosen;
    for (size_t i = history->ids->len - 1; chosen->documents->groups->len == 1 && i-- > 0;) {
        digest id = g_array_index(history->ids, digest, i);
        g_autoptr(document_list) earlier = digest_compare(id, chosen->id) ? load(all, id, &(errbuf){0}) : NULL;
        if (earlier && earlier->groups->len > 1) {
            document_list_free(chosen->documents);
            chosen->documents = g_steal_pointer(&earlier);
            chosen->id = id;
        }
    }
}

const listing *listings_find(listings *all, const planned_task *t, errbuf *err) {
    g_autofree char *key = key_of(t, t->made_by.protocol);
    list_history *history = g_hash_table_lookup(all->histories, key);
    listing *chosen = &history->chosen;
    if (chosen->documents || digest_compare(chosen->text, history->dataset->text))
        return chosen;
    if (!(chosen->documents = load(all, chosen->id, err)))
        return NULL;
    prefer_groups(all, history);
    return chosen;
}
