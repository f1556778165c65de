#include "model/weights.h"

#include "model/adapter.h"
#include "model/settings.h"

enum { NAME_SIZE = 160, SHAPE_RANK = 3, MAX_SUFFIXES = 2 };

static const char *const suffixes[N_PARTS][MAX_SUFFIXES] = {
    [PART_WEIGHT] = {".weight", ""},
    [PART_BIAS] = {".bias", "_bias"},
    [PART_LORA_DOWN] = {".lora_A.weight", ".lora_A.default.weight"},
    [PART_LORA_UP] = {".lora_B.weight", ".lora_B.default.weight"},
    [PART_LORA_CODES] = {".lora_embedding_A", ".lora_embedding_A.default"},
    [PART_LORA_CODES_UP] = {".lora_embedding_B", ".lora_embedding_B.default"},
};

/* The name within the text model, by the first of the spellings. */
static char *format_name(char name[NAME_SIZE], const loader *l, role r, const char *spellings, const char *suffix) {
    int n = r > ROLE_LAYER ? g_snprintf(name, NAME_SIZE, "%s.%zu.", loader_spellings(l, ROLE_LAYER), l->layer) : 0;
    for (const char *c = spellings; *c && *c != '|'; c++) {
        if (*c == '#')
            n += g_snprintf(name + n, NAME_SIZE - n, "%s", l->item);
        else
            name[n++] = *c;
    }
    g_strlcpy(name + n, suffix, NAME_SIZE - n);
    return name;
}

const tensor *weights_find_part(const loader *l, role r, tensor_part part) {
    for (const char *spellings = loader_spellings(l, r); spellings;) {
        for (size_t i = 0; i < MAX_SUFFIXES; i++) {
            char name[NAME_SIZE];
            const tensor *t = g_tree_lookup(l->tensors, format_name(name, l, r, spellings, suffixes[part][i]));
            if (t)
                return t;
        }
        const char *bar = strchr(spellings, '|');
        spellings = bar ? bar + 1 : NULL;
    }
    return NULL;
}

bool weights_are_expected(const loader *l, role r) {
    return loader_own_spellings(l, r) || weights_find(l, r);
}

void weights_skip(loader *l, role r) {
    for (tensor_part part = 0; part < N_PARTS; part++)
        g_hash_table_add(l->claimed, (void *)weights_find_part(l, r, part));
}

void weights_tie(loader *l, role r, role source) {
    char name[NAME_SIZE];
    if (setting_flag_or(l, "tie_word_embeddings", false) && !weights_find(l, r) && weights_find(l, source))
        g_tree_insert(l->tensors, g_strdup(format_name(name, l, r, loader_spellings(l, r), ".weight")),
                      (void *)weights_find(l, source));
}

static void append_shape(GString *text, const size_t *shape, int n_dims) {
    g_string_append_c(text, '[');
    for (int i = 0; i < n_dims; i++)
        g_string_append_printf(text, i ? ", %zu" : "%zu", shape[i]);
    g_string_append_c(text, ']');
}

static int drop_ones(size_t *out, const size_t *shape, int n_dims) {
    int n = 0;
    for (int i = 0; i < n_dims; i++)
        if (shape[i] != 1)
            out[n++] = shape[i];
    return n;
}

static bool check_shape(loader *l, const tensor *t, const size_t shape[SHAPE_RANK]) {
    size_t got[TENSOR_MAX_DIMS], wanted[SHAPE_RANK];
    int n_got = drop_ones(got, t->shape, t->n_dims), n_wanted = drop_ones(wanted, shape, SHAPE_RANK);
    if (n_got == n_wanted && memcmp(got, wanted, n_got * sizeof *got) == 0 && t->n_columns == shape[SHAPE_RANK - 1])
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    append_shape(text, t->shape, t->n_dims);
    g_string_append(text, ", but the settings make it ");
    append_shape(text, wanted, n_wanted);
    loader_fail(l, "tensor %s has the shape %s", t->name, text->str);
    return false;
}

static const tensor *claim(loader *l, role r, tensor_part part, const size_t shape[SHAPE_RANK]) {
    if (l->failed)
        return NULL;
    const tensor *t = weights_find_part(l, r, part);
    if (!t) {
        char name[NAME_SIZE];
        loader_fail(l, "tensor %.200s%s is missing", r == ROLE_HEAD ? "" : l->prefix,
                    format_name(name, l, r, loader_spellings(l, r), suffixes[part][0]));
        return NULL;
    }
    if (!tensor_is_decodable(t))
        loader_fail_unknown(l, "weight format", tensor_format_name(t));
    if (l->failed || !check_shape(l, t, shape))
        return NULL;
    if (g_hash_table_add(l->claimed, (void *)t))
        l->model->n_parameters += t->n_rows * t->n_columns;
    return t;
}

static float *decode(loader *l, const tensor *t) {
    if (!t)
        return NULL;
    float *values = loader_allocate(l, t->n_rows * t->n_columns, sizeof *values);
    for (size_t row = 0; row < t->n_rows; row++)
        tensor_decode_row(t, row, values + row * t->n_columns);
    tensor_release_rows(t, 0, t->n_rows);
    return values;
}

const tensor *weights_part_table(loader *l, role r, tensor_part part, size_t n_rows, size_t n_columns) {
    return claim(l, r, part, (size_t[]){1, n_rows, n_columns});
}

