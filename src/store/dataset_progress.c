#include "store/dataset_progress.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "rows/protocol.h"
#include "store/record_sum.h"

enum { MIN_BLOCK_BYTES = 100 };

typedef struct {
    uint64_t n_windows;
    GHashTable *done; /* The set of window indices. */
} unfinished_text;

struct dataset_progress {
    document_list *documents;
    bool is_joined, wants_blocks;
    size_t n_texts, n_texts_done;
    bool *is_done;                           /* [n_texts] */
    double *micronats, *reference_micronats; /* [n_texts]: whole numbers, so their sums are exact. */
    GHashTable *unfinished;                  /* unfinished_text by text index. */
    record_sum *tallies;                     /* One per group. */
    record_blocks blocks;
    GPtrArray *kernels;
    size_t n_shards;
    bool *is_shard_finished; /* [n_shards] */
};

static void unfinished_text_free(void *data) {
    unfinished_text *text = data;
    g_hash_table_unref(text->done);
    g_free(text);
}

dataset_progress *dataset_progress_new(document_list *documents, const provenance *made_by, size_t n_shards) {
    bool has_tokens = g_strcmp0(made_by->scorer, BASELINE_SCORER) != 0;
    dataset_progress *progress = g_new0(dataset_progress, 1);
    progress->documents = documents;
    progress->is_joined = has_tokens && protocol_named(made_by->protocol)->joins_documents;
    progress->n_texts = progress->is_joined ? 1 : documents->digests->len;
    progress->wants_blocks = has_tokens && progress->n_texts == 1;
    progress->is_done = g_new0(bool, progress->n_texts);
    progress->micronats = g_new0(double, progress->n_texts);
    progress->reference_micronats = made_by->reference ? g_new0(double, progress->n_texts) : NULL;
    progress->unfinished = g_hash_table_new_full(NULL, NULL, NULL, unfinished_text_free);
    progress->tallies = g_new0(record_sum, documents->groups->len);
    progress->kernels = g_ptr_array_new();
    progress->n_shards = n_shards;
    progress->is_shard_finished = g_new0(bool, n_shards);
    return progress;
}

void dataset_progress_free(dataset_progress *progress) {
    if (!progress)
        return;
    for (size_t i = 0; i < progress->documents->groups->len; i++)
        record_sum_clear(&progress->tallies[i]);
    g_free(progress->is_done);
    g_free(progress->micronats);
    g_free(progress->reference_micronats);
    g_hash_table_unref(progress->unfinished);
    g_free(progress->tallies);
    g_ptr_array_unref(progress->kernels);
    g_free(progress->is_shard_finished);
    g_free(progress);
}

bool dataset_progress_wants_blocks(const dataset_progress *progress) {
    return progress->wants_blocks;
}

bool dataset_progress_has_text(const dataset_progress *progress, size_t text_index) {
    return progress->is_done[text_index];
}

static unfinished_text *find_unfinished(const dataset_progress *progress, size_t text_index) {
    return g_hash_table_lookup(progress->unfinished, GSIZE_TO_POINTER(text_index));
}

bool dataset_progress_has_window(const dataset_progress *progress, size_t text_index, uint64_t window_index) {
    const unfinished_text *text = find_unfinished(progress, text_index);
    return progress->is_done[text_index] || (text && g_hash_table_contains(text->done, GSIZE_TO_POINTER(window_index)));
}

static double text_bytes(const dataset_progress *progress, size_t index) {
    return progress->is_joined ? document_list_whole(progress->documents)->n_bytes
                               : g_array_index(progress->documents->bytes, double, index);
}

double dataset_progress_bytes_left(const dataset_progress *progress) {
    double n_bytes = 0;
    for (size_t i = 0; i < progress->n_texts; i++) {
        const unfinished_text *text = find_unfinished(progress, i);
        double share_done = text ? (double)g_hash_table_size(text->done) / text->n_windows : progress->is_done[i];
        n_bytes += text_bytes(progress, i) * (1 - share_done);
    }
    return n_bytes;
}

const uint32_t *dataset_progress_find(dataset_progress *progress, digest text, size_t *n) {
    static const uint32_t only_text = 0;
    if (!progress->is_joined)
        return document_list_find(progress->documents, text, n);
    *n = !digest_compare(text, document_list_whole(progress->documents)->text_digest);
    return &only_text;
}

