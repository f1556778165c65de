/* Decodes weights with the formats' own functions, which the CPU compiles too. */
#include "engine/cuda/kernels/common.cuh"

extern "C" {
#include "engine/cuda/kernels/decode.h"
}

constexpr unsigned THREADS = 256;
constexpr int OUTS_PER_THREAD = 8;

ON_CARD size_t stored_row(const decode_job &job, size_t row) {
    return job.first_row + (job.rows ? job.rows[row] : row);
}

/* The first of the blocks that hold a row's columns. */
template <class Format> ON_CARD const uint8_t *first_block(const decode_job &job, size_t row) {
    size_t index = (stored_row(job, row) * job.stored.n_columns + job.first_column) / Format::N_VALUES;
    return job.stored.parts[STORAGE_VALUES].bytes + index * Format::N_BYTES;
}

/* Neighbouring threads take neighbouring values of a row. */
template <class Format>
static __global__ void decode_numbers(const __grid_constant__ decode_job job, uint32_t n_blocks) {
    const uint8_t *blocks = first_block<Format>(job, blockIdx.x);
    float *out = row_of<float>(job.out, blockIdx.x);
    for (uint32_t block = threadIdx.x; block < n_blocks; block += blockDim.x) {
        float decoded[Format::N_VALUES];
        Format::decode(blocks + block * Format::N_BYTES, decoded);
        EACH (i, Format::N_VALUES) {
            uint32_t column = block * Format::N_VALUES + i - job.first_column % Format::N_VALUES;
            if (column < job.n_columns)
                out[column] = decoded[i];
        }
    }
}

template <class Format> constexpr unsigned BLOCKS_AT_ONCE = MIN(THREADS, 8192 / Format::N_VALUES);

/* A thread decodes a block into shared memory, and then each warp writes whole lines. */
template <class Format>
static __global__ void decode_blocks(const __grid_constant__ decode_job job, uint32_t n_blocks) {
    constexpr unsigned N = BLOCKS_AT_ONCE<Format>;
    __shared__ float decoded[N][Format::N_VALUES + 1];
    __shared__ uint2 places[N];
    uint32_t first = blockIdx.x * N, n_here = min(N, (uint32_t)job.n_rows * n_blocks - first);
    if (threadIdx.x < n_here) {
        uint32_t row = (first + threadIdx.x) / n_blocks, block = (first + threadIdx.x) % n_blocks;
        Format::decode(first_block<Format>(job, row) + block * Format::N_BYTES, decoded[threadIdx.x]);
        places[threadIdx.x] = make_uint2(row, block * Format::N_VALUES - job.first_column % Format::N_VALUES);
    }
    __syncthreads();
    for (uint32_t block = threadIdx.x / WARP; block < n_here; block += N / WARP) {
        uint2 place = places[block];
        UNROLLED
        for (uint32_t line = 0; line < Format::N_VALUES; line += WARP) {
            uint32_t i = line + threadIdx.x % WARP;
            if (place.y + i < job.n_columns)
                row_of<float>(job.out, place.x)[place.y + i] = decoded[block][i];
        }
    }
}

template <class Format> static void launch_format(const decode_job *job, cudaStream_t stream) {
    uint32_t n_blocks = divide_up(job->first_column % Format::N_VALUES + job->n_columns, Format::N_VALUES);
    if constexpr (Format::N_VALUES < WARP) {
        unsigned n_threads = threads_for(divide_up(n_blocks, CELLS_AT_ONCE), THREADS);
        decode_numbers<Format><<<job->n_rows, n_threads, 0, stream>>>(*job, n_blocks);
    } else {
        static_assert(Format::N_VALUES % WARP == 0);
        constexpr unsigned N = BLOCKS_AT_ONCE<Format>;
        decode_blocks<Format><<<divide_up(job->n_rows * n_blocks, N), N, 0, stream>>>(*job, n_blocks);
    }
}

