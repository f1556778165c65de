#include "model/rope.h"

#include <math.h>
#include <string.h>

#include "model/settings.h"
#include "model/weights.h"

/* A RoPE in the making. */
typedef struct {
    rope *rope;
    float *frequencies;
    double theta;
    size_t trained_context; /* Before it was stretched. */
} draft;

static void copy_member(json_t *to, const json_t *from, const char *key) {
    json_t *value = json_object_get(from, key);
    if (value)
        json_object_set(to, key, value);
}

static json_t *object_setting(loader *l, const char *key) {
    const json_t *value = setting_value(l, key);
    if (value && !json_is_object(value))
        setting_refuse(l, key, "an object");
    return json_object_size(value) > 0 ? (json_t *)value : NULL;
}

/* Gathers the old spelling (rope_theta and rope_scaling), the new (rope_parameters) and its form by layer type. */
static json_t *gather_parameters(loader *l, bool is_sliding) {
    json_t *scaling = object_setting(l, "rope_scaling"), *parameters = object_setting(l, "rope_parameters");
    bool is_local = is_sliding && has_trait(l, LOCAL_ROPE);
    json_t *gathered = json_object();
    if (is_local && setting_value(l, "rope_local_base_freq"))
        json_object_set_new(gathered, "rope_theta", json_real(setting_number(l, "rope_local_base_freq")));

    if (json_object_get(parameters, "full_attention") || json_object_get(parameters, "sliding_attention")) {
        json_object_update(gathered, json_object_get(parameters, is_sliding ? "sliding_attention" : "full_attention"));
        json_object_del(gathered, "truncate"); /* transformers looks for it one level up. */
    } else if (!is_local && !scaling) {
        json_object_update(gathered, parameters);
    } else if (!is_local) {
        copy_member(gathered, parameters, "rope_theta");
        copy_member(gathered, parameters, "partial_rotary_factor");
    }
    if (!is_local)
        json_object_update(gathered, scaling);

    if (setting_value(l, "original_max_position_embeddings"))
        copy_member(gathered, l->settings, "original_max_position_embeddings");
    return gathered;
}

static double rotary_share(loader *l) {
    double share = setting_number_or(l, "partial_rotary_factor", 1);
    if (share > 1)
        setting_refuse(l, "partial_rotary_factor", "a share of at most 1");
    return MIN(share, 1);
}

static void divide_all(draft *d, double factor) {
    for (size_t i = 0; i < d->rope->n_pairs; i++)
        d->frequencies[i] /= factor;
}

/* Slows pair i by `factor` to the given degree, from 0 to 1. */
static void blend(draft *d, size_t i, double factor, double degree) {
    degree = fmin(fmax(degree, 0), 1);
    d->frequencies[i] *= 1 - degree + degree / factor;
}

static void scale_linear(loader *l, draft *d) {
    divide_all(d, setting_number_or(l, "factor", 1));
}

/* Gemma 4: frequencies and pairs are those of the whole head, but only the first pairs turn. */
static void scale_proportional(loader *l, draft *d) {
    for (size_t i = (size_t)(rotary_share(l) * d->rope->n_pairs); i < d->rope->n_pairs; i++)
        d->frequencies[i] = 0;
    scale_linear(l, d);
}

static void scale_llama3(loader *l, draft *d) {
    double factor = setting_number(l, "factor");
    double low = setting_number(l, "low_freq_factor"), high = setting_number(l, "high_freq_factor");
    for (size_t i = 0; i < d->rope->n_pairs; i++) {
        double n_turns = (double)d->trained_context * d->frequencies[i] / (2 * G_PI);
        blend(d, i, factor, 1 - (n_turns - low) / (high - low));
    }
}

static double stretch_factor(loader *l, const draft *d) {
    return setting_number_or(l, "factor", (double)l->model->stated_context / d->trained_context);
}

static double yarn_magnitude(double factor, double weight) {
    return factor <= 1 ? 1 : 0.1 * weight * log(factor) + 1;
}

static double pair_that_turns(const draft *d, double n_turns) {
    return d->rope->n_pairs * log(d->trained_context / (n_turns * 2 * G_PI)) / log(d->theta);
}

