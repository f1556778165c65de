/* Norms, turns and pads the heads of rows. Each kernel takes N values a thread: eight if every width allows it. */
#include "engine/cuda/kernels/common.cuh"

constexpr unsigned THREADS = 256, LANES_PER_RUN = 16;

template <int N> ON_CARD float sum_run(const heads_job &job, size_t row, uint32_t first, float mean, bool squares) {
    float total = 0;
    for (uint32_t i = threadIdx.x % LANES_PER_RUN * N; i < job.norm.width; i += LANES_PER_RUN * N) {
        values<N> v = load<N>(job.in, row, first + i);
        UNROLLED
        for (float x : v.at)
            total = fmaf(x - mean, squares ? x - mean : 1, total);
    }
    return __fdividef(across_lanes<LANES_PER_RUN>(total, sum_of()), (float)job.norm.width);
}

/* Lanes past the last run repeat it, so that whole warps shuffle. */
template <int N> static __global__ void measure_runs(const __grid_constant__ heads_job job, uint32_t n_runs) {
    uint32_t own = (blockIdx.y * blockDim.x + threadIdx.x) / LANES_PER_RUN;
    uint32_t first = min(own, n_runs - 1) * (uint32_t)job.norm.width;
    float mean = job.norm.kind == NORM_LAYER ? sum_run<N>(job, blockIdx.x, first, 0, false) : 0;
    float factor = rsqrtf(sum_run<N>(job, blockIdx.x, first, mean, true) + job.norm.epsilon);
    if (own < n_runs && threadIdx.x % LANES_PER_RUN == 0)
        job.statistics[(size_t)blockIdx.x * n_runs + own] = make_float2(mean, factor);
}

template <int N>
ON_CARD values<N> normed(const heads_job &job, const fetched &cells, size_t row, uint32_t column, uint32_t n_runs) {
    values<N> v = convert<N>(job.in, cells, column);
    if (job.norm.kind == NORM_NONE)
        return v;
    uint32_t width = (uint32_t)job.norm.width, run = column / width, place = column - run * width;
    float2 statistics = job.statistics[row * n_runs + run];
    values<N> gain = job.norm.gain ? load_floats<N>(job.norm.gain + place) : values<N>{};
    values<N> bias = job.norm.bias ? load_floats<N>(job.norm.bias + place) : values<N>{};
    EACH (i, N)
        v.at[i] = (v.at[i] - statistics.x) * statistics.y * (job.norm.gain ? gain.at[i] : 1) + bias.at[i];
    return v;
}

template <int N>
ON_CARD values<N> turned(const heads_job &job, size_t row, uint32_t column, uint32_t place, uint32_t n_runs) {
    fetched own = fetch<N>(job.in, row, column);
    if (place >= 2 * job.n_pairs)
        return normed<N>(job, own, row, column, n_runs);
    bool is_first = place < job.n_pairs;
    uint32_t partner_column = is_first ? column + job.n_pairs : column - job.n_pairs;
    fetched other = fetch<N>(job.in, row, partner_column);
    const float *turn =
        job.turns + (size_t)job.turn_rows[row] * 2 * job.n_pairs + (is_first ? place : place - job.n_pairs);
    values<N> cosines = load_floats<N>(turn), sines = load_floats<N>(turn + job.n_pairs);
    values<N> v = normed<N>(job, own, row, column, n_runs),
              partner = normed<N>(job, other, row, partner_column, n_runs);
    EACH (i, N)
        v.at[i] = fmaf(v.at[i], cosines.at[i], (is_first ? -partner.at[i] : partner.at[i]) * sines.at[i]);
    return v;
}

ON_CARD float growth_at(const query_growth &growth, uint32_t position) {
    return 1 + growth.strength * log1pf((float)((position + (uint32_t)growth.offset) / (uint32_t)growth.period));
}

template <int N> static __global__ void finish_heads(const __grid_constant__ heads_job job, uint32_t n_runs) {
    size_t row = (size_t)blockIdx.x * blockDim.y + threadIdx.y;
    uint32_t padded_column = (blockIdx.y * blockDim.x + threadIdx.x) * N;
    uint32_t head = padded_column / job.padded_width, place = padded_column - head * job.padded_width;
    if (row >= job.n_rows || head >= job.n_heads)
        return;
    values<N> v = place < job.width ? turned<N>(job, row, head * job.width + place, place, n_runs) : values<N>{};
    float scale = job.growth.strength != 0 ? job.scale * growth_at(job.growth, job.positions[row]) : job.scale;
    UNROLLED
    for (float &x : v.at)
        x *= scale;
    if (job.out.type == CELL_FLOAT32)
        return store(row_of<float>(job.out, row) + padded_column, v);
    half *out = row_of<half>(job.out, row) + head * job.n_planes * job.padded_width + place;
    store(out, v);
    for (uint32_t plane = 1; plane < job.n_planes; plane++) {
        EACH (i, N)
            v.at[i] -= __half2float(__float2half_rn(v.at[i]));
        store(out + plane * job.padded_width, v);
    }
}

template <int N> static void launch_with(const heads_job *job, cudaStream_t stream) {
    uint32_t n_runs = job->norm.kind == NORM_NONE ? 0 : job->n_heads * job->width / job->norm.width;
    if (n_runs) {
        unsigned n_threads = threads_for(n_runs * LANES_PER_RUN, THREADS);
        dim3 grid(job->n_rows, divide_up(n_runs * LANES_PER_RUN, n_threads));
        measure_runs<N><<<grid, n_threads, 0, stream>>>(*job, n_runs);
    }
    size_t n_pieces = job->n_heads * job->padded_width / N, n_parts = divide_up(n_pieces, THREADS);
    dim3 block(divide_up(n_pieces, n_parts), THREADS / divide_up(n_pieces, n_parts));
    finish_heads<N><<<dim3(divide_up(job->n_rows, block.y), n_parts), block, 0, stream>>>(*job, n_runs);
}

void launch_heads(const heads_job *job, cudaStream_t stream) {
    size_t widths = job->width | job->n_pairs | (job->norm.kind == NORM_NONE ? 0 : job->norm.width);
    if (widths % CELLS_AT_ONCE == 0)
        launch_with<CELLS_AT_ONCE>(job, stream);
    else
        launch_with<1>(job, stream);
}
