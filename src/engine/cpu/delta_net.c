/* The gated delta rule, token by token. Each head of each tree of spans is an item of its own. */
#include <math.h>
#include <string.h>

#include "engine/cpu/operations.h"

enum { TAPS, CONVOLVED, STATE, TOKENS_PER_RUN = 64 };

static const feed_forward silu = {.activation = ACTIVATION_SILU};

typedef struct {
    const kernel_set *kernels;
    const delta_net *net;
    const batch *batch;
    delta_net_rows rows;
    GArray *trees; /* size_t: the first row of each, then the number of rows. */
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

static float softplus(float x) {
    return x > 20 ? x : log1pf(expf(x));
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

/* The rows from `first` that follow one another and need no copy of the state in between. */
static size_t count_steps(const batch_indices *indices, size_t first, size_t end) {
    size_t row = first + 1;
    while (row < MIN(end, first + TOKENS_PER_RUN) && indices->rows_before[row] == row - 1 &&
           !indices->state_slots[row - 1])
        row++;
    return row - first;
}

static void run_head(const void *data, size_t item, worker *w) {
    const delta_job *job = data;
    const delta_net *net = job->net;
    const batch_indices *indices = &job->batch->indices;
    size_t head = item % net->n_value_heads, n_channels = 2 * net->key_dim + net->value_dim;
    const size_t *tree = &g_array_index(job->trees, size_t, item / net->n_value_heads);
    channels parts[3];
    find_channels(job, head, parts, worker_floats(w, TAPS, n_channels * net->conv_width));
    size_t strip = job->kernels->delta_columns, n_state = round_up(net->value_dim, strip) * net->key_dim;
    float *state =
        memset(worker_floats(w, STATE, (1 + job->batch->n_state_slots) * n_state), 0, n_state * sizeof *state);
    float *convolved = worker_floats(w, CONVOLVED, TOKENS_PER_RUN * n_channels);

    /* A strip of the state's columns stays in the level-1 cache for a run of tokens. */
    for (size_t first = tree[0], n_steps; first < tree[1]; first += n_steps) {
        if (first > tree[0] && indices->rows_before[first] != first - 1)
            memcpy(state, state + indices->state_slots[indices->rows_before[first]] * n_state, n_state * sizeof *state);
        delta_step steps[TOKENS_PER_RUN];
        n_steps = count_steps(indices, first, tree[1]);
        for (size_t i = 0; i < n_steps; i++)
            steps[i] = prepare_step(job, parts, head, first + i, convolved + i * n_channels);
        for (size_t column = 0; column < net->value_dim; column += strip)
            for (size_t i = 0; i < n_steps; steps[i++].value += strip)
                job->kernels->run_delta_step(matrix_row(job->rows.out, first + i) + head * net->value_dim + column,
                                             state + column * net->key_dim, net->key_dim,
                                             MIN(strip, net->value_dim - column), &steps[i]);
        size_t slot = indices->state_slots[first + n_steps - 1];
        if (slot)
            memcpy(state + slot * n_state, state, n_state * sizeof *state);
    }
}

void cpu_run_delta_net(device *d, const delta_net *net, const batch *b, delta_net_rows rows) {
    g_autoptr(GArray) trees = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++)
        if (!s->first_position)
            g_array_append_val(trees, s->first_row);
    g_array_append_val(trees, b->n_rows);
    cpu_for_each(as_cpu(d), (trees->len - 1) * net->n_value_heads, run_head,
                 &(delta_job){as_cpu(d)->kernels, net, b, rows, trees});
}
