/* The inside of a dataset_progress, which dataset_progress.c fills and progress_results.c reads. */
#pragma once

#include "store/dataset_progress.h"
#include "store/record_sum.h"

typedef struct {
    uint64_t first, last, n_tokens, micronats;
} position_sum;

typedef struct {
    uint16_t n_choices;
    bool is_right[N_ACCURACIES], is_reference_right[N_ACCURACIES];
} question_outcome;

struct dataset_progress {
    document_list *documents;
    bool is_joined, wants_blocks;
    size_t n_texts, n_texts_done, n_series;
    bool *is_done;              /* [n_texts] */
    double *sums;               /* [n_texts, n_series]: whole numbers, so their sums are exact. */
    GHashTable *unfinished;     /* unfinished_text by text index. */
    record_sum *group_sums;     /* One per group. */
    question_outcome *outcomes; /* [n_texts]; NULL unless they are questions. */
    record_blocks blocks;
    position_sum positions[N_POSITION_BINS];
    bool lacks_positions; /* Some record had none. */
    GPtrArray *kernels;
    size_t n_shards;
    bool *is_shard_finished; /* [n_shards] */
};

/* Fills in what only questions have. groups are the results of the document list's, in its order. */
void progress_add_answers(const dataset_progress *progress, result *const *groups);

static inline double text_bytes(const dataset_progress *progress, size_t index) {
    return progress->is_joined ? document_list_whole(progress->documents)->n_bytes
                               : g_array_index(progress->documents->bytes, double, index);
}
