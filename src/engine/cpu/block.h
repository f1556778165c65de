/* A block of a matrix's outputs: decoded and packed once by one thread, then multiplied by many rows. */
#pragma once

#include "engine/cpu/operand.h"

enum {
    BLOCK_MAX_ROWS = 240,     /* In one call of block_multiply(); a multiple of every set's tile_rows. */
    BLOCK_SCRATCH_BUFFERS = 4 /* A block takes this many of a worker's buffers. */
};

/* The same outputs of up to two linears, side by side: a gate and the values that it gates. */
typedef struct {
    const operand *x;
    const linear *linears[2];
    size_t first_out, n_outs;
    const float *centre; /* [n_in], taken off every output's weights; may be NULL. */
} block;

/* Rows of W x + b. The receiver may change them. */
typedef struct {
    size_t first_row, n_rows; /* Counted from the start of the call. */
    float *values[2];         /* For each linear, [n_rows, n_outs]. */
    size_t stride;
} block_tile;

typedef struct {
    void (*receive)(const void *data, const block_tile *tile);
    const void *data;
    matrix written; /* Where the receiver will write, to be fetched ahead; may be zeroed. */
} block_receiver;

void block_pack(const kernel_set *k, const block *b, buffer *scratch);
/* Hands over each tile while it is in the level-1 cache; all stay valid until the next call. */
void block_multiply(const kernel_set *k, const block *b, buffer *scratch, size_t first_row, size_t n_rows,
                    block_receiver receiver);
