/* Cuts matrix products into items for the threads. Neighbouring items share a block, so a thread seldom repacks. */
#include "engine/cpu/block.h"
#include "engine/cpu/operations.h"

/* Items are small enough for every thread to get several, where there are rows enough. */
enum { ITEMS_PER_THREAD = 16, MIN_ITEM_ROWS = 48 };

typedef struct {
    block block;
    const product *product;
} product_block;

typedef struct {
    guint block;
    size_t first_row, n_rows; /* Of the product's output. */
} item;

typedef struct {
    const kernel_set *kernels;
    GArray *blocks, *items;
    size_t item_rows;
} plan;

typedef struct {
    const kernel_set *kernels;
    const product *product;
    matrix out;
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

static void run_item(const void *data, size_t index, worker *w) {
    const plan *job = data;
    const item *it = &g_array_index(job->items, item, index);
    const product_block *pb = &g_array_index(job->blocks, product_block, it->block);
    if (w->prepared != pb)
        block_pack(job->kernels, &pb->block, w->scratch);
    w->prepared = pb;
    const product *p = pb->product;
    matrix out = {matrix_row(p->out, it->first_row) + pb->block.first_out, it->n_rows, pb->block.n_outs, p->out.stride,
                  p->out.type};
    block_multiply(job->kernels, &pb->block, w->scratch, p->first_row + it->first_row, it->n_rows,
                   (block_receiver){write_tile, &(destination){job->kernels, p, out}, out});
}

/* The step that cuts n into the fewest equal pieces of at most `most`, in whole units. */
static size_t even_step(size_t n, size_t most, size_t unit) {
    return round_up(divide_up(n, divide_up(n, most)), unit);
}

static void plan_product(plan *job, const operand *x, const product *p) {
    const kernel_set *k = job->kernels;
    product_block pb = {.block = {.x = x, .linears = {p->weights}}, .product = p};
    if (p->kind == PRODUCT_ACTIVATE && p->feed->gate.weights)
        pb.block = (block){.x = x, .linears = {&p->feed->gate, &p->feed->up}};
    else if (p->kind == PRODUCT_ACTIVATE)
        pb.block.linears[0] = &p->feed->up;

    size_t n_outs = p->out.n_columns, n_rows = p->out.n_rows;
    size_t out_step = even_step(n_outs, k->block_columns / (pb.block.linears[1] ? 2 : 1), k->panel_columns);
    size_t row_step = even_step(n_rows, job->item_rows, k->tile_rows);
    for (size_t out = 0; out < n_outs; out += out_step) {
        pb.block.first_out = out;
        pb.block.n_outs = MIN(out_step, n_outs - out);
        for (size_t row = 0; row < n_rows; row += row_step) {
            item it = {job->blocks->len, row, MIN(row_step, n_rows - row)};
            g_array_append_val(job->items, it);
        }
        g_array_append_val(job->blocks, pb);
    }
}

void cpu_multiply(device *d, const operand *x, const product *products, size_t n_products) {
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(product_block));
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(item));
    cpu *c = as_cpu(d);
    size_t n_block_rows = 0;
    for (size_t i = 0; i < n_products; i++)
        n_block_rows += products[i].out.n_rows * divide_up(products[i].out.n_columns, c->kernels->block_columns);
    plan job = {c->kernels, blocks, items,
                CLAMP(n_block_rows / c->n_threads / ITEMS_PER_THREAD, MIN_ITEM_ROWS, BLOCK_MAX_ROWS)};
    for (size_t i = 0; i < n_products; i++)
        if (products[i].out.n_rows)
            plan_product(&job, x, &products[i]);
    cpu_for_each(c, items->len, run_item, &job);
    for (guint i = 0; i < blocks->len; i++) {
        const block *b = &g_array_index(blocks, product_block, i).block;
        for (size_t side = 0; side < 2 && b->linears[side] && b->first_out == 0; side++)
            linear_release(b->linears[side], 0, b->linears[side]->n_out);
    }
}
