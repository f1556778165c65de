/* Attention, with its queries, keys and values made directly or from latents. */
#include "base/rounding.h"
#include "engine/steps/pass.h"

enum { POSITIONS_PER_WORD = 32 }; /* In the mask of allowed keys. */

static product_role role_of_scores(const attention *a) {
    return a->query_norm.kind == NORM_NONE ? FOR_UNNORMED_SCORES : FOR_OTHER;
}

static size_t longest_window(const batch *b) {
    size_t longest = 0;
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++)
        longest = MAX(longest, span_end(s));
    return longest;
}

/* In a batch of short windows every position is kept, and so there is nothing to choose. */
static void choose_keys(pass *p, const attention *a, const operand *in, const operand *query_latent) {
    device *d = p->device;
    const indexer *ix = &a->indexer;
    if (!ix->key.weights || longest_window(p->batch) <= ix->n_kept)
        return;
    d->free_matrix(d, p->allowed);
    p->allowed = pass_zeros(p, divide_up(longest_window(p->batch), POSITIONS_PER_WORD));
    indexer_rows rows = {.allowed = p->allowed};
    rows.query = pass_project_for(p, query_latent, &ix->query, FOR_ROUTER);
    pass_project_all(p, in, 2,
                     (projection[]){{&ix->key, &rows.key, FOR_ROUTER}, {&ix->weights, &rows.weights, FOR_ROUTER}});
    d->normalize(d, rows.key, &ix->key_norm, 1);
    d->choose_keys(d, a, p->batch, rows);
    PASS_FREE(p, rows.query, rows.key, rows.weights);
}

static attention_rows expand_latents(pass *p, const attention *a, const operand *in) {
    device *d = p->device;
    product_role role = role_of_scores(a);
    attention_rows rows = {0};
    matrix query_latent, latent, shared_key, own_keys;
    pass_project_all(p, in, 3,
                     (projection[]){{&a->latents.query, &query_latent, role},
                                    {&a->latents.key_value, &latent, role},
                                    {&a->latents.shared_key, &shared_key, role}});
    operand *x = a->latents.query.weights ? pass_operand_for(p, query_latent, &a->latents.query_norm, role) : NULL;
    rows.query = pass_project_for(p, x ? x : in, &a->query, role);
    choose_keys(p, a, in, x);
    d->free_operand(d, x);

    x = pass_operand_for(p, latent, &a->latents.key_value_norm, role);
    pass_project_all(p, x, 2, (projection[]){{&a->key, &own_keys, role}, {&a->value, &rows.value, FOR_OTHER}});
    d->free_operand(d, x);
    rows.key = d->new_matrix(d, p->x.n_rows, a->n_kv_heads * a->head_dim, role);
    d->join_heads(d, rows.key, shared_key, own_keys, a->n_kv_heads);
    PASS_FREE(p, query_latent, latent, shared_key, own_keys);
    return rows;
}

static attention_rows blend_heads(const pass *p, const attention *a, const operand *in) {
    device *d = p->device;
    const blending *blend = &a->blending;
    matrix query, key, value, to_delay;
    pass_project_all(p, in, 4,
                     (projection[]){{&a->query, &query, FOR_OTHER},
                                    {&a->key, &key, FOR_OTHER},
                                    {&a->value, &value, FOR_OTHER},
                                    {&blend->delayed_value, &to_delay, FOR_OTHER}});
    attention_rows rows = {pass_convolve(p, query, &blend->query), .value = pass_rows(p, key.n_columns)};
    matrix blended_key = pass_convolve(p, key, &blend->key), delayed = pass_convolve(p, to_delay, &blend->delay);
    d->add_heads(d, rows.query, key, a->head_dim, 0.5F);
    d->add_heads(d, blended_key, query, a->head_dim, 0.5F * (float)a->n_kv_heads / (float)a->n_heads);
    d->normalize(d, blended_key, &a->query_norm, 1);
    rows.key = pass_convolve(p, blended_key, &blend->key_gain);
    d->join_heads(d, rows.value, value, delayed, 1);
    PASS_FREE(p, query, key, value, to_delay, blended_key, delayed);
    return rows;
}

static bool is_needed_after(const model *m, int kv_layer, size_t index) {
    for (size_t later = index + 1; later < m->n_layers; later++)
        if (m->layers[later].mixer == MIXER_ATTENTION && m->layers[later].attention.kv_layer == kv_layer)
            return true;
    return false;
}

matrix step_attention(pass *p, size_t layer_index) {
    device *d = p->device;
    const layer *l = &p->model->layers[layer_index];
    const attention *a = &l->attention;
    operand *in = pass_operand_for(p, p->x, &l->mixer_norm, role_of_scores(a));
    attention_rows rows = {0};
    matrix gate = {0};
    if (a->latents.key_value.weights)
        rows = expand_latents(p, a, in);
    else if (a->blending.query.width)
        rows = blend_heads(p, a, in);
    else
        pass_project_all(p, in, 4,
                         (projection[]){{&a->query, &rows.query, role_of_scores(a)},
                                        {&a->output_gate, &gate, FOR_OTHER},
                                        {&a->key, &rows.key, role_of_scores(a)},
                                        {&a->value, &rows.value, FOR_OTHER}});
    d->free_operand(d, in);

    keys_and_values *kv = &p->kept[a->kv_layer];
    if ((size_t)a->kv_layer == layer_index) {
        d->finish_keys(d, a, p->batch, rows.key);
        d->normalize(d, rows.value, &a->value_norm, 1);
        *kv = (keys_and_values){rows.key, rows.value};
    }
    /* Each head's output takes the place of its query, if it is as wide. */
    bool is_in_place = a->value_dim == a->head_dim;
    matrix out = is_in_place ? rows.query : pass_rows(p, a->n_heads * a->value_dim);
    d->attend(d, a, p->batch, (attention_rows){rows.query, kv->key, kv->value, .out = out, .allowed = p->allowed});
    if (a->output_gate.weights)
        d->gate(d, out, gate, GATE_SIGMOID);
    PASS_FREE(p, gate, is_in_place ? (matrix){0} : rows.query);
    if (!is_needed_after(p->model, a->kv_layer, layer_index))
        PASS_FREE(p, kv->key, kv->value);
    return out;
}
