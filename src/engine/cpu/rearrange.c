/* Operations that make each row from other rows, or from parts of rows. */
#include <string.h>

#include "engine/cpu/operations.h"

enum { ROWS_PER_ITEM = 32 };

typedef struct row_maker row_maker;
struct row_maker {
    void (*make)(const row_maker *job, size_t row, float *out);
    matrix out, in, shared;
    const uint32_t *rows;
    const float *weights;
    size_t n_heads, head_dim;
    float scale;
    const kernel_set *kernels;
};

static void make_some(const void *data, size_t item, G_GNUC_UNUSED worker *w) {
    const row_maker *job = data;
    for (size_t row = item * ROWS_PER_ITEM; row < MIN((item + 1) * ROWS_PER_ITEM, job->out.n_rows); row++)
        job->make(job, row, matrix_row(job->out, row));
}

static void make_all(device *d, row_maker job) {
    job.kernels = as_cpu(d)->kernels;
    cpu_for_each(as_cpu(d), divide_up(job.out.n_rows, ROWS_PER_ITEM), make_some, &job);
}

static void join_row(const row_maker *job, size_t row, float *out) {
    size_t n_shared = job->shared.n_columns, n_own = job->in.n_columns / job->n_heads;
    for (size_t head = 0; head < job->n_heads; head++, out += n_shared + n_own) {
        memcpy(out, matrix_row(job->shared, row), n_shared * sizeof *out);
        memcpy(out + n_shared, matrix_row(job->in, row) + head * n_own, n_own * sizeof *out);
    }
}

void cpu_join_heads(device *d, matrix out, matrix shared, matrix own, size_t n_heads) {
    make_all(d, (row_maker){join_row, out, own, shared, .n_heads = n_heads});
}

static void add_row_heads(const row_maker *job, size_t row, float *out) {
    size_t dim = job->head_dim, n_out = job->out.n_columns / dim, n_in = job->in.n_columns / dim, n = MAX(n_out, n_in);
    for (size_t i = 0; i < n; i++)
        job->kernels->add_scaled(out + i * n_out / n * dim, matrix_row(job->in, row) + i * n_in / n * dim, job->scale,
                                 dim);
}

void cpu_add_heads(device *d, matrix out, matrix in, size_t head_dim, float scale) {
    make_all(d, (row_maker){add_row_heads, out, in, .head_dim = head_dim, .scale = scale});
}

static void gather_row(const row_maker *job, size_t row, float *out) {
    job->kernels->scale(out, matrix_row(job->in, job->rows[row]), job->weights[row], job->out.n_columns);
}

void cpu_gather_rows(device *d, matrix out, matrix in, const uint32_t *rows, const float *weights) {
    make_all(d, (row_maker){gather_row, out, in, .rows = rows, .weights = weights});
}
