/* Makes each row from other rows, or from parts of rows. A thread makes one value. */
#include "engine/cuda/kernels/mixers.cuh"

constexpr unsigned THREADS = 256;

enum way { CONVOLVE, JOIN, ADD_HEADS, GATHER };

ON_CARD float convolved(const rearranging_job &job, uint32_t row, uint32_t column) {
    const convolution &c = job.conv;
    uint32_t group = max((uint32_t)c.group, 1u), first = column - column % group;
    float sum = c.bias ? c.bias[column] : c.accumulates ? row_of<float>(job.out, row)[column] : 0;
    for (uint32_t age = 0; age < c.width && row != NO_ROW_BEFORE; age++, row = job.rows[row])
        for (uint32_t i = 0; i < group; i++)
            sum =
                fmaf(load_one(job.in, row, first + i), c.taps[(size_t)(age * group + i) * job.n_columns + column], sum);
    return c.has_silu ? sum * sigmoid(sum) : sum;
}

ON_CARD float joined(const rearranging_job &job, uint32_t row, uint32_t column) {
    uint32_t head = column / job.head_dim, place = column % job.head_dim, n_shared = job.n_shared_columns;
    return place < n_shared ? load_one(job.shared, row, place) : load_one(job.in, row, column - (head + 1) * n_shared);
}

ON_CARD float with_heads(const rearranging_job &job, uint32_t row, uint32_t column) {
    uint32_t n_heads = job.n_columns / job.head_dim, n_in_heads = job.n_in_columns / job.head_dim;
    uint32_t first = column / job.head_dim * n_in_heads / n_heads;
    float sum = row_of<float>(job.out, row)[column];
    for (uint32_t head = first; head < first + max(n_in_heads / n_heads, 1u); head++)
        sum = fmaf(load_one(job.in, row, head * job.head_dim + column % job.head_dim), job.scale, sum);
    return sum;
}

template <way WAY> static __global__ void rearrange(const __grid_constant__ rearranging_job job) {
    uint32_t row = blockIdx.x, column = blockIdx.y * THREADS + threadIdx.x;
    if (column >= job.n_columns)
        return;
    row_of<float>(job.out, row)[column] = WAY == CONVOLVE ? convolved(job, row, column)
                                          : WAY == JOIN   ? joined(job, row, column)
                                          : WAY == ADD_HEADS
                                              ? with_heads(job, row, column)
                                              : job.weights[row] * load_one(job.in, job.rows[row], column);
}

template <way WAY> static void launch(const rearranging_job *job, cudaStream_t stream) {
    dim3 grid(job->n_rows, divide_up(job->n_columns, THREADS));
    if (job->n_rows)
        rearrange<WAY><<<grid, threads_for(job->n_columns, THREADS), 0, stream>>>(*job);
}

void launch_convolution(const rearranging_job *job, cudaStream_t stream) {
    launch<CONVOLVE>(job, stream);
}

void launch_joining(const rearranging_job *job, cudaStream_t stream) {
    launch<JOIN>(job, stream);
}

void launch_adding_heads(const rearranging_job *job, cudaStream_t stream) {
    launch<ADD_HEADS>(job, stream);
}

void launch_gathering(const rearranging_job *job, cudaStream_t stream) {
    launch<GATHER>(job, stream);
}
