#include "model/model.h"

#include <math.h>

#include "model/adapter.h"
#include "model/config.h"
#include "model/feeds.h"
#include "model/identify.h"
#include "model/mixers.h"
#include "model/mixture.h"
#include "model/settings.h"
#include "model/tensor_index.h"
#include "model/weights.h"
#include "model/zaya.h"

enum { RWKV_CONTEXT = 1 << 20 }; /* It has no bound of its own. This is what its GGUFs state. */

typedef struct {
    model model;
    GPtrArray *allocations;
} owned_model;

static void describe_embedding(loader *l, model *m) {
    const tensor *found = weights_find(l, ROLE_EMBEDDING);
    size_t n_tokens = setting_size_or(l, "vocab_size", MAX_TOKENS, found ? CLAMP(found->n_rows, 1, MAX_TOKENS) : 1);
    m->embedding = weights_table(l, ROLE_EMBEDDING, n_tokens, m->dim);
    m->embedding_scale =
        setting_number_or(l, "embedding_multiplier", has_trait(l, SCALED_EMBEDDING) ? sqrt(m->dim) : 1);
    adapter_describe_embedding(l, m);
    if (has_trait(l, GLIMMER_LAYERS))
        m->embedding_norm = weights_bare_norm(l, m->dim);
    if (setting_flag_or(l, "norm_first", false))
        m->embedding_norm = weights_norm(l, ROLE_EMBEDDING_NORM, m->dim);
    if (is_zaya(l))
        m->embedding_scaling = zaya_load_scaling(l, ROLE_EMBEDDING_SCALING, "hidden_states");
    if (has_trait(l, LEARNED_POSITIONS))
        m->positions = weights_table(l, ROLE_POSITIONS, m->context, m->dim);
}

static void describe_norms(loader *l, layer *out) {
    size_t dim = l->model->dim;
    if (!has_trait(l, NO_INPUT_NORMS)) {
        out->mixer_norm = weights_norm(l, ROLE_MIXER_NORM, dim);
        out->feed_norm =
            has_trait(l, ONE_INPUT_NORM | ONE_PART_LAYERS) ? out->mixer_norm : weights_norm(l, ROLE_FEED_NORM, dim);
    }
    if (setting_flag_or(l, "use_sandwich_norm", has_trait(l, OUTPUT_NORMS))) {
        out->mixer_output_norm = weights_norm(l, ROLE_MIXER_OUTPUT_NORM, dim);
        out->feed_output_norm = weights_norm(l, ROLE_FEED_OUTPUT_NORM, dim);
        float epsilon = setting_number_or(l, "post_norm_eps", out->mixer_output_norm.epsilon);
        out->mixer_output_norm.epsilon = out->feed_output_norm.epsilon = epsilon;
    }
    if (is_zaya(l)) {
        out->mixer_scaling = zaya_load_residual_scaling(l, ROLE_ZAYA_MIXER_SCALING);
        out->feed_scaling = zaya_load_residual_scaling(l, ROLE_ZAYA_FEED_SCALING);
    }
    const float *scale = has_trait(l, GEMMA4_LAYERS) ? weights_values(l, ROLE_OUTPUT_SCALE, 1, 1) : NULL;
    out->output_scale = scale ? *scale : 1;
}

static void describe_layers(loader *l, model *m) {
    layer *layers = loader_allocate(l, m->n_layers, sizeof *layers);
    m->layers = layers;
    m->is_parallel = setting_flag_or(l, "use_parallel_residual", has_trait(l, ONE_INPUT_NORM));
    m->residual_scale = setting_number_or(l, "residual_multiplier", 1);
    for (size_t i = 0; i < m->n_layers && !l->failed; i++) {
        config_enter_layer(l, i);
        describe_norms(l, &layers[i]);
        mixer_describe(l, &layers[i]);
        if (has_trait(l, ONE_PART_LAYERS) && layers[i].mixer != MIXER_NONE)
            continue;
        mixture_describe(l, &layers[i]);
        feeds_describe(l, &layers[i]);
    }
}

