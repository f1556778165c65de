/* Sends rows to their experts, and adds up what comes back. */
#include "engine/cuda/kernels/common.cuh"

#include "engine/routing.h"

constexpr unsigned THREADS = 256, ROWS_PER_BLOCK = 64;
constexpr uint32_t NO_ENTRY = UINT32_MAX;

/* An expert's rows come in any order, which changes no row's bits. */
static __global__ void route_rows(const __grid_constant__ routing_job job) {
    size_t row = (size_t)blockIdx.x * ROWS_PER_BLOCK + threadIdx.x, first = row * job.mix.n_active;
    if (row >= job.n_rows)
        return;
    route_row(&job.mix, row_of<float>(job.logits, row), job.chosen + first, job.chosen_weights + first);
    for (size_t i = first; i < first + job.mix.n_active; i++)
        job.places[i] = atomicAdd(&job.counts[job.chosen[i]], 1u);
}

static __global__ void sort_by_expert(const __grid_constant__ routing_job job) {
    uint32_t i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= job.n_rows * job.mix.n_active)
        return;
    uint32_t entry = job.places[i];
    for (uint32_t expert = 0, own = job.chosen[i]; expert < own; expert++)
        entry += job.counts[expert];
    job.rows[entry] = i / (uint32_t)job.mix.n_active;
    job.weights[entry] = job.chosen_weights[i];
}

void launch_routing(const routing_job *job, cudaStream_t stream) {
    route_rows<<<divide_up(job->n_rows, ROWS_PER_BLOCK), ROWS_PER_BLOCK, 0, stream>>>(*job);
    sort_by_expert<<<divide_up(job->n_rows * job->mix.n_active, THREADS), THREADS, 0, stream>>>(*job);
}

static __global__ void list_entries(const __grid_constant__ scatter_job job) {
    uint32_t entry = blockIdx.x * THREADS + threadIdx.x;
    if (entry < job.n_rows)
        job.before[entry] = atomicExch(&job.last[job.rows[entry]], entry);
}

/* A list is short, and in no order. */
ON_CARD uint32_t lowest_entry_from(const scatter_job &job, uint32_t least) {
    uint32_t lowest = NO_ENTRY;
    for (uint32_t entry = blockIdx.x; entry != NO_ENTRY; entry = job.before[entry])
        if (entry >= least)
            lowest = min(lowest, entry);
    return lowest;
}

/* The block of the entry that heads a row's list does all of that row. */
static __global__ void add_entries(const __grid_constant__ scatter_job job) {
    uint32_t row = job.rows[blockIdx.x];
    if (job.last[row] != blockIdx.x)
        return;
    for (uint32_t column = threadIdx.x * CELLS_AT_ONCE; column < job.n_columns; column += blockDim.x * CELLS_AT_ONCE) {
        float *out = row_of<float>(job.out, row) + column;
        eight sum = load_floats<CELLS_AT_ONCE>(out);
        for (uint32_t entry = lowest_entry_from(job, 0); entry != NO_ENTRY; entry = lowest_entry_from(job, entry + 1)) {
            eight v = load<CELLS_AT_ONCE>(job.in, entry, column);
            float weight = job.weights ? job.weights[entry] : 1;
            EACH (i, CELLS_AT_ONCE)
                sum.at[i] = fmaf(weight, v.at[i], sum.at[i]);
        }
        store(out, sum);
    }
}

void launch_scatter(const scatter_job *job, cudaStream_t stream) {
    list_entries<<<divide_up(job->n_rows, THREADS), THREADS, 0, stream>>>(*job);
    add_entries<<<job->n_rows, threads_for(divide_up(job->n_columns, CELLS_AT_ONCE), THREADS), 0, stream>>>(*job);
}
