/* The threads' buffers, and the pool from which matrices and operands are lent. */
#include "engine/cpu/cpu.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20, SMALL_BUFFER_BYTES = 1 << 20 };

typedef struct {
    buffer buffer;
    bool is_lent;
} pool_block;

static void clear_buffer(cpu *c, buffer *b) {
    c->held_bytes -= b->size_bytes;
    free(b->bytes);
    *b = (buffer){0};
}

/* Huge pages fault 512 times less often, and spread packed weights evenly over the level-2 cache. */
static size_t alignment_for(size_t size_bytes) {
    return size_bytes > SMALL_BUFFER_BYTES ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES;
}

/* The system would grant more than it has, and then kill the process for touching it. So we keep count. */
static bool grow_buffer(cpu *c, buffer *b, size_t size_bytes) {
    clear_buffer(c, b);
    size_t alignment = alignment_for(size_bytes);
    size_bytes = round_up(MAX(size_bytes, 1), alignment);
    b->bytes = c->held_bytes + size_bytes <= c->limit_bytes ? aligned_alloc(alignment, size_bytes) : NULL;
    if (!b->bytes)
        return false;
    c->held_bytes += b->size_bytes = size_bytes;
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE_BYTES)
        madvise(b->bytes, size_bytes, MADV_HUGEPAGE);
#endif
    return true;
}

static bool holds(const buffer *b, size_t size_bytes) {
    return b->bytes && size_bytes <= b->size_bytes;
}

void *worker_bytes(worker *w, int which, size_t size_bytes) {
    buffer *b = &w->scratch[which];
    if (!holds(b, size_bytes) && !grow_buffer(w->cpu, b, size_bytes)) {
        w->cpu->refused_bytes = w->cpu->held_bytes + size_bytes;
        longjmp(w->out_of_memory, 1);
    }
    return b->bytes;
}

static void free_block(void *block) {
    free(((pool_block *)block)->buffer.bytes);
}

GArray *cpu_new_pool(void) {
    GArray *pool = g_array_new(FALSE, TRUE, sizeof(pool_block));
    g_array_set_clear_func(pool, free_block);
    return pool;
}

void cpu_trim(cpu *c) {
    for (guint i = 0; i < c->pool->len; i++)
        if (!g_array_index(c->pool, pool_block, i).is_lent)
            clear_buffer(c, &g_array_index(c->pool, pool_block, i).buffer);
    for (worker *w = c->workers; w < c->workers + c->n_threads; w++)
        for (size_t i = 0; i < N_SCRATCH_BUFFERS; i++)
            clear_buffer(c, &w->scratch[i]);
}

/* The smallest block that fits, or else the largest, which has the least to grow. */
static bool suits_better(size_t candidate_bytes, size_t best_bytes, size_t wanted_bytes) {
    return best_bytes < wanted_bytes ? candidate_bytes > best_bytes
                                     : candidate_bytes >= wanted_bytes && candidate_bytes < best_bytes;
}

static pool_block *pick_block(GArray *pool, size_t size_bytes) {
    pool_block *best = NULL;
    for (guint i = 0; i < pool->len; i++) {
        pool_block *block = &g_array_index(pool, pool_block, i);
        /* A small loan would keep a large block from those who need it. */
        bool is_free =
            !block->is_lent && (size_bytes > SMALL_BUFFER_BYTES) == (block->buffer.size_bytes > SMALL_BUFFER_BYTES);
        if (is_free && (!best || suits_better(block->buffer.size_bytes, best->buffer.size_bytes, size_bytes)))
            best = block;
    }
    if (best)
        return best;
    g_array_set_size(pool, pool->len + 1);
    return &g_array_index(pool, pool_block, pool->len - 1);
}

void *cpu_acquire(cpu *c, size_t size_bytes) {
    if (c->refused_bytes)
        return NULL;
    pool_block *block = pick_block(c->pool, size_bytes);
    if (!holds(&block->buffer, size_bytes) && !grow_buffer(c, &block->buffer, size_bytes)) {
        cpu_trim(c);
        if (!grow_buffer(c, &block->buffer, size_bytes))
            c->refused_bytes = c->held_bytes + size_bytes;
    }
    block->is_lent = block->buffer.bytes;
    return block->buffer.bytes;
}

void cpu_release(cpu *c, void *bytes) {
    for (guint i = 0; i < c->pool->len; i++)
        if (g_array_index(c->pool, pool_block, i).buffer.bytes == bytes)
            g_array_index(c->pool, pool_block, i).is_lent = false;
}
