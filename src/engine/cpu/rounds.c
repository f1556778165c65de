/* Shares products among the threads, in rounds. All threads pack as many blocks as the last cache holds; then each
 * takes some rows through them. So no weight is packed twice, and the operand is read from memory once a round. */
#include "engine/cpu/block.h"

enum {
    LEAST_ROUND_FLOATS = 2 << 20,
    ROUND_FLOATS_PER_THREAD = 512 << 10,
    /* Each item reads a whole block, so it needs rows enough; and each thread needs items enough to finish in step. */
    LEAST_ITEM_ROWS = 32,
    MOST_ITEM_ROWS = 256,
    ITEMS_PER_THREAD = 24,
    LONG_ITEMS_PER_THREAD = 4, /* Of those that take their rows through a whole round. */
};

typedef struct {
    const block *block;
    size_t panel;
} packing_item;

typedef struct {
    const block *blocks;
    size_t n_blocks;
    size_t first_row, n_rows; /* No rows: the blocks are of one matrix, whose pages are to be given back. */
} product_item;

typedef struct {
    const cpu *cpu;
    const block_job *job;
    block *first, *end;
    GArray *packings, *products;
} round_plan;

static void pack(const void *data, size_t index, worker *w) {
    const round_plan *r = data;
    const packing_item *item = &g_array_index(r->packings, packing_item, index);
    block_pack_panel(r->cpu->kernels, item->block, item->panel, w);
}

/* The system maps a page's neighbours with it, so at a matrix's end all of it is given back once more. */
static void release_weights(const block *first, const block *last) {
    for (size_t side = 0; side < 2 && last->linears[side]; side++) {
        size_t end = last->first_out + last->n_outs, start = end == last->linears[side]->n_out ? 0 : first->first_out;
        linear_release(last->linears[side], start, end - start);
    }
}

static void multiply(const void *data, size_t index, worker *w) {
    const round_plan *r = data;
    const product_item *item = &g_array_index(r->products, product_item, index);
    if (item->n_rows)
        r->job->run(r->job->data, item->blocks, item->n_blocks, item->first_row, item->n_rows, w);
    else
        release_weights(item->blocks, item->blocks + item->n_blocks - 1);
}

/* One item for each matrix: every such call interrupts the other threads. */
static void plan_releases(round_plan *r, const block *first, const block *end) {
    size_t step = MAX(r->job->n_together, 1);
    for (const block *start = first; start < first + step; start++)
        for (const block *b = start, *from = start; b < end; b += step)
            if ((size_t)(end - b) <= step || b[step].linears[0] != b->linears[0]) {
                product_item item = {from, (size_t)(b - from) + 1, 0, 0};
                g_array_append_val(r->products, item);
                from = b + step;
            }
}

/* For blocks that have the same rows. */
static void plan_products(round_plan *r, const block *first, const block *end, size_t item_rows) {
    size_t n_rows = first->n_rows, n_blocks = r->job->n_together ? (size_t)(end - first) : 1;
    size_t step = round_up(divide_up(n_rows, divide_up(n_rows, item_rows)), r->cpu->kernels->tile_rows);
    plan_releases(r, first, end);
    for (size_t row = 0; row < n_rows; row += step)
        for (const block *b = first; b < end; b += n_blocks) {
            product_item item = {b, n_blocks, row, MIN(step, n_rows - row)};
            g_array_append_val(r->products, item);
        }
}

static void plan_round(round_plan *r, float *room) {
    const kernel_set *k = r->cpu->kernels;
    size_t n_item_rows = 0;
    g_array_set_size(r->packings, 0);
    g_array_set_size(r->products, 0);
    for (block *b = r->first; b < r->end; room += block_floats(k, b++)) {
        b->packed = room;
        n_item_rows = b->n_rows + (r->job->n_together ? 0 : n_item_rows);
        for (size_t panel = 0, n_panels = block_count_panels(k, b); panel < n_panels; panel++)
            g_array_append_val(r->packings, ((packing_item){b, panel}));
    }
    size_t n_wanted =
        r->cpu->n_threads > 1 ? r->cpu->n_threads * (r->job->n_together ? LONG_ITEMS_PER_THREAD : ITEMS_PER_THREAD) : 1;
    size_t item_rows = CLAMP(divide_up(n_item_rows, n_wanted), LEAST_ITEM_ROWS, MOST_ITEM_ROWS);
    for (const block *first = r->first, *end = first; first < r->end; first = end) {
        while (end < r->end && end->first_row == first->first_row && end->n_rows == first->n_rows)
            end++;
        plan_products(r, first, end, item_rows);
    }
}

void blocks_run(cpu *c, block_job job) {
    size_t n_total = 0, n_largest = 0, step = MAX(job.n_together, 1);
    for (const block *b = job.blocks; b < job.blocks + job.n_blocks; b++) {
        size_t n_floats = block_floats(c->kernels, b);
        n_total += n_floats;
        n_largest = MAX(n_largest, n_floats);
    }
    /* Rounds of about equal size, each of which may pass it by its last blocks. */
    size_t n_most = MAX(LEAST_ROUND_FLOATS, c->n_threads * ROUND_FLOATS_PER_THREAD);
    size_t n_wanted = n_total ? divide_up(n_total, divide_up(n_total, n_most)) : 0;
    float *room = cpu_acquire(c, MIN(n_total, n_wanted + step * n_largest) * sizeof *room);
    g_autoptr(GArray) packings = g_array_new(FALSE, FALSE, sizeof(packing_item));
    g_autoptr(GArray) products = g_array_new(FALSE, FALSE, sizeof(product_item));
    for (round_plan r = {c, &job, job.blocks, job.blocks, packings, products};
         room && r.first < job.blocks + job.n_blocks; r.first = r.end) {
        for (size_t n = 0; r.end < job.blocks + job.n_blocks && (n < n_wanted || (size_t)(r.end - r.first) % step);)
            n += block_floats(c->kernels, r.end++);
        plan_round(&r, room);
        cpu_for_each(c, packings->len, pack, &r);
        cpu_for_each(c, products->len, multiply, &r);
    }
    cpu_release(c, room);
}
