#include "store/progress_state.h"

#include <math.h>

#include "rows/protocol.h"

typedef struct {
    uint64_t n_windows;
    GHashTable *done; /* The set of window indices. */
} unfinished_text;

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
    if (protocol_asks_questions(made_by->protocol))
        progress->outcomes = g_new0(question_outcome, progress->n_texts);
    progress->wants_blocks = has_tokens && progress->n_texts == 1 && !progress->outcomes;
    progress->is_done = g_new0(bool, progress->n_texts);
    progress->n_series = made_by->reference && !progress->outcomes ? N_SERIES : 1;
    progress->sums = g_new0(double, progress->n_texts * progress->n_series);
    progress->unfinished = g_hash_table_new_full(NULL, NULL, NULL, unfinished_text_free);
    progress->group_sums = g_new0(record_sum, documents->groups->len);
    progress->kernels = g_ptr_array_new();
    progress->n_shards = n_shards;
    progress->is_shard_finished = g_new0(bool, n_shards);
    return progress;
}

void dataset_progress_free(dataset_progress *progress) {
    if (!progress)
        return;
    for (size_t i = 0; i < progress->documents->groups->len; i++)
        record_sum_clear(&progress->group_sums[i]);
    g_free(progress->is_done);
    g_free(progress->sums);
    g_free(progress->outcomes);
    g_hash_table_unref(progress->unfinished);
    g_free(progress->group_sums);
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

static void add_series(dataset_progress *progress, size_t text_index, const window_record *r) {
    double penalty = round(nats_of_bytes(r->counts[COUNT_STORED_BYTES]) * 1e6);
    const double amounts[N_SERIES] = {r->counts[COUNT_MICRONATS] + penalty,
                                      r->counts[COUNT_REFERENCE_MICRONATS] + penalty,
                                      r->counts[COUNT_DIVERGENCE_NANONATS], r->counts[COUNT_TOKENS]};
    for (size_t which = 0; which < progress->n_series; which++) {
        progress->sums[text_index * progress->n_series + which] += amounts[which];
        uint64_t *blocks = progress->blocks.sums[which];
        for (size_t i = 0; progress->wants_blocks && i < N_BLOCKS; i++)
            blocks[i] = count_add(blocks[i], r->blocks->sums[which][i]);
    }
}

static void add_positions(dataset_progress *progress, const window_record *r) {
    const record_positions *own = &r->positions;
    progress->lacks_positions |= r->counts[COUNT_TOKENS] && !own->last;
    for (uint64_t first = own->first, last; own->last && first <= own->last; first = last + 1) {
        size_t bin = position_bin(first);
        position_sum *sum = &progress->positions[bin];
        last = bin + 1 < N_POSITION_BINS ? MIN((uint64_t)FIRST_BIN_POSITIONS << bin, own->last) : own->last;
        sum->first = sum->n_tokens ? MIN(sum->first, first) : first;
        sum->last = MAX(sum->last, last);
        sum->n_tokens = count_add(sum->n_tokens, last - first + 1);
        sum->micronats = count_add(sum->micronats, own->micronats[bin]);
    }
}

static question_outcome outcome_of(const window_record *r) {
    return (question_outcome){CLAMP(r->counts[COUNT_CHOICES], 1, UINT16_MAX),
                              {r->counts[COUNT_RIGHT], r->counts[COUNT_RIGHT_NORMALIZED]},
                              {r->counts[COUNT_REFERENCE_RIGHT], r->counts[COUNT_REFERENCE_RIGHT_NORMALIZED]}};
}

bool dataset_progress_add(dataset_progress *progress, size_t text_index, const window_record *r, const char *kernels) {
    if ((progress->wants_blocks && !r->blocks) || !mark_done(progress, text_index, r))
        return false;
    record_sum_add(&progress->group_sums[0], r);
    size_t group_index = document_list_group_of(progress->documents, text_index);
    if (group_index)
        record_sum_add(&progress->group_sums[group_index], r);

    add_series(progress, text_index, r);
    add_positions(progress, r);
    if (progress->outcomes)
        progress->outcomes[text_index] = outcome_of(r);
    if (kernels && !g_ptr_array_find(progress->kernels, kernels, NULL))
        g_ptr_array_add(progress->kernels, (char *)kernels);
    return true;
}

void dataset_progress_add_finished_shard(dataset_progress *progress, digest dataset_text, shard finished) {
    if (finished.count == progress->n_shards && finished.index < progress->n_shards &&
        !digest_compare(dataset_text, document_list_whole(progress->documents)->text_digest))
        progress->is_shard_finished[finished.index] = true;
}
