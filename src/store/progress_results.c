/* From the sums of a dataset's records to its results, or to the words for what is missing. */
#include "base/text.h"
#include "store/progress_state.h"

enum { MIN_BLOCK_BYTES = 100 };

static const double SERIES_SCALES[N_SERIES] = {1e6, 1e6, 1e9, 1};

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
        return record_sum_fault(&progress->group_sums[0]);
    g_autoptr(GString) shards = g_string_new(NULL);
    size_t n_shards = progress->n_shards > 1 ? list_missing_shards(progress, shards) : 0,
           n_texts = progress->n_texts - progress->n_texts_done;
    g_autofree char *text = NULL;
    if (n_shards)
        text = g_strdup_printf(n_shards == 1 ? "shard %s of %zu is missing" : "shards %s of %zu are missing",
                               shards->str, progress->n_shards);
    else if (progress->n_texts > 1)
        text = g_strdup_printf("%zu of %zu %s %s missing", n_texts, progress->n_texts,
                               progress->outcomes ? "questions" : "documents", n_texts == 1 ? "is" : "are");
    return g_intern_string(text ? text : "part of the text is missing");
}

static const char *describe_kernels(const dataset_progress *progress) {
    g_autoptr(GPtrArray) names = g_ptr_array_copy(progress->kernels, NULL, NULL);
    g_ptr_array_sort(names, text_compare_items);
    g_ptr_array_add(names, NULL);
    g_autofree char *joined = g_strjoinv("+", (char **)names->pdata);
    return progress->kernels->len ? g_intern_string(joined) : NULL;
}

/* The units of one group's intervals, while they are gathered. */
typedef struct {
    GArray *bytes, *sums[N_SERIES];
    digest last_text;
} unit_table;

static GArray *new_doubles(size_t n_reserved) {
    return g_array_sized_new(FALSE, FALSE, sizeof(double), n_reserved);
}

static void add_to_unit(GArray *array, bool is_new, double value) {
    if (is_new)
        g_array_append_val(array, value);
    else
        g_array_index(array, double, array->len - 1) += value;
}

/* A copy of the last unit's text joins that unit, since it is no further evidence. */
static void add_document(const dataset_progress *progress, size_t index, unit_table *units) {
    digest text = g_array_index(progress->documents->digests, digest, index);
    g_assert(units->sums[0]);
    bool is_new = !units->sums[0]->len || digest_compare(text, units->last_text);
    units->last_text = text;
    if (units->bytes != progress->documents->bytes)
        add_to_unit(units->bytes, is_new, text_bytes(progress, index));
    for (size_t which = 0; which < progress->n_series; which++)
        add_to_unit(units->sums[which], is_new,
                    progress->sums[index * progress->n_series + which] / SERIES_SCALES[which]);
}

/* Neighbouring blocks of a short text are merged, and the penalty for uncoded bytes is spread evenly. */
static void add_blocks(const dataset_progress *progress, unit_table *units) {
    size_t n = N_BLOCKS;
    while (n > 1 && (N_BLOCKS % n || text_bytes(progress, 0) < (double)n * MIN_BLOCK_BYTES))
        n--;
    double penalty_nats = nats_of_bytes(progress->group_sums[0].counts[COUNT_STORED_BYTES]) / n;
    for (size_t first = 0, width = N_BLOCKS / n; first < N_BLOCKS; first += width) {
        add_to_unit(units->bytes, true, text_bytes(progress, 0) / n);
        for (size_t which = 0; which < progress->n_series; which++) {
            double sum = 0;
            for (size_t i = first; i < first + width; i++)
                sum += progress->blocks.sums[which][i];
            add_to_unit(units->sums[which], true,
                        sum / SERIES_SCALES[which] + (which <= SERIES_REFERENCE_MICRONATS ? penalty_nats : 0));
        }
    }
}

/* Takes over the table's arrays. */
static void set_units(result *r, const unit_table *units, bool is_within_document) {
    size_t n = units->bytes->len;
    r->units = (result_units){n, is_within_document, units->bytes, units->sums[SERIES_MICRONATS]};
    g_autoptr(GArray) reference = units->sums[SERIES_REFERENCE_MICRONATS];
    if (!reference)
        return;
    r->comparison.change_margin =
        result_units_margin(&r->units, &(result_units){n, is_within_document, units->bytes, reference});
    r->comparison.units =
        (result_units){n, is_within_document, units->sums[SERIES_TOKENS], units->sums[SERIES_DIVERGENCE_NANONATS]};
}

/* Without copies, the whole dataset's units keep the documents' order and borrow the document list's sizes. */
static void add_units(const dataset_progress *progress, result *const *groups) {
    document_list *documents = progress->documents;
    const uint32_t *order =
        !progress->is_joined && document_list_n_copies(documents) ? document_list_by_digest(documents) : NULL;
    g_autofree unit_table *tables = g_new0(unit_table, documents->groups->len);
    for (size_t i = 0; i < documents->groups->len; i++) {
        tables[i].bytes = i || order || progress->wants_blocks ? new_doubles(0) : g_array_ref(documents->bytes);
        for (size_t which = 0; which < progress->n_series; which++)
            tables[i].sums[which] = new_doubles(document_list_group(documents, i)->n_documents);
    }
    if (progress->wants_blocks)
        add_blocks(progress, &tables[0]);
    for (size_t i = 0; i < progress->n_texts; i++) {
        size_t index = order ? order[i] : i, group_index = document_list_group_of(documents, index);
        if (!progress->wants_blocks)
            add_document(progress, index, &tables[0]);
        if (group_index)
            add_document(progress, index, &tables[group_index]);
    }
    for (size_t i = 0; i < documents->groups->len; i++)
        set_units(groups[i], &tables[i], !i && progress->wants_blocks);
}

static GArray *list_positions(const dataset_progress *progress) {
    if (progress->lacks_positions || !progress->group_sums[0].counts[COUNT_TOKENS])
        return NULL;
    GArray *positions = g_array_new(FALSE, FALSE, sizeof(result_position));
    for (const position_sum *sum = progress->positions; sum < progress->positions + N_POSITION_BINS; sum++) {
        result_position at = {sum->first, sum->last, sum->n_tokens, sum->micronats / 1e6};
        if (at.n_tokens)
            g_array_append_val(positions, at);
    }
    return positions;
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
        r->totals = record_sum_totals(&progress->group_sums[i], group);
        if (progress->n_series > 1)
            r->comparison = record_sum_comparison(&progress->group_sums[i]);
    }
    result **added = (result **)results->pdata + first;
    (progress->outcomes ? progress_add_answers : add_units)(progress, added);
    added[0]->positions = list_positions(progress);
    qsort(added + 1, n_groups - 1, sizeof *added, compare_groups);
}