/* Peng et al. 2023. */
static void scale_yarn(loader *l, draft *d) {
    double low = pair_that_turns(d, setting_number_or(l, "beta_fast", 32));
    double high = pair_that_turns(d, setting_number_or(l, "beta_slow", 1));
    if (setting_flag_or(l, "truncate", true)) {
        low = floor(low);
        high = ceil(high);
    }
    low = fmax(low, 0);
    high = fmin(high, 2.0 * d->rope->n_pairs - 1);
    double factor = stretch_factor(l, d);
    for (size_t i = 0; i < d->rope->n_pairs; i++)
        blend(d, i, factor, (i - low) / (high == low ? 0.001 : high - low));

    double mscale = setting_number_or(l, "mscale", 0), all_dim = setting_number_or(l, "mscale_all_dim", 0);
    double usual = mscale > 0 && all_dim > 0 ? yarn_magnitude(factor, mscale) / yarn_magnitude(factor, all_dim)
                                             : yarn_magnitude(factor, 1);
    d->rope->magnitude = setting_number_or(l, "attention_factor", usual);
}

/* One divisor for each pair: a tensor in a GGUF, a list in config.json. NULL on failure. */
static const float *load_divisors(loader *l, size_t n_pairs, role r, const char *key) {
    if (l->is_gguf)
        return weights_constants(l, r, n_pairs);
    const json_t *list = setting_value(l, key);
    if (json_array_size(list) != n_pairs) {
        g_autofree char *expected = g_strdup_printf("a list of %zu numbers", n_pairs);
        setting_refuse(l, key, expected);
        return NULL;
    }
    float *divisors = loader_allocate(l, n_pairs, sizeof *divisors);
    for (size_t i = 0; i < n_pairs; i++)
        divisors[i] = json_number_value(json_array_get(list, i));
    return divisors;
}

static float *divided(loader *l, const draft *d, role r, const char *key) {
    const float stands_still = 1e29f; /* llama.cpp stops a pair with a divisor of 1e30. */
    const float *divisors = load_divisors(l, d->rope->n_pairs, r, key);
    float *frequencies = loader_allocate(l, d->rope->n_pairs, sizeof *frequencies);
    for (size_t i = 0; divisors && i < d->rope->n_pairs; i++) {
        if (!(divisors[i] > 0))
            loader_fail(l, "the RoPE's %s holds a value that is not a positive number", key);
        else if (divisors[i] < stands_still)
            frequencies[i] = d->frequencies[i] / divisors[i];
    }
    return frequencies;
}

/* Ding et al. 2024. */
static void scale_longrope(loader *l, draft *d) {
    d->rope->long_frequencies = divided(l, d, ROLE_ROPE_LONG_DIVISORS, "long_factor");
    d->frequencies = divided(l, d, ROLE_ROPE_SHORT_DIVISORS, "short_factor");
    d->rope->short_context = d->trained_context;
    double factor = stretch_factor(l, d);
    double usual = factor <= 1 ? 1 : sqrt(1 + log(factor) / log(d->trained_context));
    d->rope->magnitude = setting_number_or(l, "attention_factor", usual);
}

static void scale_dynamic(loader *l, draft *d) {
    d->rope->short_context = l->model->stated_context;
    d->rope->stretch = setting_number(l, "factor");
    d->rope->theta = d->theta;
    d->trained_context = d->rope->short_context;
}

typedef struct {
    const char *name;
    void (*scale)(loader *l, draft *d);
} rope_type;

static const rope_type rope_types[] = {
    {"default", NULL},        {"none", NULL},           {"dynamic", scale_dynamic},
    {"linear", scale_linear}, {"llama3", scale_llama3}, {"proportional", scale_proportional},
    {"yarn", scale_yarn},     {"su", scale_longrope},   {"longrope", scale_longrope},
};

static const rope_type *find_type(loader *l) {
    const char *name = setting_text_or(l, "rope_type", setting_text_or(l, "type", "default"));
    if (weights_find(l, ROLE_ROPE_LONG_DIVISORS) || (has_trait(l, YARN_IS_LONGROPE) && g_str_equal(name, "yarn")))
        name = "longrope";
    for (size_t i = 0; i < G_N_ELEMENTS(rope_types); i++)
        if (g_str_equal(rope_types[i].name, name))
            return &rope_types[i];
    loader_fail_unknown(l, "RoPE type", name);
    return &rope_types[0];
}

