/* Chooses the positions that each row of sparse attention sees. */
#include "engine/cuda/kernels/mixers.cuh"

#define SELECTION_FUNCTION ON_CARD
#include "engine/selection.h"

constexpr unsigned THREADS = 128, ROWS_PER_BLOCK = 32;

static __global__ void rank_keys(const __grid_constant__ indexer_job job) {
    size_t row = job.first_row + blockIdx.x;
    uint32_t position = blockIdx.y * THREADS + threadIdx.x, n = job.layout.indices.positions[row] + 1;
    if (n <= job.n_kept || position >= n)
        return;
    const float *query = row_of<float>(job.queries, row), *weights = row_of<float>(job.weights, row);
    const float *key =
        row_of<float>(job.keys, batch_row_at(&job.layout, &job.layout.spans[job.row_spans[row]], position));
    float score = 0;
    for (uint32_t head = 0; head < job.n_heads; head++, query += job.head_dim) {
        float match = 0;
        for (uint32_t i = 0; i < job.head_dim; i++)
            match = fmaf(query[i], key[i], match);
        score = fmaf(weights[head], fmaxf(match, 0), score);
    }
    job.ranks[(size_t)blockIdx.x * job.n_positions + position] = selection_rank(score);
}

static __global__ void mark_highest(const __grid_constant__ indexer_job job) {
    size_t i = blockIdx.x * ROWS_PER_BLOCK + threadIdx.x, row = job.first_row + i;
    if (i < job.n_rows)
        selection_mark_highest(row_of<uint32_t>(job.allowed, row), job.ranks + i * job.n_positions,
                               job.layout.indices.positions[row] + 1, job.n_kept);
}

void launch_indexer(const indexer_job *job, cudaStream_t stream) {
    rank_keys<<<dim3(job->n_rows, divide_up(job->n_positions, THREADS)), THREADS, 0, stream>>>(*job);
    mark_highest<<<divide_up(job->n_rows, ROWS_PER_BLOCK), ROWS_PER_BLOCK, 0, stream>>>(*job);
}
