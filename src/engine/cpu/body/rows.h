/* Kernels that work along one row. */
#pragma once

#include "engine/cpu/body/vector.h"

/* Sums run in this many independent chains, to hide the latency of each addition. */
enum { N_CHAINS = 4 };

#define FOR_EACH_VECTOR(i, n) for (size_t i = 0; (i) < (n); (i) += LANES)

/* Evaluates step for each vector at i, with `sum` naming its chain. */
#define REDUCE(result, start, merge, n, step)                                                                          \
    floats chains_[N_CHAINS] = {start, start, start, start};                                                           \
    for (size_t base_ = 0; base_ < (n); base_ += N_CHAINS * LANES)                                                     \
        UNROLLED                                                                                                       \
    for (size_t c_ = 0, i = base_; c_ < N_CHAINS; c_++, i += LANES)                                                    \
        if (i < (n)) {                                                                                                 \
            floats sum = chains_[c_];                                                                                  \
            chains_[c_] = (step);                                                                                      \
        }                                                                                                              \
    floats result = merge(merge(chains_[0], chains_[1]), merge(chains_[2], chains_[3]))

INLINE floats plus(floats a, floats b) {
    return a + b;
}

static float dot(const float *a, const float *b, size_t n) {
    REDUCE(total, splat(0), plus, n, fused(load_some(a + i, n - i), load_some(b + i, n - i), sum));
    return sum_lanes(total);
}

INLINE floats square_below(floats v, float limit) {
    return choose(v * v < limit, v * v, splat(0));
}

static float energy_below(const float *values, size_t n, float limit) {
    REDUCE(total, splat(0), plus, n, sum + square_below(load_some(values + i, n - i), limit));
    return sum_lanes(total);
}

static float mean(const float *values, size_t n) {
    REDUCE(total, splat(0), plus, n, sum + load_some(values + i, n - i));
    return sum_lanes(total) / (float)n;
}

static float largest(const float *values, size_t n) {
    REDUCE(most, splat(-INFINITY), larger, n, larger(sum, load_or(values + i, n - i, -INFINITY)));
    return largest_lane(most);
}

static void scale(float *out, const float *in, float factor, size_t n) {
    FOR_EACH_VECTOR (i, n)
        store_some(out + i, n - i, load_some(in + i, n - i) * factor);
}

static void add_scaled(float *out, const float *in, float factor, size_t n) {
    FOR_EACH_VECTOR (i, n)
        store_some(out + i, n - i, fused(load_some(in + i, n - i), splat(factor), load_some(out + i, n - i)));
}

static void add_product(float *out, const float *a, const float *b, size_t n) {
    FOR_EACH_VECTOR (i, n)
        store_some(out + i, n - i, fused(load_some(a + i, n - i), load_some(b + i, n - i), load_some(out + i, n - i)));
}

static void normalize(float *out, const float *in, const normalizer *settings) {
    size_t n = settings->width;
    const float *gain = settings->gain, *bias = settings->bias;
    if (settings->kind == NORM_LAYER) {
        float centre = mean(in, n);
        FOR_EACH_VECTOR (i, n)
            store_some(out + i, n - i, load_some(in + i, n - i) - centre);
        in = out;
    }
    float factor = 1 / sqrtf(dot(in, in, n) / (float)n + settings->epsilon);
    FOR_EACH_VECTOR (i, n) {
        floats v = load_some(in + i, n - i) * factor;
        if (gain)
            v *= load_some(gain + i, n - i);
        if (bias)
            v += load_some(bias + i, n - i);
        store_some(out + i, n - i, v);
    }
}

static void rotate(float *head, const float *cosines, const float *sines, size_t n) {
    FOR_EACH_VECTOR (i, n) {
        floats x = load_some(head + i, n - i), y = load_some(head + n + i, n - i);
        floats c = load_some(cosines + i, n - i), s = load_some(sines + i, n - i);
        store_some(head + i, n - i, fused(x, c, -(y * s)));
        store_some(head + n + i, n - i, fused(y, c, x * s));
    }
}

