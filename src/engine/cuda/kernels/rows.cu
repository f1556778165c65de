/* All that lies between two products, in one pass: a block holds a row while it adds, activates,
 * norms and packs it. Weights are packed by the same kernel. */
#include "engine/cuda/kernels/common.cuh"

constexpr int MOST_THREADS = 512, MOST_WARPS = MOST_THREADS / WARP;
constexpr size_t STEP_COLUMNS = MOST_THREADS * CELLS_AT_ONCE, MOST_SHARED_BYTES = 96 << 10;
/* Rows are packed to a length under 2^6. */
constexpr int PACKED_LENGTH_EXPONENT = 6;

template <class Function> ON_CARD void apply(eight &v, Function function) {
    EACH (i, CELLS_AT_ONCE)
        v.at[i] = function(v.at[i], i);
}

/* Comparisons stand for fminf() and fmaxf(), which would hide a NaN. */
ON_CARD void activate(const row_job &job, eight &v, eight &factor) {
    float limit = job.limit;
    xielu c = job.curve;
    switch (job.function) {
    case ACTIVATION_SILU: return apply(v, [](float x, int) { return x * sigmoid(x); });
    case ACTIVATION_GELU_TANH:
        return apply(v, [](float x, int) { return x * sigmoid(x * fmaf(x * x, 0.0713548163f, 1.59576912f)); });
    case ACTIVATION_GELU_ERF: return apply(v, [](float x, int) { return 0.5f * x * (1 + erff(x * 0.707106781f)); });
    case ACTIVATION_CLAMPED_SWIGLU:
        apply(factor, [=](float x, int) { return (x > limit ? limit : x < -limit ? -limit : x) + 1; });
        apply(v, [=](float x, int) { return x > limit ? limit : x; });
        return apply(v, [](float x, int) { return x * sigmoid(1.702f * x); });
    case ACTIVATION_RELU: return apply(v, [](float x, int) { return x < 0 ? 0 : x; });
    case ACTIVATION_RELU_SQUARED: return apply(v, [](float x, int) { return x < 0 ? 0 : x * x; });
    case ACTIVATION_TANH: return apply(v, [](float x, int) { return tanhf(x); });
    case ACTIVATION_SIGMOID: return apply(v, [](float x, int) { return sigmoid(x); });
    case ACTIVATION_XIELU:
        return apply(v, [=](float x, int) {
            return c.beta * x + (x > 0 ? c.alpha_p * x * x : c.alpha_n * (expm1f(fminf(x, c.epsilon)) - x));
        });
    }
}

template <bool MULTIPLIES> ON_CARD eight take_step(const row_job &job, size_t row, uint32_t column) {
    size_t in_row = job.rows ? job.rows[row] : row;
    bool has_runs = MULTIPLIES && job.run > 1;
    fetched in = {}, second = {};
    if (!has_runs)
        in = fetch<CELLS_AT_ONCE>(job.in, in_row, column);
    if (job.other.cells)
        second = fetch<CELLS_AT_ONCE>(job.other, row, column);
    eight v = {}, other = {{1, 1, 1, 1, 1, 1, 1, 1}};
    if (has_runs)
        apply(v, [&](float, int i) { return load_one(job.in, in_row, min(column + i, job.n_columns - 1) / job.run); });
    else
        v = convert<CELLS_AT_ONCE>(job.in, in, column);
    if (job.other.cells)
        other = convert<CELLS_AT_ONCE>(job.other, second, column);
    if constexpr (MULTIPLIES) {
        if (job.step == ROW_ACTIVATE)
            activate(job, v, other);
        apply(v, [&](float x, int i) { return x * other.at[i]; });
    } else if (job.step == ROW_ADD) {
        apply(v, [&](float x, int i) { return x + other.at[i]; });
        store(row_of<float>(job.in, row) + column, v);
    }
    return v;
}

/* An orthonormal Walsh-Hadamard transform of a warp's values. It shares a large one's size among the others, so that
 * 8 bits resolve them all (Ashkboos et al. 2024, QuaRot). */
