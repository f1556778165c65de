/* The whole batch goes through one layer before the next, so each weight is read once per batch. */
#include "engine/forward.h"

#include <math.h>

enum { USUAL_ROWS_PER_EXPERT = 256 };

typedef struct {
    matrix key, value;
} keys_and_values;

typedef struct {
    device *device;
    const model *model;
    const batch *batch;
    batch_indices indices;
    matrix x;              /* [n_rows, dim]: the residual stream. */
    keys_and_values *kept; /* [n_layers]: held while a later layer still needs them. */
    operand *embedded;     /* x before the first layer, for the layers' own inputs. */
} state;

static matrix new_rows(const state *s, size_t n_columns) {
    return s->device->new_matrix(s->device, s->batch->n_rows, n_columns, FOR_OTHER);
}

static matrix new_zeros(const state *s, size_t n_columns) {
    return s->device->new_sums(s->device, s->batch->n_rows, n_columns);
}

static operand *new_operand(const state *s, matrix in, const normalizer *n) {
    return s->device->new_operand(s->device, in, n, NULL, in.n_rows, FOR_OTHER);
}

typedef struct {
    const linear *weights;
    matrix *out;
    product_role role;
} projection;

/* Sets each out to a new matrix of weights x, in one call so that threads share the work.
 * A linear without weights gives a zeroed matrix. */
static void project_all(const state *s, const operand *x, size_t n, const projection *projections) {
    g_autofree product *products = g_new(product, n);
    size_t n_products = 0;
    for (const projection *p = projections; p < projections + n; p++) {
        *p->out = (matrix){0};
        if (!p->weights->weights)
            continue;
        *p->out = s->device->new_matrix(s->device, s->batch->n_rows, p->weights->n_out, p->role);
        products[n_products++] = (product){.kind = PRODUCT_STORE, .weights = p->weights, .out = *p->out};
    }
    s->device->multiply(s->device, x, products, n_products);
}

static matrix project(const state *s, const operand *x, const linear *weights) {
    matrix out;
    project_all(s, x, 1, &(projection){weights, &out, FOR_OTHER});
    return out;
}

/* x += scale * n(weights in), and frees in. */
static void add_to_residual(const state *s, matrix in, const linear *weights, const normalizer *n, float scale) {
    device *d = s->device;
    operand *rows = new_operand(s, in, NULL);
    d->free_matrix(d, in);
    if (n->kind == NORM_NONE) {
        d->multiply(d, rows, &(product){.kind = PRODUCT_ADD, .weights = weights, .scale = scale, .out = s->x}, 1);
    } else {
        matrix out = project(s, rows, weights);
        d->add_normalized(d, s->x, out, n, scale);
        d->free_matrix(d, out);
    }
    d->free_operand(d, rows);
}

static bool is_needed_after(const model *m, int kv_layer, size_t index) {
    for (size_t later = index + 1; later < m->n_layers; later++)
        if (m->layers[later].attention.n_heads && m->layers[later].attention.kv_layer == kv_layer)
            return true;
    return false;
}

static product_role role_of_scores(const attention *a) {
    return a->n_heads && a->query_norm.kind == NORM_NONE ? FOR_UNNORMED_SCORES : FOR_OTHER;
}

static matrix run_attention(const state *s, size_t index, const operand *in) {
    device *d = s->device;
    const attention *a = &s->model->layers[index].attention;
    keys_and_values *kv = &s->kept[a->kv_layer];
    bool has_own_keys = (size_t)a->kv_layer == index;
    matrix query, gate;
    const projection projections[] = {{&a->query, &query, role_of_scores(a)},
                                      {&a->output_gate, &gate, FOR_OTHER},
                                      {&a->key, &kv->key, role_of_scores(a)},
                                      {&a->value, &kv->value, FOR_OTHER}};
    project_all(s, in, has_own_keys ? 4 : 2, projections);
    if (has_own_keys) {
        d->finish_keys(d, a, s->batch, kv->key);
        d->normalize(d, kv->value, &a->value_norm, 1);
    }
    /* Each head's output takes the place of its query. */
    d->attend(d, a, s->batch, (attention_rows){query, kv->key, kv->value, .out = query});
    if (gate.values)
        d->gate(d, query, gate, GATE_SIGMOID);
    d->free_matrix(d, gate);
    if (!is_needed_after(s->model, a->kv_layer, index)) {
        d->free_matrix(d, kv->key);
        d->free_matrix(d, kv->value);
    }
    return query;
}