INLINE floats activated(floats x, floats up, const feed_forward *feed) {
    switch (feed->activation) {
    case ACTIVATION_SILU: return times_sigmoid(x * up, x);
    case ACTIVATION_GELU_TANH: {
        /* (1 + tanh(u)) / 2 is sigmoid(2u). */
        const float twice_root = (float)(M_2_SQRTPI * M_SQRT2);
        return times_sigmoid(x * up, x * fused(x * x, splat(0.044715F * twice_root), splat(twice_root)));
    }
    case ACTIVATION_GELU_ERF: return 0.5F * x * up * (1 + error_function(x * (float)M_SQRT1_2));
    case ACTIVATION_RELU: return larger(splat(0), x) * up;
    case ACTIVATION_RELU_SQUARED: return larger(splat(0), x) * x * up;
    case ACTIVATION_TANH: return times_sigmoid(2 * up, 2 * x) - up;
    case ACTIVATION_SIGMOID: return times_sigmoid(up, x);
    case ACTIVATION_XIELU: {
        floats below = feed->xielu.alpha_n * (exponential(smaller(splat(feed->xielu.epsilon), x)) - 1 - x);
        return (feed->xielu.beta * x + choose(x > 0, feed->xielu.alpha_p * x * x, below)) * up;
    }
    case ACTIVATION_CLAMPED_SWIGLU: break;
    }
    float limit = feed->limit;
    x = smaller(splat(limit), x);
    return times_sigmoid(x * (larger(splat(-limit), smaller(splat(limit), up)) + 1), 1.702F * x);
}

static void activate(float *out, const float *gate, const float *up, size_t n, const feed_forward *restrict feed) {
    FOR_EACH_VECTOR (i, n) {
        floats factor = up ? load_some(up + i, n - i) : splat(1);
        store_some(out + i, n - i, activated(load_some(gate + i, n - i), factor, feed));
    }
}

static void apply_gate(float *values, const float *gate, size_t n, gate_kind kind) {
    FOR_EACH_VECTOR (i, n) {
        floats v = load_some(values + i, n - i), g = load_some(gate + i, n - i);
        if (kind != GATE_SIGMOID)
            v *= g;
        store_some(values + i, n - i, kind == GATE_LINEAR ? v : times_sigmoid(v, g));
    }
}

static void soft_cap(float *values, size_t n, float cap) {
    FOR_EACH_VECTOR (i, n)
        store_some(values + i, n - i, times_sigmoid(splat(2 * cap), load_some(values + i, n - i) * (2 / cap)) - cap);
}

static exp_sum sum_exponentials(const float *logits, size_t n) {
    float highest = largest(logits, n);
    REDUCE(total, splat(0), plus, n, sum + exponential(load_or(logits + i, n - i, -INFINITY) - highest));
    return (exp_sum){highest, sum_lanes(total)};
}

static float weigh_differences(const float *reference, const float *logits, size_t n, float highest) {
    floats total = splat(0);
    FOR_EACH_VECTOR (i, n) {
        floats wanted = load_or(reference + i, n - i, highest), got = load_or(logits + i, n - i, highest);
        total = fused(exponential(wanted - highest), wanted - got, total);
    }
    return sum_lanes(total);
}

/* Zipping the two halves log2(LANES) times transposes a square. */
INLINE void transpose_square(floats square[LANES]) {
    UNROLLED
    for (size_t n = LANES; n > 1; n /= 2) {
        floats zipped[LANES];
        UNROLLED
        for (size_t i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = zip_low(square[i], square[i + LANES / 2]);
            zipped[2 * i + 1] = zip_high(square[i], square[i + LANES / 2]);
        }
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            square[i] = zipped[i];
    }
}

static void transpose(float *out, size_t out_stride, const float *in, size_t in_stride, size_t n_rows,
                      size_t n_columns) {
    size_t whole_rows = n_rows - n_rows % LANES, whole_columns = n_columns - n_columns % LANES;
    FOR_EACH_VECTOR (column, whole_columns)
        FOR_EACH_VECTOR (row, whole_rows) {
            floats square[LANES];
            UNROLLED
            for (size_t i = 0; i < LANES; i++)
                square[i] = load(in + (row + i) * in_stride + column);
            transpose_square(square);
            UNROLLED
            for (size_t i = 0; i < LANES; i++)
                store(out + (column + i) * out_stride + row, square[i]);
        }
    for (size_t row = 0; row < n_rows; row++)
        for (size_t column = row < whole_rows ? whole_columns : 0; column < n_columns; column++)
            out[column * out_stride + row] = in[row * in_stride + column];
}