ON_CARD void spread(eight &v) {
    static_assert(ROW_SPREAD_COLUMNS == WARP * CELLS_AT_ONCE && ROW_SPREAD_COLUMNS == 16 * 16);
    UNROLLED
    for (int step = 1; step < CELLS_AT_ONCE; step *= 2) {
        eight old = v;
        apply(v, [&](float x, int i) { return old.at[i ^ step] + (i & step ? -x : x); });
    }
    UNROLLED
    for (unsigned step = 1; step < WARP; step *= 2) {
        float sign = threadIdx.x & step ? -1 : 1;
        apply(v, [=](float x, int) { return fmaf(sign, x, __shfl_xor_sync(ALL_LANES, x, step)); });
    }
    apply(v, [](float x, int) { return x / 16; });
}

/* Where a row waits: whatever leaves room for the most blocks at once, since those hide each other's reads. */
enum row_home { IN_REGISTERS, IN_SHARED, IN_LOCAL };

/* A thread's pieces of a row. */
template <row_home HOME> struct held_row {
    eight pieces[HOME == IN_LOCAL ? ROW_MOST_COLUMNS / STEP_COLUMNS : 1];
    uint32_t n_padded;

    template <class Visit> __device__ __forceinline__ void each(Visit visit) {
        uint32_t column = threadIdx.x * CELLS_AT_ONCE;
        if constexpr (HOME == IN_REGISTERS) {
            if (column < n_padded)
                visit(pieces[0], column);
        } else {
            extern __shared__ float4 shared_row[];
#pragma unroll 1
            for (eight *own = pieces; column < n_padded; column += blockDim.x * CELLS_AT_ONCE, own++) {
                eight v = HOME == IN_LOCAL ? *own : load_floats<CELLS_AT_ONCE>((float *)shared_row + column);
                visit(v, column);
                if (HOME == IN_LOCAL)
                    *own = v;
                else
                    store((float *)shared_row + column, v);
            }
        }
    }

    template <class Add> __device__ __forceinline__ float sum(Add add, float *room) {
        float total = 0;
        each([&](eight &v, uint32_t) {
            UNROLLED
            for (float x : v.at)
                total = add(total, x);
        });
        return across_block(total, sum_of(), room);
    }

    __device__ __forceinline__ float energy(float *room) {
        return sum([](float total, float x) { return fmaf(x, x, total); }, room);
    }
};

template <class Row> ON_CARD void normalize(Row &row, const normalizer &n, uint32_t n_columns) {
    __shared__ float room[2][MOST_WARPS];
    float share = __fdividef(1, (float)n_columns);
    if (n.kind == NORM_LAYER) {
        float mean = row.sum(sum_of(), room[0]) * share;
        row.each([=](eight &v, uint32_t column) {
            apply(v, [=](float x, int) { return x - mean; });
            fill_past_end(v, column, n_columns, 0);
        });
    }
    float factor = rsqrtf(row.energy(room[1]) * share + n.epsilon);
    row.each([&](eight &v, uint32_t column) {
        if (column >= n_columns)
            return;
        apply(v, [=](float x, int) { return x * factor; });
        if (n.gain) {
            eight gain = load_floats<CELLS_AT_ONCE>(n.gain + column);
            apply(v, [&](float x, int i) { return x * gain.at[i]; });
        }
        if (n.bias) {
            eight bias = load_floats<CELLS_AT_ONCE>(n.bias + column);
            apply(v, [&](float x, int i) { return x + bias.at[i]; });
        }
        fill_past_end(v, column, n_columns, 0);
    });
}

template <class Row> ON_CARD void write_floats(Row &row, const row_job &job) {
    row.each([&](eight &v, uint32_t column) {
        float *out = row_of<float>(job.out, blockIdx.x) + column;
        eight old = job.accumulates ? load_floats<CELLS_AT_ONCE>(out) : eight{};
        apply(v, [&](float x, int i) { return old.at[i] + job.scale * x; });
        store(out, v);
    });
}

