/* The kernels that turn stored weights into rows of float32. As in jobs.h, every pointer is the card's. */
#pragma once

#include "engine/cuda/kernels/jobs.h"
#include "formats/storage.h"

/* Row i of out is row first_row + rows[i] of the tensor, from first_column on. */
typedef struct {
    size_t n_rows, first_row;
    const uint32_t *rows; /* NULL for 0, 1, 2... */
    uint32_t first_column, n_columns;
    storage stored;
    view out;
} decode_job;

void launch_decode(const decode_job *job, cudaStream_t stream);

/* out[o][i] = in[p / n_columns * n_in + i][p % n_columns], where p is first_place + places[o]. */
typedef struct {
    size_t n_outs;
    uint32_t n_in, n_columns;
    ptrdiff_t first_place;
    const uint32_t *places; /* NULL for 0, 1, 2... */
    view in, out;
} transpose_job;

void launch_transpose(const transpose_job *job, cudaStream_t stream);

typedef struct {
    size_t n_outs;
    uint32_t n_in;
    low_rank addition;
    view out;
} addition_job;

void launch_addition(const addition_job *job, cudaStream_t stream);
