/* What every kernel needs: the engine's C headers, reading and writing views, and sums across threads. */
#pragma once

#include <cuda_fp16.h>
#include <float.h>
#include <glib.h>
#include <jansson.h>
#include <math.h>

#define ON_CARD static __device__ __forceinline__
#define BATCH_FUNCTION ON_CARD
#define BLOCK_FUNCTION ON_CARD
#define ROUTING_FUNCTION ON_CARD
#define UNROLLED _Pragma("unroll")

extern "C" {
#include "base/rounding.h"
#include "engine/cuda/kernels/jobs.h"
#include "formats/blocks.h"
}

constexpr unsigned WARP = 32, ALL_LANES = ~0u;
constexpr float LOG2_E = 1.44269504f;

/* Enough whole warps for n_items, but no more than `most`. */
static inline unsigned threads_for(size_t n_items, size_t most) {
    return (unsigned)MIN(round_up(n_items, WARP), most);
}

/* N neighbouring values of a row, where N is 1 or CELLS_AT_ONCE. */
template <int N> struct values { float at[N]; };
typedef values<CELLS_AT_ONCE> eight;

template <class T> ON_CARD T *row_of(const view &v, size_t row) {
    return (T *)v.cells + row * v.stride;
}

ON_CARD uint32_t pack_halves(float low, float high) {
    __half2_raw both = __floats2half2_rn(low, high);
    return both.x | (uint32_t)both.y << 16;
}

ON_CARD float half_in(uint32_t word, int which) {
    __half_raw bits;
    bits.x = (unsigned short)(word >> 16 * which);
    return __half2float(bits);
}

template <int N> ON_CARD values<N> load_floats(const float *from) {
    if constexpr (N == 1) {
        return {{*from}};
    } else {
        float4 a = ((const float4 *)from)[0], b = ((const float4 *)from)[1];
        return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
    }
}

template <int N> ON_CARD void store(float *to, const values<N> &v) {
    if constexpr (N == 1) {
        *to = v.at[0];
    } else {
        ((float4 *)to)[0] = make_float4(v.at[0], v.at[1], v.at[2], v.at[3]);
        ((float4 *)to)[1] = make_float4(v.at[4], v.at[5], v.at[6], v.at[7]);
    }
}

template <int N> ON_CARD void store(half *to, const values<N> &v) {
    if constexpr (N == 1)
        *to = __float2half_rn(v.at[0]);
    else
        *(uint4 *)to = make_uint4(pack_halves(v.at[0], v.at[1]), pack_halves(v.at[2], v.at[3]),
                                  pack_halves(v.at[4], v.at[5]), pack_halves(v.at[6], v.at[7]));
}

/* Cells on their way from memory. Fetching several before converting any lets their waits overlap. */
struct fetched {
    uint4 low, high;
    float row_scale;
};

template <int N> ON_CARD fetched fetch(const view &v, size_t row, uint32_t column) {
    fetched f = {};
    f.row_scale = v.row_scales ? v.row_scales[row] : 1;
    if constexpr (N == 1) {
        f.low.x = v.type == CELL_FLOAT16 ? row_of<uint16_t>(v, row)[column] : row_of<uint32_t>(v, row)[column];
    } else {
        const uint4 *from = (const uint4 *)(row_of<char>(v, v.type == CELL_FLOAT16 ? 2 * row : 4 * row) +
                                            (v.type == CELL_FLOAT16 ? 2 * column : 4 * column));
        f.low = from[0];
        if (v.type != CELL_FLOAT16)
            f.high = from[1];
    }
    return f;
}

template <int N> ON_CARD values<N> convert(const view &v, const fetched &f, uint32_t column) {
    const uint32_t words[] = {f.low.x, f.low.y, f.low.z, f.low.w, f.high.x, f.high.y, f.high.z, f.high.w};
    values<N> out;
    if (v.type == CELL_FLOAT16)
        EACH (i, N)
            out.at[i] = half_in(words[i / 2], i % 2);
    else if (v.type == CELL_INT32)
        EACH (i, N)
            out.at[i] = (float)(int)words[i];
    else
        EACH (i, N)
            out.at[i] = __uint_as_float(words[i]);
    float scale = f.row_scale * v.scale;
    EACH (i, N)
        out.at[i] *= scale;
    if (v.column_scales) {
        values<N> scales = load_floats<N>(v.column_scales + column);
        EACH (i, N)
            out.at[i] *= scales.at[i];
    }
    if (v.bias) {
        values<N> bias = load_floats<N>(v.bias + column);
        EACH (i, N)
            out.at[i] += bias.at[i];
    }
    return out;
}

/* The column is a multiple of N. Past the row's end lies garbage. */
template <int N> ON_CARD values<N> load(const view &v, size_t row, uint32_t column) {
    return convert<N>(v, fetch<N>(v, row, column), column);
}

ON_CARD float load_one(const view &v, size_t row, uint32_t column) {
    return load<1>(v, row, column).at[0];
}

ON_CARD void fill_past_end(eight &v, uint32_t column, uint32_t n_columns, float filler) {
    if (column + CELLS_AT_ONCE > n_columns)
        EACH (i, CELLS_AT_ONCE)
            v.at[i] = column + i < n_columns ? v.at[i] : filler;
}

ON_CARD float power_of_two(float x) {
    float y;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

ON_CARD float sigmoid(float x) {
    return __fdividef(1, 1 + power_of_two(-LOG2_E * x));
}

/* The quick way is off by up to 2e-7 of the cap, however small x is. */
template <bool IS_EXACT = false> ON_CARD float soft_capped(float x, float cap) {
    float share = x * __fdividef(1, cap);
    return IS_EXACT ? cap * tanhf(share) : fmaf(2 * cap, sigmoid(2 * share), -cap);
}

struct sum_of {
    template <class T> __device__ T operator()(T a, T b) const { return a + b; }
};

struct larger_of {
    template <class T> __device__ T operator()(T a, T b) const { return max(a, b); }
};

/* Each of N_LANES neighbouring lanes gets the same result. */
template <int N_LANES = WARP, class T, class Combine> ON_CARD T across_lanes(T x, Combine combine) {
    UNROLLED
    for (int step = N_LANES / 2; step; step /= 2)
        x = combine(x, __shfl_xor_sync(ALL_LANES, x, step));
    return x;
}

/* Every thread must call it. `room` is shared memory with a place for each warp, which no other call uses. */
template <class T, class Combine> ON_CARD T across_block(T x, Combine combine, T *room) {
    x = across_lanes(x, combine);
    if (threadIdx.x % WARP == 0)
        room[threadIdx.x / WARP] = x;
    __syncthreads();
    x = room[0];
#pragma unroll 1
    for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
        x = combine(x, room[warp]);
    return x;
}
