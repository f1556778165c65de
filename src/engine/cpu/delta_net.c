/* The gated delta rule, token by token. Each head of each window is an item of its own. */
#include <math.h>
#include <string.h>

#include "engine/cpu/operations.h"

enum { TAPS, CONVOLVED, STATE, TOKENS_PER_RUN = 64 };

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

static void convolve(const delta_job *job, const channels *c, row_span rows, size_t position, float *out) {
    size_t width = job->net->conv_width;
    memset(out, 0, c->n * sizeof *out);
    for (size_t age = 0; age < MIN(width, position + 1); age++)
        job->kernels->add_product(out, matrix_row(job->rows.qkv, rows.first_row + position - age) + c->first,
                                  c->taps + (width - 1 - age) * c->n, c->n);
    job->kernels->activate(out, out, NULL, c->n, ACTIVATION_SILU, 0);
}

static void scale_to_length(const kernel_set *k, float *values, size_t n, float length) {
    k->scale(values, values, length / sqrtf(k->dot(values, values, n) + 1e-6F), n);
}

static float softplus(float x) {
    return x > 20 ? x : log1pf(expf(x));
}

/* out receives the query, the key and the value. */
static delta_step prepare_step(const delta_job *job, const channels parts[3], size_t head, row_span rows,
                               size_t position, float *out) {
    const delta_net *net = job->net;
    float *query = out, *key = query + net->key_dim, *value = key + net->key_dim;
    convolve(job, &parts[0], rows, position, query);
    convolve(job, &parts[1], rows, position, key);
    convolve(job, &parts[2], rows, position, value);
    scale_to_length(job->kernels, query, net->key_dim, 1 / sqrtf((float)net->key_dim));
    scale_to_length(job->kernels, key, net->key_dim, 1);
    size_t row = rows.first_row + position;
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

static void run_head(const void *data, size_t item, worker *w) {
    const delta_job *job = data;
    const delta_net *net = job->net;
    size_t head = item % net->n_value_heads, n_channels = 2 * net->key_dim + net->value_dim;
    row_span rows = job->batch->spans[item / net->n_value_heads];
    channels parts[3];
    find_channels(job, head, parts, worker_floats(w, TAPS, n_channels * net->conv_width));
    size_t strip = job->kernels->delta_columns, n_state = round_up(net->value_dim, strip) * net->key_dim;
    float *state = memset(worker_floats(w, STATE, n_state), 0, n_state * sizeof *state);
    float *convolved = worker_floats(w, CONVOLVED, TOKENS_PER_RUN * n_channels);

    /* A strip of the state's columns stays in the level-1 cache for a run of tokens. */
    for (size_t first = 0; first < rows.n_rows; first += TOKENS_PER_RUN) {
        delta_step steps[TOKENS_PER_RUN];
        size_t n_steps = MIN(TOKENS_PER_RUN, rows.n_rows - first);
        for (size_t i = 0; i < n_steps; i++)
            steps[i] = prepare_step(job, parts, head, rows, first + i, convolved + i * n_channels);
        for (size_t column = 0; column < net->value_dim; column += strip)
            for (size_t i = 0; i < n_steps; steps[i++].value += strip)
                job->kernels->run_delta_step(
                    matrix_row(job->rows.out, rows.first_row + first + i) + head * net->value_dim + column,
                    state + column * net->key_dim, net->key_dim, MIN(strip, net->value_dim - column), &steps[i]);
    }
}

void cpu_run_delta_net(device *d, const delta_net *net, const batch *b, delta_net_rows rows) {
    cpu_for_each(as_cpu(d), b->n_spans * net->n_value_heads, run_head, &(delta_job){as_cpu(d)->kernels, net, b, rows});
}
