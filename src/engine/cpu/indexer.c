/* Chooses the positions that each row of sparse attention sees. */
#include "engine/cpu/operations.h"
#include "engine/selection.h"

enum { SCORES, ROWS_PER_ITEM = 8 };

typedef struct {
    const kernel_set *kernels;
    const indexer *indexer;
    const batch *batch;
    indexer_rows rows;
} indexer_job;

static float score_key(const indexer_job *job, size_t row, size_t key_row) {
    const indexer *ix = job->indexer;
    const float *query = matrix_row(job->rows.query, row), *key = matrix_row(job->rows.key, key_row);
    const float *weights = matrix_row(job->rows.weights, row);
    float score = 0;
    for (size_t head = 0; head < ix->n_heads; head++) {
        float match = job->kernels->dot(query + head * ix->head_dim, key, ix->head_dim);
        score += weights[head] * MAX(match, 0);
    }
    return score;
}

static void choose_for_rows(const void *data, size_t item, worker *w) {
    const indexer_job *job = data;
    const batch_indices *indices = &job->batch->indices;
    for (size_t row = item * ROWS_PER_ITEM; row < MIN((item + 1) * ROWS_PER_ITEM, job->batch->n_rows); row++) {
        size_t n = indices->positions[row] + 1;
        uint32_t *ranks = worker_bytes(w, SCORES, 32 * job->rows.allowed.n_columns * sizeof *ranks);
        for (size_t at = row; n > job->indexer->n_kept && at != NO_ROW_BEFORE; at = indices->rows_before[at])
            ranks[indices->positions[at]] = selection_rank(score_key(job, row, at));
        selection_mark_highest((word *)matrix_row(job->rows.allowed, row), ranks, n, job->indexer->n_kept);
    }
}

void cpu_choose_keys(device *d, const attention *a, const batch *b, indexer_rows rows) {
    attention heads = {.n_kv_heads = 1, .head_dim = a->indexer.head_dim, .rope = a->rope};
    cpu_finish_keys(d, &heads, b, rows.key);
    heads.n_kv_heads = a->indexer.n_heads;
    cpu_finish_keys(d, &heads, b, rows.query);
    cpu_for_each(as_cpu(d), divide_up(b->n_rows, ROWS_PER_ITEM), choose_for_rows,
                 &(indexer_job){as_cpu(d)->kernels, &a->indexer, b, rows});
}
