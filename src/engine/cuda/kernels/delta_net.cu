/* The gated delta rule, token by token. A few lanes hold one column of a head's state in their registers. */
#include "engine/cuda/kernels/common.cuh"

constexpr unsigned THREADS = 256, LANES_PER_COLUMN = 8;

static __global__ void convolve(const __grid_constant__ delta_job job) {
    uint32_t channel = blockIdx.y * THREADS + threadIdx.x, width = job.net.conv_width;
    if (channel >= job.net.qkv.n_out)
        return;
    float sum = 0;
    for (uint32_t age = 0, row = blockIdx.x; age < width && row != NO_ROW_BEFORE;
         age++, row = job.indices.rows_before[row])
        sum = fmaf(load_one(job.qkv, row, channel), job.net.conv[(channel + 1) * width - 1 - age], sum);
    row_of<float>(job.convolved, blockIdx.x)[channel] = sum * sigmoid(sum);
}

void launch_delta_convolution(const delta_job *job, cudaStream_t stream) {
    size_t n_channels = job->net.qkv.n_out;
    convolve<<<dim3(job->n_rows, divide_up(n_channels, THREADS)), threads_for(n_channels, THREADS), 0, stream>>>(*job);
}

ON_CARD float softplus(float x) {
    return x > 20 ? x : log1pf(expf(x));
}

/* Visits the lane's N places of a key: its lane, and every LANES_PER_COLUMN on. */
template <int N, class Visit> ON_CARD void each_place(uint32_t key_dim, Visit visit) {
    EACH (i, N)
        if (uint32_t place = i * LANES_PER_COLUMN + threadIdx.x % LANES_PER_COLUMN; place < key_dim)
            visit(i, place);
}

/* Lanes past the last column repeat it, so that whole warps shuffle, but write nothing. */
template <int N> static __global__ __launch_bounds__(THREADS) void follow_rule(const __grid_constant__ delta_job job) {
    const delta_net &net = job.net;
    uint32_t key_dim = net.key_dim, value_dim = net.value_dim, n_key_heads = net.n_key_heads, head = blockIdx.y;
    uint32_t own_column = (blockIdx.x * blockDim.x + threadIdx.x) / LANES_PER_COLUMN;
    uint32_t column = head * value_dim + min(own_column, value_dim - 1);
    uint32_t key_head =
        net.key_heads_are_tiled ? head % n_key_heads : head / ((uint32_t)net.n_value_heads / n_key_heads);
    auto saved = [&](uint32_t slot) {
        size_t state = blockIdx.z * job.n_state_slots + slot - 1;
        return job.saved_states + (state * net.n_value_heads * value_dim + column) * key_dim;
    };
    float query_scale = rsqrtf((float)key_dim);
    for (size_t tree = blockIdx.z; tree < job.n_trees; tree += gridDim.z) {
        float state[N] = {};
        for (uint32_t row = job.tree_starts[tree], end = job.tree_starts[tree + 1]; row < end; row++) {
            uint32_t before = job.indices.rows_before[row], slot = job.indices.state_slots[row];
            if (before != NO_ROW_BEFORE && before != row - 1 && own_column < value_dim) {
                const float *from = saved(job.indices.state_slots[before]);
                each_place<N>(key_dim, [&](int i, uint32_t place) { state[i] = from[place]; });
            }
            const float *query = row_of<float>(job.convolved, row) + key_head * key_dim;
            float key[N] = {}, recalled = 0, answer = 0;
            each_place<N>(key_dim, [&](int i, uint32_t place) { key[i] = query[n_key_heads * key_dim + place]; });
            float value = row_of<float>(job.convolved, row)[2 * n_key_heads * key_dim + column];
            float decay = expf(net.decay_rate[head] * softplus(load_one(job.decay, row, head) + net.decay_bias[head]));
            float beta = sigmoid(load_one(job.beta, row, head));
            each_place<N>(key_dim, [&](int i, uint32_t) { recalled = fmaf(state[i], key[i], recalled); });
            float delta = (value - decay * across_lanes<LANES_PER_COLUMN>(recalled, sum_of())) * beta;
            each_place<N>(key_dim, [&](int i, uint32_t place) {
                state[i] = fmaf(delta, key[i], state[i] * decay);
                answer = fmaf(state[i], query[place], answer);
            });
            answer = across_lanes<LANES_PER_COLUMN>(answer, sum_of());
            if (own_column >= value_dim)
                continue;
            if (threadIdx.x % LANES_PER_COLUMN == 0)
                row_of<float>(job.out, row)[column] = answer * query_scale;
            if (slot)
                each_place<N>(key_dim, [&](int i, uint32_t place) { saved(slot)[place] = state[i]; });
        }
    }
}

void launch_delta_rule(const delta_job *job, cudaStream_t stream) {
    size_t n_lanes = job->net.value_dim * LANES_PER_COLUMN;
    unsigned n_threads = threads_for(n_lanes, THREADS);
    dim3 grid(divide_up(n_lanes, n_threads), job->net.n_value_heads,
              MIN(job->n_trees, (size_t)DELTA_MOST_TREES_AT_ONCE));
    if (job->net.key_dim <= DELTA_MOST_KEY_DIM / 2)
        follow_rule<DELTA_MOST_KEY_DIM / 2 / LANES_PER_COLUMN><<<grid, n_threads, 0, stream>>>(*job);
    else
        follow_rule<DELTA_MOST_KEY_DIM / LANES_PER_COLUMN><<<grid, n_threads, 0, stream>>>(*job);
}