/* The scale is a power of two, which rounds nothing. */
template <class Row> ON_CARD void write_halves(Row &row, const row_job &job) {
    __shared__ float room[MOST_WARPS];
    int length_exponent = (int)((__float_as_uint(row.energy(room)) >> 23 & 255) + 1) / 2 - 63;
    int shift = PACKED_LENGTH_EXPONENT - length_exponent;
    float factor = __int_as_float((127 + shift) << 23);
    row.each([&](eight &v, uint32_t column) {
        apply(v, [=](float x, int) { return x * factor; });
        store(row_of<half>(job.out, blockIdx.x) + column, v);
    });
    if (threadIdx.x == 0)
        job.out.row_scales[blockIdx.x] = job.scale * __int_as_float((127 - shift) << 23);
}

/* Magnitudes are compared as integers, so that a NaN wins and reaches the scale. */
template <class Row> ON_CARD void write_bytes(Row &row, const row_job &job) {
    __shared__ uint32_t room[MOST_WARPS];
    uint32_t largest_bits = __float_as_uint(1e-30f);
    row.each([&](eight &v, uint32_t) {
        spread(v);
        UNROLLED
        for (float x : v.at)
            largest_bits = max(largest_bits, __float_as_uint(x) & INT32_MAX);
    });
    float largest = __uint_as_float(across_block(largest_bits, larger_of(), room)), factor = __fdividef(127, largest);
    row.each([&](eight &v, uint32_t column) {
        uint32_t words[2] = {};
        EACH (i, CELLS_AT_ONCE)
            words[i / 4] |= (uint32_t)(__float2int_rn(v.at[i] * factor) & 255) << i % 4 * 8;
        *(uint2 *)(row_of<int8_t>(job.out, blockIdx.x) + column) = make_uint2(words[0], words[1]);
    });
    if (threadIdx.x == 0)
        job.out.row_scales[blockIdx.x] = job.scale * largest * (1.0f / 127);
}

template <row_home HOME, bool MULTIPLIES>
static __global__ __launch_bounds__(MOST_THREADS, 2) void transform_row(const __grid_constant__ row_job job) {
    held_row<HOME> row;
    row.n_padded = job.out.stride;
    row.each([&](eight &v, uint32_t column) {
        v = column < job.n_columns ? take_step<MULTIPLIES>(job, blockIdx.x, column) : eight{};
        fill_past_end(v, column, job.n_columns, 0);
    });
    if (!MULTIPLIES && job.norm.kind != NORM_NONE)
        normalize(row, job.norm, job.n_columns);
    if (job.out.type == CELL_FLOAT32)
        write_floats(row, job);
    else if (job.out.type == CELL_FLOAT16)
        write_halves(row, job);
    else if constexpr (!MULTIPLIES)
        write_bytes(row, job);
}

template <row_home HOME> static void launch_with(const row_job *job, cudaStream_t stream) {
    bool multiplies = job->step == ROW_MULTIPLY || job->step == ROW_ACTIVATE;
    auto kernel = multiplies ? transform_row<HOME, true> : transform_row<HOME, false>;
    size_t n_steps = divide_up(job->out.stride, STEP_COLUMNS);
    unsigned n_threads = threads_for(divide_up(job->out.stride, n_steps * CELLS_AT_ONCE), MOST_THREADS);
    size_t shared_bytes = HOME == IN_SHARED ? job->out.stride * sizeof(float) : 0;
    if (!shared_bytes || !cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, MOST_SHARED_BYTES))
        kernel<<<job->n_rows, n_threads, shared_bytes, stream>>>(*job);
}

void launch_rows(const row_job *job, cudaStream_t stream) {
    if (job->out.stride <= STEP_COLUMNS)
        launch_with<IN_REGISTERS>(job, stream);
    else if (job->out.stride * sizeof(float) <= MOST_SHARED_BYTES)
        launch_with<IN_SHARED>(job, stream);
    else
        launch_with<IN_LOCAL>(job, stream);
}

cudaError_t find_code_for_card(void) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, transform_row<IN_REGISTERS, false>);
}
