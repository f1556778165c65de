/* A block of a matrix's outputs: decoded and packed once, then multiplied by many rows on any thread. */
#pragma once

#include "engine/cpu/operand.h"

/* block_multiply() takes the first of a worker's buffers. */
enum { BLOCK_SCRATCH_BUFFERS = 1 };

/* The same outputs of up to two linears, side by side: a gate and the values that it gates. */
typedef struct {
    const operand *x;
    size_t first_row, n_rows; /* Of x. */
    const linear *linears[2];
    size_t first_out, n_outs;
    const float *centre; /* [n_in], taken off every output's weights; may be NULL. */
    /* A block that screens keeps its weights, and takes this times the variance of its rounding off each output. */
    float variance_share;
    const void *owner;
    float *packed; /* Of block_floats(), once it is packed. */
} block;

static inline bool block_screens(const block *b) {
    return b->variance_share != 0;
}

/* Over the outputs of a block that screens. */
typedef struct {
    rounding_energy mean, largest;
} block_energy;

/* Rows of W x + b. The receiver may change them. */
typedef struct {
    size_t first_row, n_rows; /* Counted from the block's first. */
    float *values[2];         /* For each linear, [n_rows, n_outs]. */
    size_t stride;
} block_tile;

typedef struct {
    void (*receive)(const void *data, const block_tile *tile);
    const void *data;
    matrix written; /* Where the receiver will write the block's rows, to be fetched ahead; may be zeroed. */
} block_receiver;

size_t block_floats(const kernel_set *k, const block *b);
size_t block_count_panels(const kernel_set *k, const block *b);
void block_pack_panel(const kernel_set *k, const block *b, size_t panel, worker *w);
/* Hands over each tile while it is in the level-1 cache. */
void block_multiply(const kernel_set *k, const block *b, size_t first_row, size_t n_rows, block_receiver receiver,
                    worker *w);

/* These are for a block that screens. */
block_energy block_measure_energy(const kernel_set *k, const block *b);
rounding_energy block_output_energy(const kernel_set *k, const block *b, size_t out);
/* In float32, from a row that is not rounded. */
float block_redo_output(const kernel_set *k, const block *b, size_t out, const float *row);

/* rounds.c */

typedef struct {
    block *blocks;
    size_t n_blocks;
    /* 0 if the blocks are independent. Otherwise all have the same rows, each row meets them in order, and so many
     * neighbours are always packed at the same time. */
    size_t n_together;
    /* For some rows, counted from the block's first, of some blocks in a row. */
    void (*run)(const void *data, const block *blocks, size_t n_blocks, size_t first_row, size_t n_rows, worker *w);
    const void *data;
} block_job;

/* Packs the blocks, runs the job, and gives the weights' pages back. */
void blocks_run(cpu *c, block_job job);
