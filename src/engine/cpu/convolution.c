/* Causal convolutions: channel by channel, or in groups as small float32 products. */
#include <string.h>

#include "engine/cpu/operations.h"

enum { ROWS_PER_ITEM = 32, ROWS_PER_GROUP_ITEM = 192 };
enum { INPUTS, PANEL, SUMS };

typedef struct {
    const kernel_set *kernels;
    const convolution *conv;
    const uint32_t *rows_before;
    matrix out, in;
} convolution_job;

static void start_sums(const convolution *c, float *out, size_t first, size_t n) {
    if (c->bias)
        memcpy(out + first, c->bias + first, n * sizeof *out);
    else if (!c->accumulates)
        memset(out + first, 0, n * sizeof *out);
}

static void convolve_channels(const void *data, size_t item, G_GNUC_UNUSED worker *w) {
    static const feed_forward silu = {.activation = ACTIVATION_SILU};
    const convolution_job *job = data;
    const convolution *c = job->conv;
    size_t n = job->out.n_columns;
    for (size_t row = item * ROWS_PER_ITEM; row < MIN((item + 1) * ROWS_PER_ITEM, job->out.n_rows); row++) {
        float *out = matrix_row(job->out, row);
        start_sums(c, out, 0, n);
        for (size_t age = 0, at = row; age < c->width && at != NO_ROW_BEFORE; age++, at = job->rows_before[at])
            job->kernels->add_product(out, matrix_row(job->in, at), c->taps + age * n, n);
        if (c->has_silu)
            job->kernels->activate(out, out, NULL, n, &silu);
    }
}

/* Each row's inputs to one group, newest first. */
static const float *gather_inputs(const convolution_job *job, size_t first_row, size_t n_rows, size_t first,
                                  worker *w) {
    size_t group = job->conv->group, depth = job->conv->width * group, n = (n_rows + MAX_TILE_ROWS) * depth;
    float *inputs = memset(worker_floats(w, INPUTS, n), 0, n * sizeof *inputs);
    for (size_t i = 0; i < n_rows; i++)
        for (size_t k = 0, at = first_row + i; k < depth && at != NO_ROW_BEFORE; k += group, at = job->rows_before[at])
            memcpy(inputs + i * depth + k, matrix_row(job->in, at) + first, group * sizeof *inputs);
    return inputs;
}

static void convolve_group(const void *data, size_t item, worker *w) {
    const convolution_job *job = data;
    const convolution *c = job->conv;
    const kernel_set *k = job->kernels;
    size_t n_channels = job->out.n_columns, n_groups = n_channels / c->group, depth = c->width * c->group;
    size_t first = item % n_groups * c->group, first_row = item / n_groups * ROWS_PER_GROUP_ITEM;
    size_t n_rows = MIN(ROWS_PER_GROUP_ITEM, job->out.n_rows - first_row), width = k->panel_columns;
    const float *inputs = gather_inputs(job, first_row, n_rows, first, w);
    float *panel = memset(worker_floats(w, PANEL, depth * width), 0, depth * width * sizeof *panel);
    float *sums = worker_floats(w, SUMS, (n_rows + MAX_TILE_ROWS) * width);
    for (size_t column = first; column < first + c->group; column += width) {
        size_t n = MIN(width, first + c->group - column);
        for (size_t i = 0; i < depth; i++)
            memcpy(panel + i * width, c->taps + i * n_channels + column, n * sizeof *panel);
        kernels_multiply_rows(k, k->arithmetics[PRECISION_EXACT], sums, (const word *)inputs, depth, n_rows,
                              (const word *)panel, depth, false);
        for (size_t i = 0; i < n_rows; i++) {
            float *out = matrix_row(job->out, first_row + i);
            start_sums(c, out, column, n);
            k->add_scaled(out + column, sums + i * width, 1, n);
        }
    }
}

void cpu_convolve(device *d, const convolution *c, const batch *b, matrix out, matrix in) {
    convolution_job job = {as_cpu(d)->kernels, c, b->indices.rows_before, out, in};
    if (c->group)
        cpu_for_each(as_cpu(d), divide_up(out.n_rows, ROWS_PER_GROUP_ITEM) * (out.n_columns / c->group), convolve_group,
                     &job);
    else
        cpu_for_each(as_cpu(d), divide_up(out.n_rows, ROWS_PER_ITEM), convolve_channels, &job);
}
