/* The recurrent mixers, token by token. A few lanes hold one column of a head's state in their registers. */
#include "engine/cuda/kernels/mixers.cuh"

constexpr unsigned THREADS = 256, LANES_PER_COLUMN = 8;

/* Visits the lane's N places of a key: its lane, and every LANES_PER_COLUMN on. */
template <int N, class Visit> ON_CARD void each_place(uint32_t key_dim, Visit visit) {
    EACH (i, N)
        if (uint32_t place = i * LANES_PER_COLUMN + threadIdx.x % LANES_PER_COLUMN; place < key_dim)
            visit(i, place);
}

template <int N> ON_CARD float read_state(const float (&state)[N], const float *weights, uint32_t key_dim) {
    float sum = 0;
    each_place<N>(key_dim, [&](int i, uint32_t place) { sum = fmaf(state[i], weights[place], sum); });
    return across_lanes<LANES_PER_COLUMN>(sum, sum_of());
}

ON_CARD float time_step(const recurrence_job &job, uint32_t row, uint32_t head) {
    float x = load_one(job.steps, row, head) + job.step_bias[head];
    return x > 20 ? x : log1pf(expf(x));
}

/* Takes one row into the state, and returns the column's output. */
template <mixer_kind KIND, int N>
ON_CARD float take_row(const recurrence_job &job, float (&state)[N], uint32_t row, uint32_t head, uint32_t first_key,
                       float value) {
    const float *query = row_of<float>(job.queries, row) + first_key, *key = row_of<float>(job.keys, row) + first_key;
    uint32_t key_dim = job.key_dim;
    if constexpr (KIND == MIXER_RWKV) {
        const float *decays = row_of<float>(job.decays, row) + first_key;
        const float *replacements = row_of<float>(job.replacements, row) + first_key;
        float recalled = read_state(state, row_of<float>(job.removals, row) + first_key, key_dim);
        each_place<N>(key_dim, [&](int i, uint32_t place) {
            state[i] = fmaf(value, key[place], fmaf(recalled, replacements[place], state[i] * decays[place]));
        });
        return read_state(state, query, key_dim);
    } else {
        float step = time_step(job, row, head);
        if constexpr (KIND == MIXER_MAMBA)
            step = fminf(fmaxf(step, job.least_step), job.most_step);
        float decay = expf(job.decay_rate[head] * step), written = step * value;
        if constexpr (KIND == MIXER_DELTA_NET)
            written = (value - decay * read_state(state, key, key_dim)) * sigmoid(load_one(job.betas, row, head));
        each_place<N>(key_dim, [&](int i, uint32_t place) { state[i] = fmaf(written, key[place], state[i] * decay); });
        float answer = read_state(state, query, key_dim);
        return KIND == MIXER_MAMBA ? fmaf(job.skip[head], value, answer) : answer * rsqrtf((float)key_dim);
    }
}

/* Lanes past the last column repeat it, so that whole warps shuffle, but write nothing. */
template <mixer_kind KIND, int N>
static __global__ __launch_bounds__(THREADS, 1) void follow_rows(const __grid_constant__ recurrence_job job) {
    uint32_t key_dim = job.key_dim, value_dim = job.value_dim, head = blockIdx.y;
    uint32_t own_column = (blockIdx.x * blockDim.x + threadIdx.x) / LANES_PER_COLUMN;
    uint32_t column = head * value_dim + min(own_column, value_dim - 1);
    uint32_t key_head = job.key_heads_are_tiled ? head % job.n_key_heads : head / (job.n_heads / job.n_key_heads);
    auto saved = [&](uint32_t slot) {
        size_t state = blockIdx.z * job.n_state_slots + slot - 1;
        return job.saved_states + (state * job.n_heads * value_dim + column) * key_dim;
    };
    for (size_t tree = blockIdx.z; tree < job.n_trees; tree += gridDim.z) {
        float state[N] = {};
        for (uint32_t row = job.tree_starts[tree], end = job.tree_starts[tree + 1]; row < end; row++) {
            uint32_t before = job.indices.rows_before[row], slot = job.indices.state_slots[row];
            if (before != NO_ROW_BEFORE && before != row - 1 && own_column < value_dim) {
                const float *from = saved(job.indices.state_slots[before]);
                each_place<N>(key_dim, [&](int i, uint32_t place) { state[i] = from[place]; });
            }
            float value = row_of<float>(job.values, row)[column];
            float answer = take_row<KIND>(job, state, row, head, key_head * key_dim, value);
            if (own_column >= value_dim)
                continue;
            if (threadIdx.x % LANES_PER_COLUMN == 0)
                row_of<float>(job.out, row)[column] = answer;
            if (slot)
                each_place<N>(key_dim, [&](int i, uint32_t place) { saved(slot)[place] = state[i]; });
        }
    }
}

template <mixer_kind KIND> static void launch(const recurrence_job *job, cudaStream_t stream) {
    constexpr int MOST_PLACES = RECURRENCE_MOST_KEY_DIM / LANES_PER_COLUMN;
    size_t n_lanes = job->value_dim * LANES_PER_COLUMN;
    unsigned n_threads = threads_for(n_lanes, THREADS);
    dim3 grid(divide_up(n_lanes, n_threads), job->n_heads, MIN(job->n_trees, (size_t)RECURRENCE_MOST_TREES_AT_ONCE));
    if (job->key_dim <= RECURRENCE_MOST_KEY_DIM / 4)
        follow_rows<KIND, MOST_PLACES / 4><<<grid, n_threads, 0, stream>>>(*job);
    else if (job->key_dim <= RECURRENCE_MOST_KEY_DIM / 2)
        follow_rows<KIND, MOST_PLACES / 2><<<grid, n_threads, 0, stream>>>(*job);
    else
        follow_rows<KIND, MOST_PLACES><<<grid, n_threads, 0, stream>>>(*job);
}

void launch_recurrence(const recurrence_job *job, cudaStream_t stream) {
    if (job->kind == MIXER_RWKV)
        launch<MIXER_RWKV>(job, stream);
    else if (job->kind == MIXER_MAMBA)
        launch<MIXER_MAMBA>(job, stream);
    else
        launch<MIXER_DELTA_NET>(job, stream);
}
