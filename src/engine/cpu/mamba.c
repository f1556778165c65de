/* Mamba-2's scan, token by token. */
#include "engine/cpu/operations.h"
#include "engine/cpu/recurrence.h"

typedef struct {
    const kernel_set *kernels;
    const mamba *net;
    mamba_rows rows;
} mamba_job;

static delta_step prepare_step(const mamba_job *job, size_t head, size_t row) {
    const mamba *net = job->net;
    const float *input = matrix_row(job->rows.input, row);
    const float *key = input + net->n_heads * net->head_dim + head / (net->n_heads / net->n_groups) * net->state_dim;
    float time_step = softplus(matrix_row(job->rows.step, row)[head] + net->step_bias[head]);
    time_step = CLAMP(time_step, net->least_step, net->most_step);
    delta_step step = {.query = key + net->n_groups * net->state_dim,
                       .key = key,
                       .value = input + head * net->head_dim,
                       .decay = expf(net->decay_rate[head] * time_step),
                       .beta = time_step};
    /* The rows lie too far apart for the CPU to foresee. */
    for (size_t i = 0; i < net->state_dim; i += CACHE_LINE_FLOATS) {
        __builtin_prefetch(step.query + i, 0, 2);
        __builtin_prefetch(step.key + i, 0, 2);
    }
    for (size_t i = 0; i < net->head_dim; i += CACHE_LINE_FLOATS)
        __builtin_prefetch(step.value + i, 0, 2);
    return step;
}

static void run_stretch(const void *data, const stretch *s, G_GNUC_UNUSED worker *w) {
    const mamba_job *job = data;
    const mamba *net = job->net;
    const kernel_set *k = job->kernels;
    delta_step steps[MAX_STRETCH_ROWS];
    for (size_t i = 0; i < s->n_rows; i++)
        steps[i] = prepare_step(job, s->head, s->first_row + i);
    for (size_t column = 0; column < net->head_dim; column += k->delta_columns)
        for (size_t i = 0; i < s->n_rows; steps[i++].value += k->delta_columns) {
            float *out = matrix_row(job->rows.out, s->first_row + i) + s->head * net->head_dim + column;
            size_t n_columns = MIN(k->delta_columns, net->head_dim - column);
            k->run_mamba_step(out, s->state + column * net->state_dim, net->state_dim, n_columns, &steps[i]);
            k->add_scaled(out, steps[i].value, net->skip[s->head], n_columns);
        }
}

void cpu_run_mamba(device *d, const mamba *net, const batch *b, mamba_rows rows) {
    mamba_job job = {as_cpu(d)->kernels, net, rows};
    cpu_run_recurrence(as_cpu(d), b, (recurrence){net->n_heads, net->state_dim, net->head_dim, run_stretch, &job});
}