static matrix run_delta_net(const state *s, const delta_net *net, const operand *in) {
    device *d = s->device;
    delta_net_rows rows = {.out = new_rows(s, net->output.n_in)};
    matrix gate;
    project_all(s, in, 4,
                (projection[]){{&net->qkv, &rows.qkv, FOR_OTHER},
                               {&net->output_gate, &gate, FOR_OTHER},
                               {&net->beta, &rows.beta, FOR_OTHER},
                               {&net->decay, &rows.decay, FOR_OTHER}});
    d->run_delta_net(d, net, s->batch, rows);
    d->normalize(d, rows.out, &net->output_norm, 1);
    d->gate(d, rows.out, gate, GATE_SILU);
    const matrix used[] = {rows.qkv, gate, rows.beta, rows.decay};
    for (size_t i = 0; i < G_N_ELEMENTS(used); i++)
        d->free_matrix(d, used[i]);
    return rows.out;
}

static matrix activate(const state *s, const feed_forward *feed, const operand *in) {
    matrix hidden = new_rows(s, feed->up.n_out);
    s->device->multiply(s->device, in, &(product){.kind = PRODUCT_ACTIVATE, .feed = feed, .out = hidden}, 1);
    return hidden;
}

/* Adds what experts [first, last) make of their tokens to sum. */
static void add_experts(const state *s, const layer *l, const routing *r, size_t first, size_t last, matrix sum) {
    device *d = s->device;
    const mixture *mix = &l->mixture;
    size_t start = r->starts[first], n_rows = r->starts[last] - start;
    matrix hidden = d->new_matrix(d, n_rows, mix->experts->up.n_out, FOR_OTHER);
    matrix out = d->new_matrix(d, n_rows, s->model->dim, FOR_OTHER);
    g_autofree product *ups = g_new(product, last - first), *downs = g_new(product, last - first);
    for (size_t e = first; e < last; e++) {
        size_t row = r->starts[e] - start, n = r->starts[e + 1] - r->starts[e];
        const feed_forward *expert = &mix->experts[e];
        ups[e - first] =
            (product){PRODUCT_ACTIVATE, .feed = expert, .first_row = row, .out = matrix_rows(hidden, row, n)};
        downs[e - first] = (product){PRODUCT_STORE, &expert->down, .first_row = row, .out = matrix_rows(out, row, n)};
    }

    const normalizer *input_norm = mix->input_norm.kind == NORM_NONE ? &l->feed_norm : &mix->input_norm;
    operand *in = d->new_operand(d, s->x, input_norm, r->rows + start, n_rows, FOR_OTHER);
    d->multiply(d, in, ups, last - first);
    d->free_operand(d, in);
    in = new_operand(s, hidden, NULL);
    d->multiply(d, in, downs, last - first);
    d->add_scattered(d, sum, out, r->rows + start, r->weights + start);
    d->free_operand(d, in);
    d->free_matrix(d, hidden);
    d->free_matrix(d, out);
}

static routing route(const state *s, const layer *l) {
    device *d = s->device;
    const mixture *mix = &l->mixture;
    const normalizer *n = mix->router_norm.kind == NORM_NONE ? &l->feed_norm : &mix->router_norm;
    operand *in = d->new_operand(d, s->x, n, NULL, s->x.n_rows, FOR_ROUTER);
    matrix logits;
    project_all(s, in, 1, &(projection){&mix->router, &logits, FOR_ROUTER});
    routing r = d->route(d, mix, logits);
    d->free_matrix(d, logits);
    d->free_operand(d, in);
    return r;
}

static void add_dense_beside_experts(const state *s, const layer *l, matrix sum) {
    device *d = s->device;
    operand *in = new_operand(s, s->x, &l->feed_norm);
    matrix gate = project(s, in, &l->mixture.dense_gate), hidden = activate(s, &l->dense, in);
    d->free_operand(d, in);
    in = new_operand(s, hidden, NULL);
    d->free_matrix(d, hidden);
    matrix out = project(s, in, &l->dense.down);
    if (gate.values)
        d->gate(d, out, gate, GATE_SIGMOID);
    d->add_normalized(d, sum, out, &l->mixture.dense_output_norm, 1);
    d->free_matrix(d, gate);
    d->free_matrix(d, out);
    d->free_operand(d, in);
}

