/* Routes every row, and sorts the choices by expert. */
#include "engine/routing.h"

#include "engine/cpu/operations.h"

enum { ROWS_PER_ITEM = 64 };

typedef struct {
    const mixture *mix;
    matrix logits;
    uint32_t *chosen; /* [n_rows, n_active] */
    float *weights;   /* Likewise. */
} routing_job;

static void route_rows(const void *data, size_t item, G_GNUC_UNUSED worker *w) {
    const routing_job *job = data;
    size_t n_active = job->mix->n_active;
    for (size_t row = item * ROWS_PER_ITEM; row < MIN((item + 1) * ROWS_PER_ITEM, job->logits.n_rows); row++)
        route_row(job->mix, matrix_row(job->logits, row), job->chosen + row * n_active, job->weights + row * n_active);
}

routing cpu_route(device *d, const mixture *mix, matrix logits) {
    size_t n_entries = logits.n_rows * mix->n_active;
    g_autofree uint32_t *chosen = g_new0(uint32_t, n_entries);
    g_autofree float *weights = g_new0(float, n_entries);
    cpu_for_each(as_cpu(d), divide_up(logits.n_rows, ROWS_PER_ITEM), route_rows,
                 &(routing_job){mix, logits, chosen, weights});

    routing r = {g_new0(size_t, mix->n_experts + 1), g_new(uint32_t, n_entries), g_new(float, n_entries)};
    for (size_t i = 0; i < n_entries; i++)
        r.starts[chosen[i] + 1]++;
    for (size_t expert = 0; expert < mix->n_experts; expert++)
        r.starts[expert + 1] += r.starts[expert];
    g_autofree size_t *next = g_memdup2(r.starts, mix->n_experts * sizeof *next);
    for (size_t i = 0; i < n_entries; i++) {
        size_t entry = next[chosen[i]]++;
        r.rows[entry] = (uint32_t)(i / mix->n_active);
        r.weights[entry] = weights[i];
    }
    return r;
}

void cpu_free_routing(G_GNUC_UNUSED device *d, routing r) {
    g_free(r.starts);
    g_free(r.rows);
    g_free(r.weights);
}
