/* The gated delta rule, token by token. */
#include <math.h>
#include <string.h>

#include "engine/cpu/operations.h"
#include "engine/cpu/recurrence.h"

enum { TAPS = FIRST_RECURRENCE_SCRATCH, CONVOLVED };

static const feed_forward silu = {.activation = ACTIVATION_SILU};

typedef struct {
    const kernel_set *kernels;
    const delta_net *net;
    const batch *batch;
    delta_net_rows rows;
} delta_job;

/* The columns of qkv that hold one head's query, key or value. */
typedef struct {
    size_t first, n;
    float *taps; /* [conv_width, n] */
} channels;

static void convolve(const delta_job *job, const channels *c, size_t row, float *out) {
    size_t width = job->net->conv_width;
    memset(out, 0, c->n * sizeof *out);
    for (size_t age = 0; age < width && row != NO_ROW_BEFORE; age++, row = job->batch->indices.rows_before[row])
        job->kernels->add_product(out, matrix_row(job->rows.qkv, row) + c->first, c->taps + (width - 1 - age) * c->n,
                                  c->n);
    job->kernels->activate(out, out, NULL, c->n, &silu);
}

static void scale_to_length(const kernel_set *k, float *values, size_t n, float length) {
    k->scale(values, values, length / sqrtf(k->dot(values, values, n) + 1e-6F), n);
}

/* out receives the query, the key and the value. */
static delta_step prepare_step(const delta_job *job, const channels parts[3], size_t head, size_t row, float *out) {
    const delta_net *net = job->net;
    float *query = out, *key = query + net->key_dim, *value = key + net->key_dim;
    convolve(job, &parts[0], row, query);
    convolve(job, &parts[1], row, key);
    convolve(job, &parts[2], row, value);
    scale_to_length(job->kernels, query, net->key_dim, 1 / sqrtf((float)net->key_dim));
    scale_to_length(job->kernels, key, net->key_dim, 1);
    float time_step = softplus(matrix_row(job->rows.decay, row)[head] + net->decay_bias[head]);
    return (delta_step){query,
                        key,
                        value,
                        .decay = expf(net->decay_rate[head] * time_step),
                        .beta = 1 / (1 + expf(-matrix_row(job->rows.beta, row)[head])),
                        .query_dot_key = job->kernels->dot(query, key, net->key_dim)};
}

static void find_channels(const delta_job *job, size_t head, channels parts[3], float *taps) {
    const delta_net *net = job->net;
    size_t key_head =
        net->key_heads_are_tiled ? head % net->n_key_heads : head / (net->n_value_heads / net->n_key_heads);
    parts[0] = (channels){.first = key_head * net->key_dim, .n = net->key_dim};
    parts[1] = (channels){.first = (net->n_key_heads + key_head) * net->key_dim, .n = net->key_dim};
    parts[2] = (channels){.first = 2 * net->n_key_heads * net->key_dim + head * net->value_dim, .n = net->value_dim};
    for (channels *c = parts; c < parts + 3; taps += c++->n * net->conv_width) {
        c->taps = taps;
        job->kernels->transpose(taps, c->n, net->conv + c->first * net->conv_width, net->conv_width, c->n,
                                net->conv_width);
    }
}

static void run_stretch(const void *data, const stretch *s, worker *w) {
    const delta_job *job = data;
    const delta_net *net = job->net;
    size_t n_channels = 2 * net->key_dim + net->value_dim, strip = job->kernels->delta_columns;
    channels parts[3];
    find_channels(job, s->head, parts, worker_floats(w, TAPS, n_channels * net->conv_width));
    float *convolved = worker_floats(w, CONVOLVED, MAX_STRETCH_ROWS * n_channels);
    delta_step steps[MAX_STRETCH_ROWS];
    for (size_t i = 0; i < s->n_rows; i++)
        steps[i] = prepare_step(job, parts, s->head, s->first_row + i, convolved + i * n_channels);
    for (size_t column = 0; column < net->value_dim; column += strip)
        for (size_t i = 0; i < s->n_rows; steps[i++].value += strip)
            job->kernels->run_delta_step(
                matrix_row(job->rows.out, s->first_row + i) + s->head * net->value_dim + column,
                s->state + column * net->key_dim, net->key_dim, MIN(strip, net->value_dim - column), &steps[i]);
}

void cpu_run_delta_net(device *d, const delta_net *net, const batch *b, delta_net_rows rows) {
    delta_job job = {as_cpu(d)->kernels, net, b, rows};
    cpu_run_recurrence(as_cpu(d), b, (recurrence){net->n_value_heads, net->key_dim, net->value_dim, run_stretch, &job});
}