static matrix run_mixture(const state *s, const layer *l) {
    routing r = route(s, l);
    matrix sum = new_zeros(s, s->model->dim);
    /* Enough experts at a time to occupy every thread, and few enough to bound the memory. */
    size_t most_rows = s->device->batch_tokens, most_experts = most_rows / USUAL_ROWS_PER_EXPERT;
    for (size_t first = 0, last = 1; first < l->mixture.n_experts; first = last++) {
        while (last < MIN(l->mixture.n_experts, first + most_experts) &&
               r.starts[last + 1] - r.starts[first] <= most_rows)
            last++;
        add_experts(s, l, &r, first, last, sum);
    }
    s->device->free_routing(s->device, r);
    s->device->normalize(s->device, sum, &l->mixture.output_norm, 1);
    if (l->dense.up.weights)
        add_dense_beside_experts(s, l, sum);
    return sum;
}

static void add_mixer(const state *s, size_t index, operand *in) {
    const layer *l = &s->model->layers[index];
    bool attends = l->attention.n_heads;
    matrix heads = attends ? run_attention(s, index, in) : run_delta_net(s, &l->delta_net, in);
    s->device->free_operand(s->device, in);
    add_to_residual(s, heads, attends ? &l->attention.output : &l->delta_net.output, &l->mixer_output_norm,
                    s->model->residual_scale);
}

static void add_feed_forward(const state *s, const layer *l) {
    device *d = s->device;
    if (l->mixture.n_experts) {
        matrix sum = run_mixture(s, l);
        d->add_normalized(d, s->x, sum, &l->feed_output_norm, s->model->residual_scale);
        d->free_matrix(d, sum);
        return;
    }
    operand *in = new_operand(s, s->x, &l->feed_norm);
    matrix hidden = activate(s, &l->dense, in);
    d->free_operand(d, in);
    add_to_residual(s, hidden, &l->dense.down, &l->feed_output_norm, s->model->residual_scale);
}

static void add_layer_input(const state *s, size_t index) {
    device *d = s->device;
    const layer_input *input = &s->model->layers[index].input;
    size_t width = input->projection.n_out;
    matrix own = new_zeros(s, width);
    product projected = {PRODUCT_ADD, &input->projection, .scale = 1 / sqrtf((float)s->model->dim), .out = own};
    d->multiply(d, s->embedded, &projected, 1);
    d->normalize(d, own, &input->projection_norm, sqrtf(0.5F));
    d->add_embedding(d, own, input->embedding, s->indices.tokens, index * width, sqrtf(0.5F * (float)width));

    operand *in = new_operand(s, s->x, NULL);
    matrix hidden = activate(s, &(feed_forward){.up = input->gate, .activation = input->activation}, in);
    d->free_operand(d, in);
    d->gate(d, hidden, own, GATE_LINEAR);
    d->free_matrix(d, own);
    add_to_residual(s, hidden, &input->output, &input->output_norm, 1);
}

static void run_layer(const state *s, size_t index) {
    const layer *l = &s->model->layers[index];
    operand *mixer_input =
        s->device->new_operand(s->device, s->x, &l->mixer_norm, NULL, s->x.n_rows, role_of_scores(&l->attention));
    /* The mixer's input is already taken, so going first makes the feed-forward part parallel to it. */
    if (s->model->is_parallel)
        add_feed_forward(s, l);
    add_mixer(s, index, mixer_input);
    if (!s->model->is_parallel)
        add_feed_forward(s, l);
    if (l->input.embedding)
        add_layer_input(s, index);
    s->device->normalize(s->device, s->x, &(normalizer){.kind = NORM_NONE}, l->output_scale);
}

matrix forward_run(const forward_pass *pass) {
    device *d = pass->device;
    const model *m = pass->model;
    g_autofree keys_and_values *kept = g_new0(keys_and_values, m->n_layers);
    state s = {.device = d, .model = m, .batch = pass->batch, .indices = pass->indices, .kept = kept};

    s.x = new_zeros(&s, m->dim);
    d->add_embedding(d, s.x, m->embedding, s.indices.tokens, 0, m->embedding_scale);
    d->normalize(d, s.x, &m->embedding_norm, 1);
    if (m->positions)
        d->add_embedding(d, s.x, m->positions, s.indices.positions, 0, 1);
    if (m->layers->input.embedding)
        s.embedded = new_operand(&s, s.x, NULL);
    for (size_t index = 0; index < m->n_layers; index++) {
        run_layer(&s, index);
        pass->on_layer(index + 1, pass->data);
    }
    d->free_operand(d, s.embedded);
    return s.x;
}
