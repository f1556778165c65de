/* What comes before and after RWKV-7's recurrence. A warp takes one head of one row. */
#include "engine/cuda/kernels/mixers.cuh"

constexpr unsigned THREADS = 256;

struct row_head {
    size_t row;
    uint32_t first, end; /* Columns. */

    __device__ row_head(const rwkv_job &job) {
        size_t warp = ((size_t)blockIdx.x * THREADS + threadIdx.x) / WARP;
        row = warp / job.state.n_heads;
        first = warp % job.state.n_heads * job.state.key_dim;
        end = first + job.state.key_dim;
    }
    template <class Visit> __device__ void each(Visit visit) const {
        for (uint32_t column = first + threadIdx.x % WARP; column < end; column += WARP)
            visit(column);
    }
    template <class Term> __device__ float sum(Term term) const {
        float total = 0;
        each([&](uint32_t column) { total += term(column); });
        return across_lanes(total, sum_of());
    }
};

static __global__ void prepare_inputs(const __grid_constant__ rwkv_job job) {
    row_head h(job);
    if (h.row >= job.n_rows)
        return;
    float energy = h.sum([&](uint32_t i) {
        float removal = load_one(job.key, h.row, i) * job.removal_gain[i];
        return removal * removal;
    });
    float to_unit = 1 / fmaxf(sqrtf(energy), RWKV_LEAST_LENGTH);
    h.each([&](uint32_t i) {
        float key = load_one(job.key, h.row, i), value = load_one(job.value, h.row, i);
        float rate = sigmoid(load_one(job.rate, h.row, i)), removal = key * job.removal_gain[i] * to_unit;
        if (job.blend.cells)
            value += sigmoid(load_one(job.blend, h.row, i)) * (load_one(job.first_value, h.row, i) - value);
        row_of<float>(job.state.keys, h.row)[i] = key * fmaf(rate - 1, job.rate_gain[i], 1);
        row_of<float>(job.state.values, h.row)[i] = value;
        row_of<float>(job.state.decays, h.row)[i] = expf(RWKV_LEAST_LOG_DECAY * sigmoid(load_one(job.decay, h.row, i)));
        row_of<float>(job.state.removals, h.row)[i] = removal;
        row_of<float>(job.state.replacements, h.row)[i] = -removal * rate;
    });
}

static __global__ void finish_outputs(const __grid_constant__ rwkv_job job) {
    row_head h(job);
    if (h.row >= job.n_rows)
        return;
    float *out = row_of<float>(job.state.out, h.row), n = (float)job.state.key_dim;
    const float *query = row_of<float>(job.state.queries, h.row), *key = row_of<float>(job.state.keys, h.row);
    float mean = h.sum([&](uint32_t i) { return out[i]; }) / n;
    float factor = rsqrtf(h.sum([&](uint32_t i) { return (out[i] - mean) * (out[i] - mean); }) / n + job.norm.epsilon);
    float bonus = h.sum([&](uint32_t i) { return query[i] * key[i] * job.bonus[i]; });
    h.each([&](uint32_t i) {
        float normed = fmaf((out[i] - mean) * factor, job.norm.gain[i], job.norm.bias[i]);
        out[i] = fmaf(bonus, row_of<float>(job.state.values, h.row)[i], normed);
    });
}

static unsigned count_blocks(const rwkv_job *job) {
    return divide_up(job->n_rows * job->state.n_heads * WARP, THREADS);
}

void launch_rwkv_inputs(const rwkv_job *job, cudaStream_t stream) {
    prepare_inputs<<<count_blocks(job), THREADS, 0, stream>>>(*job);
}

void launch_rwkv_outputs(const rwkv_job *job, cudaStream_t stream) {
    finish_outputs<<<count_blocks(job), THREADS, 0, stream>>>(*job);
}