#define DESCRIBE_FORMAT(name, gguf_type, block, n_values, n_bytes)                                                     \
    struct format_##block {                                                                                            \
        static constexpr int N_VALUES = n_values, N_BYTES = n_bytes;                                                   \
        ON_CARD void decode(const uint8_t *in, float *out) { block_##block(in, out); }                                 \
    };
FOR_EACH_BLOCK_FORMAT(DESCRIBE_FORMAT)

static __global__ void unpack_and_scale(const __grid_constant__ decode_job job) {
    size_t row = stored_row(job, blockIdx.x);
    for (uint32_t column = threadIdx.x * CELLS_AT_ONCE; column < job.n_columns; column += blockDim.x * CELLS_AT_ONCE) {
        float *out = row_of<float>(job.out, blockIdx.x) + column;
        uint32_t n = min(job.n_columns - column, (uint32_t)CELLS_AT_ONCE);
        if (job.stored.codes.n_bits)
            storage_unpack(&job.stored, row, job.first_column + column, n, out);
        if (job.stored.parts[STORAGE_SCALES].bytes)
            storage_scale(&job.stored, row, job.first_column + column, n, out);
    }
}

void launch_decode(const decode_job *job, cudaStream_t stream) {
#define LAUNCH_FORMAT(name, gguf_type, block, n_values, n_bytes)                                                       \
    case BLOCK_##block: launch_format<format_##block>(job, stream); break;
    switch (job->stored.codes.n_bits ? BLOCK_NONE : job->stored.parts[STORAGE_VALUES].format) {
        FOR_EACH_BLOCK_FORMAT(LAUNCH_FORMAT)
    case BLOCK_NONE: break;
    }
    unsigned n_threads = threads_for(divide_up(job->n_columns, CELLS_AT_ONCE), THREADS);
    if (job->stored.codes.n_bits || job->stored.parts[STORAGE_SCALES].bytes)
        unpack_and_scale<<<job->n_rows, n_threads, 0, stream>>>(*job);
}

/* In the kernels below, a thread takes one input of several outputs. */

static dim3 grid_for(size_t n_outs, size_t n_in) {
    return dim3(divide_up(n_outs, OUTS_PER_THREAD), divide_up(n_in, THREADS));
}

static __global__ void transpose(const __grid_constant__ transpose_job job) {
    uint32_t input = blockIdx.y * THREADS + threadIdx.x, first = blockIdx.x * OUTS_PER_THREAD;
    for (uint32_t out = first; out < min(first + OUTS_PER_THREAD, (uint32_t)job.n_outs) && input < job.n_in; out++) {
        uint32_t place = (uint32_t)(job.first_place + (job.places ? job.places[out] : out));
        row_of<float>(job.out, out)[input] =
            row_of<float>(job.in, (size_t)(place / job.n_columns) * job.n_in + input)[place % job.n_columns];
    }
}

void launch_transpose(const transpose_job *job, cudaStream_t stream) {
    transpose<<<grid_for(job->n_outs, job->n_in), threads_for(job->n_in, THREADS), 0, stream>>>(*job);
}

static __global__ void add_low_rank(const __grid_constant__ addition_job job) {
    uint32_t input = blockIdx.y * THREADS + threadIdx.x, first = blockIdx.x * OUTS_PER_THREAD;
    if (input >= job.n_in)
        return;
    float sums[OUTS_PER_THREAD] = {};
    for (size_t k = 0; k < job.addition.rank; k++) {
        float down = job.addition.down[k * job.n_in + input];
        EACH (i, OUTS_PER_THREAD)
            if (first + i < job.n_outs)
                sums[i] = fmaf(job.addition.up[(first + i) * job.addition.rank + k], down, sums[i]);
    }
    EACH (i, OUTS_PER_THREAD)
        if (first + i < job.n_outs)
            row_of<float>(job.out, first + i)[input] += sums[i];
}

void launch_addition(const addition_job *job, cudaStream_t stream) {
    add_low_rank<<<grid_for(job->n_outs, job->n_in), threads_for(job->n_in, THREADS), 0, stream>>>(*job);
}
