/* What the CPU's operations share: the kernel set, threads, and memory that is reused from layer to layer. */
#pragma once

#include "engine/cpu/kernels.h"

enum { CACHE_LINE_BYTES = 64, CACHE_LINE_FLOATS = CACHE_LINE_BYTES / sizeof(float) };

/* Memory that only grows, so that its pages fault once. */
typedef struct {
    void *bytes;
    size_t size_bytes;
} buffer;

/* At least size_bytes, aligned to a cache line. Growing loses the content. */
void *buffer_reserve(buffer *b, size_t size_bytes);
void buffer_clear(buffer *b);

enum { N_SCRATCH_BUFFERS = 8 };

/* One thread's own memory. Each operation numbers the buffers as it likes. */
typedef struct {
    _Alignas(CACHE_LINE_BYTES) _Atomic size_t next_item; /* Of this thread's share of the current loop. */
    size_t end_item;
    _Alignas(CACHE_LINE_BYTES) buffer scratch[N_SCRATCH_BUFFERS];
    const void *prepared; /* What an earlier item of the current loop left ready in them, or NULL. */
} worker;

static inline void *worker_bytes(worker *w, int which, size_t size_bytes) {
    return buffer_reserve(&w->scratch[which], size_bytes);
}

static inline float *worker_floats(worker *w, int which, size_t n) {
    return worker_bytes(w, which, n * sizeof(float));
}

typedef struct {
    device device;
    const kernel_set *kernels;
    engine_precision precision;
    size_t n_threads;
    worker *workers; /* [n_threads] */
    GArray *pool;    /* Of the blocks that cpu_acquire() lends. */
    GPtrArray *rotation_tables;
} cpu;

/* The CPU's matrices are all float32. */
static inline float *matrix_row(matrix m, size_t row) {
    return (float *)m.values + row * m.stride;
}

static inline cpu *as_cpu(device *d) {
    return (cpu *)d;
}

/* Runs every item once. Each thread starts on its own run of neighbouring items, then helps the others. */
void cpu_for_each(cpu *c, size_t n_items, void (*run)(const void *job, size_t item, worker *w), const void *job);

void *cpu_acquire(cpu *c, size_t size_bytes);
void cpu_release(cpu *c, void *bytes); /* Accepts NULL. */
GArray *cpu_new_pool(void);
