#include "collect/duplicates.h"

static const double NEAR_LIKENESS = 0.8;

/* Documents that are this alike share one of their N_KEYS least hashes, but for a chance of 0.2 ^ N_KEYS. A key of
 * boilerplate would make every document a candidate, so each key remembers only its first few. */
enum { N_KEYS = 8, MAX_DOCUMENTS_PER_KEY = 16 };

static guint hash_document(const void *doc) {
    return (guint)((const piled_document *)doc)->digest.low;
}

static gboolean has_same_text(const void *a, const void *b) {
    return !digest_compare(((const piled_document *)a)->digest, ((const piled_document *)b)->digest);
}

static int compare_ages(const void *first, const void *second) {
    const piled_document *a = *(piled_document *const *)first, *b = *(piled_document *const *)second;
    if (a->date.last_day != b->date.last_day)
        return dating_earlier(a->date, b->date).last_day == a->date.last_day ? -1 : 1;
    return a->offset < b->offset ? -1 : 1;
}

static const piled_document *find_alike(GHashTable *by_key, const sketch *s) {
    for (size_t i = 0; i < MIN(s->n, N_KEYS); i++)
        for (const GSList *at = g_hash_table_lookup(by_key, GUINT_TO_POINTER(s->least[i])); at; at = at->next)
            if (sketch_likeness(s, &((const piled_document *)at->data)->sketch) >= NEAR_LIKENESS)
                return at->data;
    return NULL;
}

static void remember(GHashTable *by_key, piled_document *doc) {
    for (size_t i = 0; i < MIN(doc->sketch.n, N_KEYS); i++) {
        void *key = GUINT_TO_POINTER(doc->sketch.least[i]);
        GSList *sharers = g_hash_table_lookup(by_key, key);
        if (!sharers)
            g_hash_table_insert(by_key, key, g_slist_append(NULL, doc));
        else if (g_slist_length(sharers) < MAX_DOCUMENTS_PER_KEY)
            sharers->next = g_slist_prepend(sharers->next, doc);
    }
}

void duplicates_drop(pile *p) {
    g_autoptr(GPtrArray) by_age = g_ptr_array_new();
    g_ptr_array_extend(by_age, p->documents, NULL, NULL);
    g_ptr_array_sort(by_age, compare_ages);
    g_autoptr(GHashTable) by_text = g_hash_table_new(hash_document, has_same_text);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    for (size_t i = 0; i < by_age->len; i++) {
        piled_document *doc = by_age->pdata[i];
        if (!doc->is_kept)
            continue;
        const piled_document *original = g_hash_table_lookup(by_text, doc);
        if (original) {
            pile_drop(doc, FATE_DUPLICATE, original->id);
            continue;
        }
        g_hash_table_add(by_text, doc);
        if ((original = find_alike(by_key, &doc->sketch)))
            pile_drop(doc, FATE_NEAR_DUPLICATE, original->id);
        else
            remember(by_key, doc);
    }
}
