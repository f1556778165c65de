/* One weight matrix of a model, y = W x + b, however its checkpoint fuses, orders or transposes the rows. */
#pragma once

#include <stdbool.h>

#include "formats/tensor.h"

/* Output r is stored at first + r / group * group_stride + r % group, unless n_pairs and shift move it within
 * its group. */
typedef struct {
    size_t first, group, group_stride;
    size_t n_pairs; /* A group's outputs i and i + n_pairs, for each i below this, are stored side by side. */
    size_t shift;   /* Then all lie this many places further on, wrapping round. */
} output_order;

/* What an adapter adds to a matrix: W[o][i] += the sum over k of up[o][k] * down[k][i]. */
typedef struct {
    size_t rank;       /* 0 for nothing. */
    const float *up;   /* [n_out, rank], in the order of the outputs, as the bias is. */
    const float *down; /* [rank, n_in] */
} low_rank;

typedef struct {
    const tensor *weights; /* NULL when the model has no such matrix. */
    size_t n_out, n_in;
    const float *bias; /* [n_out], or NULL. */
    low_rank addition;

    /* With p the output's place, W[o][i] is weights[first_row + p][i]. Transposed, with n the tensor's columns, it is
     * weights[first_row + p / n * n_in + i][p % n]. */
    size_t first_row;   /* Of this matrix, in a tensor that stacks several. */
    bool is_transposed; /* An output is a column. */
    output_order order;
} linear;

/* Writes the n_in weights of outputs [first_out, first_out + n_outs), with the addition, to rows `stride` floats apart.
 * Thread-safe. */
void linear_decode(const linear *l, size_t first_out, size_t n_outs, float *out, size_t stride);
/* Gives back the pages behind those outputs. Thread-safe. */
void linear_release(const linear *l, size_t first_out, size_t n_outs);

size_t output_order_place(const output_order *order, size_t output);