static size_t count_pairs(loader *l, const rope_type *type, size_t head_dim, bool is_local) {
    bool is_narrowed = has_trait(l, PARTIAL_ROPE) && type->scale != scale_proportional;
    size_t width = is_narrowed ? (size_t)(head_dim * rotary_share(l)) : head_dim;
    bool has_own_width = is_local && setting_value(l, "attention.key_length_swa");
    width = setting_size_or(l, has_own_width ? "rope.dimension_count_swa" : "rope.dimension_count", head_dim, width);
    if (width == 0 || width % 2 != 0)
        loader_fail(l, "RoPE cannot turn %zu of a head's %zu elements in pairs", width, head_dim);
    return width / 2;
}

/* In float32 like transformers, since a position in the thousands magnifies the last bit. */
static void write_frequencies(float *out, size_t n_pairs, float theta) {
    for (size_t i = 0; i < n_pairs; i++)
        out[i] = 1 / powf(theta, (float)i / n_pairs);
}

static layer_positions make_positions(loader *l, size_t head_dim, bool is_local) {
    const rope_type *type = find_type(l);
    draft d = {.rope = loader_allocate(l, 1, sizeof(rope)), .theta = setting_number(l, "rope_theta")};
    d.trained_context = setting_size_or(l, "original_max_position_embeddings", MAX_CONTEXT, l->model->stated_context);
    size_t n_pairs = count_pairs(l, type, head_dim, is_local);
    *d.rope = (rope){.n_pairs = n_pairs, .magnitude = 1};

    d.frequencies = loader_allocate(l, n_pairs, sizeof *d.frequencies);
    write_frequencies(d.frequencies, n_pairs, d.theta);
    if (type->scale)
        type->scale(l, &d);
    if (l->is_gguf && !is_local && (has_trait(l, GEMMA4_LAYERS) || weights_find(l, ROLE_ROPE_DIVISORS)))
        d.frequencies = divided(l, &d, ROLE_ROPE_DIVISORS, "rope_freqs");
    d.rope->frequencies = d.frequencies;

    /* Users turn these on without raising max_position_embeddings. */
    if (type->scale == scale_yarn || type->scale == scale_dynamic) {
        double stretched = d.trained_context * setting_number_or(l, "factor", 1);
        l->model->context = MAX(l->model->context, (size_t)MIN(stretched, MAX_CONTEXT));
    }
    layer_positions made = {.rope = d.rope, .head_dim = head_dim, .score_factor = 1};
    if (has_trait(l, GROWING_QUERIES) && setting_number_or(l, "llama_4_scaling_beta", 0) > 0)
        made.growth = (query_growth){setting_number(l, "llama_4_scaling_beta"), .period = d.trained_context};
    if (type->scale && setting_value(l, "kv_lora_rank"))
        made.score_factor = pow(yarn_magnitude(stretch_factor(l, &d), setting_number_or(l, "mscale_all_dim", 0)), 2);
    return made;
}

void rope_describe(loader *l, attention *a, size_t head_dim) {
    const json_t *by_type = json_object_get(setting_value(l, "rope_parameters"), "sliding_attention");
    bool is_sliding = a->window && (has_trait(l, LOCAL_ROPE) || by_type);
    layer_positions *positions = &l->positions[is_sliding];
    if (positions->head_dim != head_dim) {
        const json_t *layer_settings = l->layer_settings;
        g_autoptr(json_t) parameters = gather_parameters(l, is_sliding);
        l->layer_settings = parameters; /* So that they are read, and checked, as any setting is. */
        *positions = make_positions(l, head_dim, is_sliding);
        l->layer_settings = layer_settings;
    }
    a->rope = positions->rope;
    a->growth = positions->growth;
    a->scale *= positions->score_factor;
}

size_t rope_regime(const rope *r, size_t n_inputs) {
    if (n_inputs <= r->short_context)
        return 0;
    return r->stretch ? n_inputs : r->long_frequencies != NULL;
}

void rope_frequencies(const rope *r, size_t n_inputs, float *out) {
    bool is_long = rope_regime(r, n_inputs);
    if (is_long && r->stretch) {
        float growth = r->stretch * (float)n_inputs / (float)r->short_context - (r->stretch - 1);
        write_frequencies(out, r->n_pairs, r->theta * powf(growth, (float)r->n_pairs / (float)(r->n_pairs - 1)));
    } else {
        memcpy(out, is_long ? r->long_frequencies : r->frequencies, r->n_pairs * sizeof *out);
    }
}