float *weights_part_values(loader *l, role r, tensor_part part, size_t n_rows, size_t n_columns) {
    return decode(l, claim(l, r, part, (size_t[]){1, n_rows, n_columns}));
}

float *weights_vector(loader *l, role r, size_t n) {
    const tensor *t = weights_find(l, r);
    if (!t || t->n_rows * t->n_columns != n || t->n_dims < 2)
        return weights_values(l, r, 1, n);
    size_t n_rows = t->shape[t->n_dims - 2];
    return decode(l, claim(l, r, PART_WEIGHT, (size_t[]){t->n_rows / n_rows, n_rows, t->n_columns}));
}

float *weights_constants(loader *l, role r, size_t n) {
    uint64_t n_parameters = l->model->n_parameters;
    float *values = weights_vector(l, r, n);
    l->model->n_parameters = n_parameters;
    return values;
}

normalizer weights_bare_norm(loader *l, size_t width) {
    return (normalizer){.kind = has_trait(l, LAYER_NORM) ? NORM_LAYER : NORM_RMS,
                        .epsilon = setting_number(l, "rms_norm_eps"),
                        .width = width};
}

static bool stores_gain_less_one(const loader *l, role r) {
    bool is_exception = r == ROLE_RECURRENT_NORM || (r == ROLE_FINAL_NORM && has_trait(l, GLIMMER_LAYERS));
    return has_trait(l, GAINS_FROM_ZERO) && !l->is_gguf && !is_exception;
}

normalizer weights_norm(loader *l, role r, size_t width) {
    float *gain = weights_values(l, r, 1, width);
    if (gain && stores_gain_less_one(l, r))
        for (size_t i = 0; i < width; i++)
            gain[i] += 1;
    normalizer n = weights_bare_norm(l, width);
    n.gain = gain;
    n.bias = n.kind == NORM_LAYER ? weights_bias(l, r, 1, width) : NULL;
    return n;
}

bool weights_have_bias(loader *l, role r, trait t, const char *key) {
    if (has_trait(l, t))
        return true;
    return l->is_gguf ? weights_find_part(l, r, PART_BIAS) != NULL : key && setting_flag_or(l, key, false);
}

/* MXFP4 and bitsandbytes turn the matrices that transformers keeps transposed back to the usual order. */
static bool is_stored_transposed(const loader *l, role r) {
    bool is_stack = r == ROLE_STACKED_GATE_UP || r == ROLE_STACKED_DOWN;
    bool is_usual =
        is_stack ? has_trait(l, CLAMPED_EXPERTS) || l->family->router == ROUTER_LLAMA4 : has_trait(l, TRANSPOSED);
    if (r == ROLE_LATENT_KEY)
        return true;
    if (l->is_gguf || r < ROLE_LAYER || !is_usual)
        return false;
    const tensor *t = weights_find(l, r);
    return t && !t->is_transposed && !g_str_equal(tensor_format_name(t), "NF4");
}

linear weights_stack(loader *l, role r, size_t n_matrices, size_t n_out, size_t n_in, bool has_bias) {
    bool is_transposed = is_stored_transposed(l, r);
    size_t shape[] = {n_matrices, is_transposed ? n_in : n_out, is_transposed ? n_out : n_in};
    linear first = {.n_out = n_out, .n_in = n_in, .is_transposed = is_transposed, .order.group = n_out};
    first.weights = claim(l, r, PART_WEIGHT, shape);
    first.addition = n_matrices == 1 ? adapter_addition(l, r, n_out, n_in) : (low_rank){0};
    first.bias = has_bias ? weights_bias(l, r, n_matrices, n_out) : NULL;
    return first;
}

linear weights_linear(loader *l, role r, size_t n_out, size_t n_in, bool has_bias) {
    return weights_stack(l, r, 1, n_out, n_in, has_bias);
}

linear weights_heads(loader *l, role r, size_t n_heads, size_t head_dim, size_t n_in) {
    linear all = weights_stack(l, r, n_heads, head_dim, n_in, false);
    all.n_out = all.order.group = n_heads * head_dim;
    return all;
}

linear weights_stack_item(linear first, size_t index) {
    first.first_row = index * (first.is_transposed ? first.n_in : first.n_out);
    if (first.bias)
        first.bias += index * first.n_out;
    return first;
}

const float *weights_reorder(loader *l, const float *rows, size_t n_rows, size_t n_columns, output_order order) {
    if (!rows || l->failed)
        return NULL;
    float *ordered = loader_allocate(l, n_rows * n_columns, sizeof *ordered);
    for (size_t i = 0; i < n_rows; i++)
        memcpy(ordered + i * n_columns, rows + output_order_place(&order, i) * n_columns, n_columns * sizeof *rows);
    return ordered;
}

linear weights_select(loader *l, linear whole, size_t n_out, output_order order) {
    linear part = whole;
    part.n_out = n_out;
    part.order = order;
    part.bias = weights_reorder(l, whole.bias, n_out, 1, order);
    part.addition.up = weights_reorder(l, whole.addition.up, n_out, whole.addition.rank, order);
    return part;
}

linear weights_slice(loader *l, linear whole, size_t first_out, size_t n_out) {
    return weights_select(l, whole, n_out, (output_order){.first = first_out, .group = n_out});
}
