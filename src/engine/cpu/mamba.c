/* Mamba-2's scan, token by token. */
#include "engine/cpu/operations.h"
#include "engine/cpu/recurrence.h"

typedef struct {
    const kernel_set *kernels;
    const mamba *net;
    mamba_rows rows;
} mamba_job;

static void run_stretch(const void *data, const stretch *s, G_GNUC_UNUSED worker *w) {
    const mamba_job *job = data;
    const mamba *net = job->net;
    const kernel_set *k = job->kernels;
    size_t value = s->head * net->head_dim, group = s->head / (net->n_heads / net->n_groups);
    size_t key = net->n_heads * net->head_dim + group * net->state_dim, query = key + net->n_groups * net->state_dim;
    fetch_stretch(s, job->rows.input, value, net->head_dim);
    fetch_stretch(s, job->rows.input, key, net->state_dim);
    fetch_stretch(s, job->rows.input, query, net->state_dim);
    delta_step steps[MAX_STRETCH_ROWS];
    for (size_t i = 0; i < s->n_rows; i++) {
        const float *input = matrix_row(job->rows.input, s->first_row + i);
        float time_step = softplus(matrix_row(job->rows.step, s->first_row + i)[s->head] + net->step_bias[s->head]);
        time_step = CLAMP(time_step, net->least_step, net->most_step);
        steps[i] = (delta_step){input + query, input + key, input + value,
                                .decay = expf(net->decay_rate[s->head] * time_step), .beta = time_step};
    }
    for (size_t column = 0; column < net->head_dim; column += k->delta_columns)
        for (size_t i = 0; i < s->n_rows; steps[i++].value += k->delta_columns) {
            float *out = matrix_row(job->rows.out, s->first_row + i) + value + column;
            size_t n_columns = MIN(k->delta_columns, net->head_dim - column);
            k->run_mamba_step(out, s->state + column * net->state_dim, net->state_dim, n_columns, &steps[i]);
            k->add_scaled(out, steps[i].value, net->skip[s->head], n_columns);
        }
}

void cpu_run_mamba(device *d, const mamba *net, const batch *b, mamba_rows rows) {
    mamba_job job = {as_cpu(d)->kernels, net, rows};
    cpu_run_recurrence(as_cpu(d), b, (recurrence){net->n_heads, net->state_dim, net->head_dim, run_stretch, &job});
}
