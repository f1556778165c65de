#include "collect/overlap.h"

#include "collect/words.h"

/* The length that GPT-3's authors took for a sign of contamination (Brown et al. 2020, appendix C). */
enum { RUN_WORDS = 13 };
/* The low bits of a slot, below its run's hash. */
enum { IS_USED = 1, IS_SEEN = 2, FLAGS = IS_USED | IS_SEEN };

struct overlap {
    pile *pile;
    size_t first_document;
    uint64_t *slots; /* A hash table with linear probing: GLib's would take three times the memory. */
    size_t n_slots;
    uint64_t *filter; /* A Bloom filter with both of a run's bits in one word. It turns away nearly every run. */
    size_t n_filter_words;
    uint64_t likely[WORDS_BATCH]; /* The runs of a batch that passed it. */
};

static size_t scale(uint64_t hash, size_t n) {
    return (size_t)((__uint128_t)hash * n >> 64);
}

static uint64_t filter_bits(uint64_t hash) {
    return UINT64_C(1) << (hash & 63) | UINT64_C(1) << (hash >> 6 & 63);
}

/* The run's slot, or the free one where it would go. */
static uint64_t *find_slot(const overlap *o, uint64_t hash) {
    size_t i = scale(hash, o->n_slots);
    while (o->slots[i] && (o->slots[i] | FLAGS) != (hash | FLAGS))
        i = i + 1 < o->n_slots ? i + 1 : 0;
    return &o->slots[i];
}

static void prefetch(const uint64_t *words, size_t n, const uint64_t *hashes, size_t n_hashes) {
    for (size_t i = 0; i < n_hashes; i++)
        __builtin_prefetch(&words[scale(hashes[i], n)]);
}

static void index_runs(const uint64_t *hashes, size_t n_hashes, void *data) {
    overlap *o = data;
    prefetch(o->slots, o->n_slots, hashes, n_hashes);
    for (size_t i = 0; i < n_hashes; i++)
        o->filter[scale(hashes[i], o->n_filter_words)] |= filter_bits(hashes[i]);
    for (size_t i = 0; i < n_hashes; i++)
        *find_slot(o, hashes[i]) = (hashes[i] & ~(uint64_t)FLAGS) | IS_USED;
}

static void mark_runs(const uint64_t *hashes, size_t n_hashes, void *data) {
    overlap *o = data;
    uint64_t *likely = o->likely;
    size_t n = 0;
    prefetch(o->filter, o->n_filter_words, hashes, n_hashes);
    for (size_t i = 0; i < n_hashes; i++) {
        likely[n] = hashes[i];
        n += !(filter_bits(hashes[i]) & ~o->filter[scale(hashes[i], o->n_filter_words)]);
    }
    prefetch(o->slots, o->n_slots, likely, n);
    for (size_t i = 0; i < n; i++) {
        uint64_t *slot = find_slot(o, likely[i]);
        if (*slot)
            *slot |= IS_SEEN;
    }
}

static bool visit_document(pile *p, const piled_document *doc, run_visitor visit, void *data, errbuf *err) {
    const char *text = pile_text(p, doc, err);
    if (text)
        words_visit_runs(text, doc->size_bytes, RUN_WORDS, visit, data);
    return text;
}

overlap *overlap_new(pile *p, size_t first_document, errbuf *err) {
    piled_document **documents = (piled_document **)p->documents->pdata;
    size_t n_words = 0;
    for (size_t i = first_document; i < p->documents->len; i++)
        n_words += documents[i]->is_kept ? documents[i]->sketch.n_words : 0;
    g_autoptr(overlap) o = g_new(overlap, 1);
    *o = (overlap){p, first_document, .n_slots = n_words + n_words / 2 + 1, .n_filter_words = n_words / 4 + 1024};
    o->slots = g_try_new0(uint64_t, o->n_slots);
    o->filter = g_try_new0(uint64_t, o->n_filter_words);
    bool ok = (o->slots && o->filter) || error_set(err, "not enough memory to index %zu words", n_words);
    for (size_t i = first_document; ok && i < p->documents->len; i++)
        ok = !documents[i]->is_kept || visit_document(p, documents[i], index_runs, o, err);
    return ok ? g_steal_pointer(&o) : NULL;
}

void overlap_free(overlap *o) {
    g_free(o->slots);
    g_free(o->filter);
    g_free(o);
}

void overlap_scan(overlap *o, const char *text, size_t size_bytes) {
    words_visit_runs(text, size_bytes, RUN_WORDS, mark_runs, o);
}

typedef struct {
    const overlap *overlap;
    size_t n_runs, n_shared_words;
    size_t shared_end; /* The word after the last seen run. */
} tally;

static void count_shared(const uint64_t *hashes, size_t n_hashes, void *data) {
    tally *t = data;
    prefetch(t->overlap->slots, t->overlap->n_slots, hashes, n_hashes);
    for (size_t i = 0; i < n_hashes; i++, t->n_runs++)
        if (*find_slot(t->overlap, hashes[i]) & IS_SEEN) {
            t->n_shared_words += t->n_runs + RUN_WORDS - MAX(t->shared_end, t->n_runs);
            t->shared_end = t->n_runs + RUN_WORDS;
        }
}

bool overlap_drop(overlap *o, int max_percent, fate why, errbuf *err) {
    for (size_t i = o->first_document; i < o->pile->documents->len; i++) {
        piled_document *doc = o->pile->documents->pdata[i];
        tally t = {.overlap = o};
        if (doc->is_kept && !visit_document(o->pile, doc, count_shared, &t, err))
            return false;
        size_t n_words = doc->sketch.n_words, n_shared = MIN(t.n_shared_words, n_words);
        if (100 * n_shared <= max_percent * n_words)
            continue;
        g_autofree char *share = g_strdup_printf("%zu of its %zu words", n_shared, n_words);
        pile_drop(doc, why, share);
    }
    return true;
}
