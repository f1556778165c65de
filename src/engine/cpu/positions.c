#include "engine/cpu/positions.h"

#include "engine/cpu/operations.h"
#include "engine/rotation.h"

enum { ROWS_PER_ITEM = 32 };

row_rotations rotation_prepare(cpu *c, const rope *r, const batch *b) {
    const float **angles = r && r->n_pairs ? cpu_acquire(c, b->n_rows * sizeof *angles) : NULL;
    if (!angles)
        return (row_rotations){0};
    /* Growing a table moves its values, so all grow first. */
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++)
        rotation_tables_cover(c->rotation_tables, r, span_end(s));
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++) {
        const float *values = rotation_tables_cover(c->rotation_tables, r, span_end(s))->values;
        for (size_t i = 0; i < s->n_rows; i++)
            angles[s->first_row + i] = values + 2 * (s->first_position + i) * r->n_pairs;
    }
    return (row_rotations){r->n_pairs, angles};
}

typedef struct {
    const kernel_set *kernels;
    const attention *attention;
    matrix key;
    row_rotations rotations;
} key_job;

static void finish_key_rows(const void *data, size_t item, G_GNUC_UNUSED worker *w) {
    const key_job *job = data;
    const attention *a = job->attention;
    for (size_t row = item * ROWS_PER_ITEM; row < MIN((item + 1) * ROWS_PER_ITEM, job->key.n_rows); row++) {
        float *heads = matrix_row(job->key, row);
        cpu_normalize_row(job->kernels, heads, heads, job->key.n_columns, &a->key_norm);
        for (size_t head = 0; head < a->n_kv_heads; head++)
            rotation_apply(job->kernels, job->rotations, heads + head * a->head_dim, row);
    }
}

void cpu_finish_keys(device *d, const attention *a, const batch *b, matrix key) {
    cpu *c = as_cpu(d);
    key_job job = {c->kernels, a, key, rotation_prepare(c, a->rope, b)};
    if (job.rotations.n_pairs || a->key_norm.kind != NORM_NONE)
        cpu_for_each(c, divide_up(key.n_rows, ROWS_PER_ITEM), finish_key_rows, &job);
    cpu_release(c, job.rotations.angles);
}