/* Some files store a tied matrix twice. Added tokens come last, and are what most often tells the two apart. */
static bool is_copy(const tensor *a, const tensor *b) {
    enum { ROWS_PER_RELEASE = 4096 };
    g_autofree float *rows = g_new(float, 2 * a->n_columns);
    for (size_t row = a->n_rows; row-- > 0;) {
        tensor_decode_row(a, row, rows);
        tensor_decode_row(b, row, rows + a->n_columns);
        if (memcmp((void *)rows, (void *)(rows + a->n_columns), a->n_columns * sizeof *rows) != 0)
            return false;
        if (row % ROWS_PER_RELEASE == 0) {
            tensor_release_rows(a, row, MIN(ROWS_PER_RELEASE, a->n_rows - row));
            tensor_release_rows(b, row, MIN(ROWS_PER_RELEASE, b->n_rows - row));
        }
    }
    return true;
}

static void describe_head(loader *l, model *m) {
    m->final_norm = weights_norm(l, ROLE_FINAL_NORM, m->dim);
    m->logit_scale = setting_number_or(l, "output_multiplier", 1) / setting_number_or(l, "logits_scaling", 1);
    m->logit_soft_cap = setting_number_or(l, "final_logit_softcapping", 0);

    size_t n_tokens = m->embedding->n_rows;
    bool has_bias = weights_have_bias(l, ROLE_HEAD, HEAD_BIAS, "lm_head_bias");
    weights_tie(l, ROLE_HEAD, ROLE_EMBEDDING);
    m->head = weights_linear(l, ROLE_HEAD, n_tokens, m->dim, has_bias);
    bool is_tied = setting_flag_or(l, "tie_word_embeddings", false);
    if (is_tied && m->head.weights && m->head.weights != m->embedding && is_copy(m->head.weights, m->embedding))
        m->n_parameters -= n_tokens * m->dim;
}

static void describe(loader *l, model *m) {
    config_read(l);
    l->prefix = tensor_index_add(l, l->checkpoint);
    weights_tie(l, ROLE_EMBEDDING, ROLE_HEAD); /* Of two tied names, safetensors' own writer keeps the head's. */
    if (l->adapter)
        adapter_join(l);
    m->architecture = l->family->name;
    m->dim = setting_size(l, "hidden_size", MAX_WIDTH);
    m->context = m->stated_context = setting_size(l, "max_position_embeddings", MAX_CONTEXT);
    if (l->family->recurrence == MIXER_RWKV)
        m->context = MAX(m->context, RWKV_CONTEXT);
    m->n_layers = setting_size(l, "num_hidden_layers", MAX_LAYERS);
    if (l->is_gguf)
        m->n_layers -= setting_size_or(l, "num_mtp_layers", m->n_layers - 1, 0);
    describe_embedding(l, m);
    if (l->failed)
        return;
    describe_layers(l, m);
    describe_head(l, m);
    tensor_index_check_all_used(l);
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *data) {
    return strcmp(a, b);
}

static model *load(const checkpoint *c, const checkpoint *adapter, bool *is_unknown, errbuf *err) {
    owned_model *owned = g_new0(owned_model, 1);
    owned->allocations = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(model) m = &owned->model;
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    g_autoptr(GTree) tensors = g_tree_new_full(compare_names, NULL, g_free, NULL);
    loader l = {.checkpoint = c,
                .adapter = adapter,
                .is_gguf = checkpoint_is_gguf(c),
                .model = m,
                .allocations = owned->allocations,
                .tensors = tensors,
                .claimed = claimed,
                .err = err};
    l.family = identify_family(&l, checkpoint_config(c));
    if (l.family)
        describe(&l, m);
    g_free(l.prefix);
    json_decref(l.settings);
    json_decref(l.spellings);
    *is_unknown = l.is_unknown;
    return l.failed ? NULL : g_steal_pointer(&m);
}

model *model_open(const checkpoint *c, errbuf *err) {
    return model_open_adapted(c, NULL, err);
}

model *model_open_adapted(const checkpoint *base, const checkpoint *adapter, errbuf *err) {
    bool is_unknown;
    return load(base, adapter, &is_unknown, err);
}

bool model_check_config(const json_t *config, errbuf *err) {
    loader l = {.err = err};
    if (json_object_get(config, "peft_type"))
        adapter_check(&l, config);
    else
        identify_family(&l, config);
    return !l.failed;
}

bool model_is_unknown_gguf(const checkpoint *c) {
    errbuf ignored;
    bool is_unknown;
    model_close(load(c, NULL, &is_unknown, &ignored));
    return is_unknown && checkpoint_is_gguf(c);
}

void model_close(model *m) {
    if (!m)
        return;
    g_ptr_array_unref(((owned_model *)m)->allocations);
    g_free(m);
}
