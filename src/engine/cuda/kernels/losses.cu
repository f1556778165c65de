/* The log-softmax, a slice of the vocabulary at a time. A warp takes a row. */
#include "engine/cuda/kernels/common.cuh"

constexpr unsigned ROWS_PER_BLOCK = 4, STEP = WARP * CELLS_AT_ONCE;
constexpr int N_IN_FLIGHT = 2;

ON_CARD float finished(const loss_job &job, float logit) {
    return job.soft_cap > 0 ? soft_capped(logit * job.scale, job.soft_cap) : logit * job.scale;
}

ON_CARD eight logits_of(const loss_job &job, const fetched &cells, uint32_t column) {
    eight v = convert<CELLS_AT_ONCE>(job.logits, cells, column);
    if (job.soft_cap > 0 || job.scale != 1)
        EACH (i, CELLS_AT_ONCE)
            v.at[i] = finished(job, v.at[i]);
    fill_past_end(v, column, job.n_tokens, -FLT_MAX);
    return v;
}

ON_CARD float exponential(float x) {
    return power_of_two(x * LOG2_E);
}

ON_CARD double log_total(const logit_sums &sums) {
    return sums.highest + log(sums.total);
}

static __global__ void sum_logits(const __grid_constant__ loss_job job) {
    size_t row = (size_t)blockIdx.x * ROWS_PER_BLOCK + threadIdx.x / WARP;
    if (row >= job.n_rows)
        return;
    float highest = -FLT_MAX, total = 0;
    for (uint32_t first = threadIdx.x % WARP * CELLS_AT_ONCE; first < job.n_tokens; first += N_IN_FLIGHT * STEP) {
        fetched cells[N_IN_FLIGHT] = {};
        EACH (i, N_IN_FLIGHT)
            if (first + i * STEP < job.n_tokens)
                cells[i] = fetch<CELLS_AT_ONCE>(job.logits, row, first + i * STEP);
        EACH (i, N_IN_FLIGHT) {
            if (first + i * STEP >= job.n_tokens)
                continue;
            eight v = logits_of(job, cells[i], first + i * STEP);
            float before = highest, sum = 0;
            UNROLLED
            for (float x : v.at)
                highest = fmaxf(highest, x);
            UNROLLED
            for (float x : v.at)
                sum += exponential(x - highest);
            total = fmaf(total, exponential(before - highest), sum);
        }
    }
    logit_sums sums = job.first_token ? job.sums[row] : logit_sums{0, -FLT_MAX, 0};
    float top = fmaxf(sums.highest, across_lanes(highest, larger_of()));
    total = across_lanes(total * exponential(highest - top), sum_of());
    if (threadIdx.x % WARP)
        return;
    sums.total = sums.total * expf(sums.highest - top) + total;
    sums.highest = top;
    if (uint32_t target = job.targets[row] - job.first_token; target < job.n_tokens)
        sums.target_logit = finished(job, load_one(job.logits, row, target));
    job.sums[row] = sums;
    job.nats[row] = (float)(log_total(sums) - sums.target_logit);
}

void launch_losses(const loss_job *job, cudaStream_t stream) {
    sum_logits<<<divide_up(job->n_rows, ROWS_PER_BLOCK), ROWS_PER_BLOCK * WARP, 0, stream>>>(*job);
}

/* Of equal logits the first token wins. */
struct top_token {
    float logit;
    uint32_t token;

    __device__ void consider(float other_logit, uint32_t other_token) {
        if (other_logit > logit || (other_logit == logit && other_token < token))
            logit = other_logit, token = other_token;
    }
};

static __global__ void compare_logits(const __grid_constant__ comparison_job job) {
    size_t row = (size_t)blockIdx.x * ROWS_PER_BLOCK + threadIdx.x / WARP;
    if (row >= job.own.n_rows)
        return;
    logit_sums own_sums = job.own.sums[row], reference_sums = job.reference.sums[row];
    logit_differences d =
        job.own.first_token ? job.differences[row] : logit_differences{0, -FLT_MAX, {-FLT_MAX, -FLT_MAX}, {}};
    top_token tops[2] = {{d.top_logits[0], d.top_tokens[0]}, {d.top_logits[1], d.top_tokens[1]}};
    float difference = 0;
    for (uint32_t column = threadIdx.x % WARP * CELLS_AT_ONCE; column < job.own.n_tokens; column += STEP) {
        fetched own_cells = fetch<CELLS_AT_ONCE>(job.own.logits, row, column);
        fetched reference_cells = fetch<CELLS_AT_ONCE>(job.reference.logits, row, column);
        eight own = logits_of(job.own, own_cells, column),
              reference = logits_of(job.reference, reference_cells, column);
        EACH (i, CELLS_AT_ONCE) {
            float weight = exponential(reference.at[i] - reference_sums.highest);
            difference = fmaf(weight, reference.at[i] - own.at[i], difference);
            tops[0].consider(own.at[i], job.own.first_token + column + i);
            tops[1].consider(reference.at[i], job.own.first_token + column + i);
        }
    }
    difference = across_lanes(difference, sum_of());
    EACH (i, 2) {
        UNROLLED
        for (unsigned step = 1; step < WARP; step *= 2) {
            float logit = __shfl_xor_sync(ALL_LANES, tops[i].logit, step);
            tops[i].consider(logit, __shfl_xor_sync(ALL_LANES, tops[i].token, step));
        }
        d.top_logits[i] = tops[i].logit;
        d.top_tokens[i] = tops[i].token;
    }
    if (threadIdx.x % WARP)
        return;
    d.difference = d.difference * expf(d.highest - reference_sums.highest) + difference;
    d.highest = reference_sums.highest;
    job.differences[row] = d;
    /* KL = sum of p (reference logit - logit), less the difference of the two log totals. */
    double divergence = d.difference / reference_sums.total + (log_total(own_sums) - log_total(reference_sums));
    job.comparisons[row] = {job.own.nats[row], job.reference.nats[row], divergence < 0 ? 0 : (float)divergence,
                            d.top_tokens[0] == d.top_tokens[1]};
}

void launch_comparison(const comparison_job *job, cudaStream_t stream) {
    compare_logits<<<divide_up(job->own.n_rows, ROWS_PER_BLOCK), ROWS_PER_BLOCK * WARP, 0, stream>>>(*job);
}