/* False if the window was done already, or belongs to another cutting of the text. */
static bool mark_done(dataset_progress *progress, size_t text_index, const window_record *r) {
    if (progress->is_done[text_index])
        return false;
    unfinished_text *text = find_unfinished(progress, text_index);
    if (!text && r->n_windows > 1) {
        text = g_new(unfinished_text, 1);
        *text = (unfinished_text){r->n_windows, g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(progress->unfinished, GSIZE_TO_POINTER(text_index), text);
    }
    if (text && (text->n_windows != r->n_windows || !g_hash_table_add(text->done, GSIZE_TO_POINTER(r->index))))
        return false;
    if (!text || g_hash_table_size(text->done) == text->n_windows) {
        g_hash_table_remove(progress->unfinished, GSIZE_TO_POINTER(text_index));
        progress->is_done[text_index] = true;
        progress->n_texts_done++;
    }
    return true;
}

bool dataset_progress_add(dataset_progress *progress, size_t text_index, const window_record *r, const char *kernels) {
    if ((progress->wants_blocks && !r->blocks) || !mark_done(progress, text_index, r))
        return false;
    record_sum_add(&progress->tallies[0], r);
    size_t group_index = document_list_group_of(progress->documents, text_index);
    if (group_index)
        record_sum_add(&progress->tallies[group_index], r);

    double stored_micronats = round(nats_of_bytes(r->counts[COUNT_STORED_BYTES]) * 1e6);
    progress->micronats[text_index] += r->counts[COUNT_MICRONATS] + stored_micronats;
    if (progress->reference_micronats)
        progress->reference_micronats[text_index] += r->counts[COUNT_REFERENCE_MICRONATS] + stored_micronats;
    for (size_t i = 0; progress->wants_blocks && i < N_BLOCKS; i++) {
        progress->blocks.micronats[i] = count_add(progress->blocks.micronats[i], r->blocks->micronats[i]);
        progress->blocks.reference_micronats[i] =
            count_add(progress->blocks.reference_micronats[i], r->blocks->reference_micronats[i]);
    }
    if (kernels && !g_ptr_array_find(progress->kernels, kernels, NULL))
        g_ptr_array_add(progress->kernels, (char *)kernels);
    return true;
}

void dataset_progress_add_finished_shard(dataset_progress *progress, digest dataset_text, shard finished) {
    if (finished.count == progress->n_shards && finished.index < progress->n_shards &&
        !digest_compare(dataset_text, document_list_whole(progress->documents)->text_digest))
        progress->is_shard_finished[finished.index] = true;
}

/* Lists them as Slurm's --array takes them: "1,4-7". */
static size_t list_missing_shards(const dataset_progress *progress, GString *list) {
    size_t n_missing = 0;
    for (size_t first = 0, end; first < progress->n_shards; first = end + 1) {
        for (end = first; end < progress->n_shards && !progress->is_shard_finished[end];)
            end++;
        if (end > first)
            g_string_append_printf(list, "%s%zu", n_missing ? "," : "", first);
        if (end > first + 1)
            g_string_append_printf(list, "-%zu", end - 1);
        n_missing += end - first;
    }
    return n_missing;
}

static const char *describe_missing(const dataset_progress *progress) {
    if (progress->n_texts_done == progress->n_texts)
        return record_sum_fault(&progress->tallies[0]);
    g_autoptr(GString) shards = g_string_new(NULL);
    size_t n_shards = progress->n_shards > 1 ? list_missing_shards(progress, shards) : 0,
           n_texts = progress->n_texts - progress->n_texts_done;
    g_autofree char *text = NULL;
    if (n_shards)
        text = g_strdup_printf(n_shards == 1 ? "shard %s of %zu is missing" : "shards %s of %zu are missing",
                               shards->str, progress->n_shards);
    else if (progress->n_texts > 1)
        text =
            g_strdup_printf("%zu of %zu documents %s missing", n_texts, progress->n_texts, n_texts == 1 ? "is" : "are");
    return g_intern_string(text ? text : "part of the text is missing");
}

static const char *describe_kernels(const dataset_progress *progress) {
    g_autoptr(GPtrArray) names = g_ptr_array_copy(progress->kernels, NULL, NULL);
    g_ptr_array_sort(names, text_compare_items);
    g_ptr_array_add(names, NULL);
    g_autofree char *joined = g_strjoinv("+", (char **)names->pdata);
    return progress->kernels->len ? g_intern_string(joined) : NULL;
}

static void append_double(GArray **array, double value) {
    if (!*array)
        *array = g_array_new(FALSE, FALSE, sizeof value);
    g_array_append_val(*array, value);
}

static void add_to_last_unit(GArray **array, size_t n_units, double value) {
    if (*array && (*array)->len == n_units)
        g_array_index(*array, double, n_units - 1) += value;
    else
        append_double(array, value);
}

/* last_text is the text of the last unit. A copy of it joins that unit, since it is no further evidence. */
static void add_document(const dataset_progress *progress, size_t index, result_units *units, digest *last_text) {
    digest text = g_array_index(progress->documents->digests, digest, index);
    units->n += !units->n || digest_compare(text, *last_text);
    *last_text = text;
    if (units->bytes != progress->documents->bytes)
        add_to_last_unit(&units->bytes, units->n, text_bytes(progress, index));
    add_to_last_unit(&units->nats, units->n, progress->micronats[index] / 1e6);
    if (progress->reference_micronats)
        add_to_last_unit(&units->reference_nats, units->n, progress->reference_micronats[index] / 1e6);
}

static double sum_nats(const uint64_t *micronats, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += micronats[i];
    return sum / 1e6;
}

/* Neighbouring blocks of a short text are merged, and the penalty for uncoded bytes is spread evenly. */
static result_units block_units(const dataset_progress *progress) {
    result_units units = {.n = N_BLOCKS, .is_within_document = true};
    while (units.n > 1 && (N_BLOCKS % units.n || text_bytes(progress, 0) < (double)units.n * MIN_BLOCK_BYTES))
        units.n--;
    double penalty_nats = nats_of_bytes(progress->tallies[0].counts[COUNT_STORED_BYTES]) / units.n;
    for (size_t first = 0, width = N_BLOCKS / units.n; first < N_BLOCKS; first += width) {
        append_double(&units.bytes, text_bytes(progress, 0) / units.n);
        append_double(&units.nats, sum_nats(progress->blocks.micronats + first, width) + penalty_nats);
        if (progress->reference_micronats)
            append_double(&units.reference_nats,
                          sum_nats(progress->blocks.reference_micronats + first, width) + penalty_nats);
    }
    return units;
}

/* Without copies, the whole dataset's units keep the documents' order and borrow the document list's sizes. */
static void add_units(const dataset_progress *progress, result *const *groups) {
    const uint32_t *order = !progress->is_joined && document_list_n_copies(progress->documents)
                                ? document_list_by_digest(progress->documents)
                                : NULL;
    g_autofree digest *last_texts = g_new0(digest, progress->documents->groups->len);
    if (progress->wants_blocks)
        groups[0]->units = block_units(progress);
    else if (!order)
        groups[0]->units.bytes = g_array_ref(progress->documents->bytes);
    for (size_t i = 0; i < progress->n_texts; i++) {
        size_t index = order ? order[i] : i, group_index = document_list_group_of(progress->documents, index);
        if (!progress->wants_blocks)
            add_document(progress, index, &groups[0]->units, &last_texts[0]);
        if (group_index)
            add_document(progress, index, &groups[group_index]->units, &last_texts[group_index]);
    }
}

static int compare_groups(const void *a, const void *b) {
    return text_compare_naturally((*(result *const *)a)->group, (*(result *const *)b)->group);
}

void dataset_progress_add_results(const dataset_progress *progress, const result *heading, GPtrArray *results) {
    const char *missing = describe_missing(progress), *kernels = describe_kernels(progress);
    size_t first = results->len, n_groups = missing ? 1 : progress->documents->groups->len;
    for (size_t i = 0; i < n_groups; i++) {
        const document_group *group = document_list_group(progress->documents, i);
        result *r = result_list_add(results);
        *r = *heading;
        r->group = group->name;
        r->text_digest = group->text_digest;
        r->made_by.kernels = kernels;
        r->missing = missing;
        if (missing)
            return;
        r->totals = record_sum_totals(&progress->tallies[i], group);
        if (progress->reference_micronats)
            r->comparison = record_sum_comparison(&progress->tallies[i]);
    }
    result **added = (result **)results->pdata + first;
    add_units(progress, added);
    qsort(added + 1, n_groups - 1, sizeof *added, compare_groups);
}
