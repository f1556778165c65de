/* Cuts matrix products into blocks, and writes what they give. */
#include "engine/cpu/block.h"
#include "engine/cpu/operations.h"

typedef struct {
    const kernel_set *kernels;
    const product *product;
    matrix out; /* The block's columns. */
} destination;

static void write_tile(const void *data, const block_tile *tile) {
    const destination *to = data;
    const product *p = to->product;
    for (size_t i = 0; i < tile->n_rows; i++) {
        float *out = matrix_row(to->out, tile->first_row + i);
        const float *first = tile->values[0] + i * tile->stride, *second = tile->values[1] + i * tile->stride;
        if (p->kind == PRODUCT_STORE)
            to->kernels->scale(out, first, 1, to->out.n_columns);
        else if (p->kind == PRODUCT_ADD)
            to->kernels->add_scaled(out, first, p->scale, to->out.n_columns);
        else
            to->kernels->activate(out, first, p->feed->gate.weights ? second : NULL, to->out.n_columns, p->feed);
    }
}

static void run_blocks(const void *kernels, const block *blocks, size_t n_blocks, size_t first_row, size_t n_rows,
                       worker *w) {
    for (const block *b = blocks; b < blocks + n_blocks; b++) {
        const product *p = b->owner;
        matrix out = {matrix_row(p->out, 0) + b->first_out, p->out.n_rows, b->n_outs, p->out.stride, 0};
        block_multiply(kernels, b, first_row, n_rows,
                       (block_receiver){write_tile, &(destination){kernels, p, out}, out}, w);
    }
}

static void add_blocks(GArray *blocks, const kernel_set *k, const operand *x, const product *p) {
    block b = {x, p->first_row, p->out.n_rows, {p->weights}, .owner = p};
    if (p->kind == PRODUCT_ACTIVATE) {
        b.linears[0] = p->feed->gate.weights ? &p->feed->gate : &p->feed->up;
        b.linears[1] = p->feed->gate.weights ? &p->feed->up : NULL;
    }
    size_t n_outs = p->out.n_columns, n_blocks = divide_up(n_outs, k->block_columns / (b.linears[1] ? 2 : 1));
    size_t step = round_up(divide_up(n_outs, n_blocks), k->panel_columns);
    for (; b.first_out < n_outs; b.first_out += step) {
        b.n_outs = MIN(step, n_outs - b.first_out);
        g_array_append_val(blocks, b);
    }
}

void cpu_multiply(device *d, const operand *x, const product *products, size_t n_products) {
    cpu *c = as_cpu(d);
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(block));
    for (size_t i = 0; i < n_products; i++)
        if (products[i].out.n_rows)
            add_blocks(blocks, c->kernels, x, &products[i]);
    if (blocks->len)
        blocks_run(c, (block_job){(block *)blocks->data, blocks->len, 0, run_blocks, c->kernels});
}
