/* The gated delta rule, token by token. */
#include "engine/cpu/operations.h"
#include "engine/cpu/recurrence.h"

enum { SCALED = FIRST_RECURRENCE_SCRATCH };

typedef struct {
    const kernel_set *kernels;
    const delta_net *net;
    delta_net_rows rows;
} delta_job;

/* Where one head's parts start in qkv. */
typedef struct {
    size_t query, key, value;
} head_columns;

static head_columns find_columns(const delta_net *net, size_t head) {
    size_t key_head =
        net->key_heads_are_tiled ? head % net->n_key_heads : head / (net->n_value_heads / net->n_key_heads);
    return (head_columns){key_head * net->key_dim, (net->n_key_heads + key_head) * net->key_dim,
                          2 * net->n_key_heads * net->key_dim + head * net->value_dim};
}

static void scale_to_length(const kernel_set *k, float *out, const float *in, size_t n, float length) {
    k->scale(out, in, length / sqrtf(k->dot(in, in, n) + 1e-6F), n);
}

/* `scaled` receives the query and the key. */
static delta_step prepare_step(const delta_job *job, head_columns at, size_t head, size_t row, float *scaled) {
    const delta_net *net = job->net;
    const float *qkv = matrix_row(job->rows.qkv, row);
    float *query = scaled, *key = scaled + net->key_dim;
    scale_to_length(job->kernels, query, qkv + at.query, net->key_dim, 1 / sqrtf((float)net->key_dim));
    scale_to_length(job->kernels, key, qkv + at.key, net->key_dim, 1);
    float time_step = softplus(matrix_row(job->rows.decay, row)[head] + net->decay_bias[head]);
    return (delta_step){query,
                        key,
                        qkv + at.value,
                        .decay = expf(net->decay_rate[head] * time_step),
                        .beta = 1 / (1 + expf(-matrix_row(job->rows.beta, row)[head])),
                        .query_dot_key = job->kernels->dot(query, key, net->key_dim)};
}

static void run_stretch(const void *data, const stretch *s, worker *w) {
    const delta_job *job = data;
    const delta_net *net = job->net;
    size_t strip = job->kernels->delta_columns;
    head_columns at = find_columns(net, s->head);
    fetch_stretch(s, job->rows.qkv, at.query, net->key_dim);
    fetch_stretch(s, job->rows.qkv, at.key, net->key_dim);
    fetch_stretch(s, job->rows.qkv, at.value, net->value_dim);
    float *scaled = worker_floats(w, SCALED, MAX_STRETCH_ROWS * 2 * net->key_dim);
    delta_step steps[MAX_STRETCH_ROWS];
    for (size_t i = 0; i < s->n_rows; i++)
        steps[i] = prepare_step(job, at, s->head, s->first_row + i, scaled + i * 2 * net->key_dim);
    for (size_t column = 0; column < net->value_dim; column += strip)
        for (size_t i = 0; i < s->n_rows; steps[i++].value += strip)
            job->kernels->run_delta_step(
                matrix_row(job->rows.out, s->first_row + i) + s->head * net->value_dim + column,
                s->state + column * net->key_dim, net->key_dim, MIN(strip, net->value_dim - column), &steps[i]);
}

void cpu_run_delta_net(device *d, const delta_net *net, const batch *b, delta_net_rows rows) {
    delta_job job = {as_cpu(d)->kernels, net, rows};
    cpu_run_recurrence(as_cpu(d), b, (recurrence){net->n_value_heads, net->key_dim, net->value_dim, run_stretch, &job});
}
