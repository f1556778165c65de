/* RWKV-7's state, token by token. */
#include "engine/cpu/operations.h"
#include "engine/cpu/recurrence.h"

enum { PREPARED = FIRST_RECURRENCE_SCRATCH };
enum { KEY, VALUE, DECAY, REMOVAL, REPLACEMENT, SPARE, N_VECTORS };

typedef struct {
    const kernel_set *kernels;
    const rwkv *net;
    rwkv_rows rows;
} rwkv_job;

static float *head_of(const rwkv_job *job, matrix m, const stretch *s, size_t i) {
    return matrix_row(m, s->first_row + i) + s->head * job->net->head_dim;
}

static void blend_value(const rwkv_job *job, const stretch *s, size_t i, float *out) {
    const kernel_set *k = job->kernels;
    size_t n = job->net->head_dim;
    const float *own = head_of(job, job->rows.branches[RWKV_VALUE], s, i);
    if (!job->net->branches[RWKV_BLEND].net.up.weights) {
        k->scale(out, own, 1, n);
        return;
    }
    k->scale(out, head_of(job, job->rows.first_values, s, i), 1, n);
    k->add_scaled(out, own, -1, n);
    k->gate(out, head_of(job, job->rows.branches[RWKV_BLEND], s, i), n, GATE_SIGMOID);
    k->add_scaled(out, own, 1, n);
}

static rwkv_step prepare_step(const rwkv_job *job, const stretch *s, size_t i, float *vectors) {
    const rwkv *net = job->net;
    const matrix *branches = job->rows.branches;
    size_t n = net->head_dim;
    rwkv_step step = {.query = head_of(job, branches[RWKV_RECEPTANCE], s, i),
                      .key = vectors + KEY * n,
                      .value = vectors + VALUE * n,
                      .decay = vectors + DECAY * n,
                      .removal = vectors + REMOVAL * n,
                      .replacement = vectors + REPLACEMENT * n};
    rwkv_inputs in = {.key = head_of(job, branches[RWKV_KEY], s, i),
                      .decay = head_of(job, branches[RWKV_DECAY], s, i),
                      .rate = head_of(job, branches[RWKV_RATE], s, i),
                      .removal_gain = net->removal_gain + s->head * n,
                      .rate_gain = net->rate_gain + s->head * n};
    job->kernels->prepare_rwkv_step(&step, &in, n);
    blend_value(job, s, i, vectors + VALUE * n);
    return step;
}

static void finish_output(const rwkv_job *job, const stretch *s, size_t i, const rwkv_step *step, float *vectors) {
    const kernel_set *k = job->kernels;
    size_t n = job->net->head_dim;
    float *out = head_of(job, job->rows.out, s, i), *weighed_key = vectors + SPARE * n;
    normalizer own = job->net->output_norm;
    own.gain += s->head * n;
    own.bias += s->head * n;
    k->normalize(out, out, &own);
    k->scale(weighed_key, step->key, 1, n);
    k->gate(weighed_key, job->net->bonus + s->head * n, n, GATE_LINEAR);
    k->add_scaled(out, vectors + VALUE * n, k->dot(step->query, weighed_key, n), n);
}

static void run_stretch(const void *data, const stretch *s, worker *w) {
    const rwkv_job *job = data;
    const kernel_set *k = job->kernels;
    size_t n = job->net->head_dim;
    float *vectors = worker_floats(w, PREPARED, MAX_STRETCH_ROWS * N_VECTORS * n);
    rwkv_step steps[MAX_STRETCH_ROWS];
    for (size_t branch = 0; branch <= RWKV_RATE; branch++)
        fetch_stretch(s, job->rows.branches[branch], s->head * n, n);
    for (size_t i = 0; i < s->n_rows; i++)
        steps[i] = prepare_step(job, s, i, vectors + i * N_VECTORS * n);
    for (size_t column = 0; column < n; column += k->delta_columns)
        for (size_t i = 0; i < s->n_rows; steps[i++].value += k->delta_columns)
            k->run_rwkv_step(head_of(job, job->rows.out, s, i) + column, s->state + column * n, n,
                             MIN(k->delta_columns, n - column), &steps[i]);
    for (size_t i = 0; i < s->n_rows; i++)
        finish_output(job, s, i, &steps[i], vectors + i * N_VECTORS * n);
}

void cpu_run_rwkv(device *d, const rwkv *net, const batch *b, rwkv_rows rows) {
    rwkv_job job = {as_cpu(d)->kernels, net, rows};
    cpu_run_recurrence(as_cpu(d), b, (recurrence){net->n_heads, net->head_dim, net->head_dim, run_stretch, &job});
}
