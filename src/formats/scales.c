/* How each exporter stores a weight W:
 *   gpt-oss             W_blocks, W_scales                               MXFP4, transposed
 *   compressed-tensors  W_packed, W_scale [, W_global_scale divides it]  MXFP4, NVFP4
 *   Model Optimizer     W, W_scale, W_scale_2 multiplies it              NVFP4
 *   all FP8 and INT8    W, W_scale or W_scale_inv, and both multiply
 *   bitsandbytes        W, W.absmax, W.quant_state..., W.nested_...      NF4
 *   GGUF                X.weight, X.scale                                NVFP4
 * packed.c has the packed integers. */
#include "formats/scales.h"

#include <string.h>

#include "base/rounding.h"
#include "formats/packed.h"

#define NF4_STATE ".quant_state.bitsandbytes__nf4"

enum { NVFP4_RUN = 16, MXFP4_RUN = 32, CODEBOOK_SIZE = 256, MAX_STATE_BYTES = 4096 };

/* Starts t's scaling, with these scales for runs of the flattened tensor. */
static bool attach_scales(tensor *t, tensor *scales, size_t run, errbuf *err) {
    if (has_format(scales, "U8"))
        scales->format = format_named("F8_E8M0");
    if (!parts_attach(t, STORAGE_SCALES, scales, err))
        return false;
    t->scaling->storage.block_columns = run;
    t->scaling->storage.scale_group_stride = 1;
    return true;
}

static bool has_same_shape(const tensor *a, const tensor *b, int n_dims) {
    return n_dims <= MIN(a->n_dims, b->n_dims) && !memcmp(a->shape, b->shape, n_dims * sizeof *a->shape);
}

/* Whether there is one scale for the tensor, each matrix or each row. */
static bool are_for_runs(const tensor *scales, const tensor *t) {
    return n_values(scales) == 1 ||
           (n_values(scales) && scales->n_dims < t->n_dims && has_same_shape(scales, t, scales->n_dims));
}

/* Scales for runs, or a grid of them over each matrix. */
static bool scale_by_shape(tensor *t, const weight *w, const char *suffix, errbuf *err) {
    g_autoptr(tensor) scales = parts_take(w, suffix, err);
    if (!scales)
        return false;
    if (are_for_runs(scales, t))
        return attach_scales(t, scales, n_values(t) / n_values(scales), err);
    int n_dims = t->n_dims;
    if (n_dims < 2 || scales->n_dims != n_dims || !has_same_shape(scales, t, n_dims - 2) || !n_values(scales))
        return parts_misfit(scales, err);
    size_t stated_columns = w->settings.block_columns ? w->settings.block_columns : w->settings.group_size;
    if (!attach_scales(t, scales, block_length(t->n_columns, scales->n_columns, stated_columns), err))
        return false;
    storage *s = &t->scaling->storage;
    s->matrix_rows = t->shape[n_dims - 2];
    s->block_rows = block_length(s->matrix_rows, scales->shape[n_dims - 2], w->settings.block_rows);
    s->scale_row_stride = scales->n_columns;
    return (s->block_rows && s->block_columns) || parts_misfit(scales, err);
}

static bool attach_outer_scales(tensor *t, const tensor *scales, const weight *w, errbuf *err) {
    storage *s = &t->scaling->storage;
    s->outer_divides = parts_find(w, "_global_scale");
    g_autoptr(tensor) outer = parts_take(w, s->outer_divides ? "_global_scale" : "_scale_2", err);
    if (!outer || !(are_for_runs(outer, scales) || parts_misfit(outer, err)))
        return false;
    s->outer_run = n_values(scales) / n_values(outer);
    return parts_attach(t, STORAGE_OUTER_SCALES, outer, err);
}

static bool reinterpret(tensor *t, const char *format, errbuf *err) {
    size_t size_bytes;
    t->format = format_named(format);
    return tensor_measure(t, &size_bytes, err);
}

static bool join_fp4(tensor *t, const weight *w, const char *suffix, errbuf *err) {
    if (t->n_dims < 2)
        return parts_misfit(t, err);
    t->shape[t->n_dims - 1] *= 2;
    g_autoptr(tensor) scales = reinterpret(t, "FP4", err) ? parts_take(w, suffix, err) : NULL;
    if (!scales)
        return false;
    size_t run = has_format(scales, "U8") || has_format(scales, "F8_E8M0") ? MXFP4_RUN : NVFP4_RUN;
    if (scales->n_dims != t->n_dims || !has_same_shape(scales, t, t->n_dims - 1) ||
        scales->n_columns * run != t->n_columns)
        return parts_misfit(scales, err);
    return attach_scales(t, scales, run, err) && (run == MXFP4_RUN || attach_outer_scales(t, scales, w, err));
}

/* [..., n_runs, 16 bytes] */
static bool join_gpt_oss(tensor *t, const weight *w, errbuf *err) {
    if (t->n_dims < 3 || t->n_columns != MXFP4_RUN / 2)
        return parts_misfit(t, err);
    t->shape[t->n_dims - 2] *= t->n_columns;
    t->shape[--t->n_dims] = 0;
    t->is_transposed = true;
    return join_fp4(t, w, "_scales", err);
}

static bool join_8_bits(tensor *t, const weight *w, errbuf *err) {
    if (has_format(t, "I8"))
        t->format = format_named("INT8");
    parts_drop_idle_zero_points(w);
    if (parts_find(w, "_zero_point"))
        return error_set(err, "8-bit weights with zero points cannot be read here unless they are packed");
    return scale_by_shape(t, w, parts_find(w, "_scale_inv") ? "_scale_inv" : "_scale", err);
}

/* bitsandbytes scales runs of the flattened tensor, of a length that its state gives. */
static tensor *take_run_scales(const tensor *t, const weight *w, const char *suffix, const json_t *stated, size_t *run,
                               errbuf *err) {
    g_autoptr(tensor) scales = parts_take(w, suffix, err);
    bool fits = scales && ((json_to_size(stated, run) && *run && n_values(scales) == divide_up(n_values(t), *run)) ||
                           parts_misfit(scales, err));
    return fits ? g_steal_pointer(&scales) : NULL;
}

/* Double quantization: the scales are themselves bytes, with a codebook, scales and an offset. */
static bool join_nested_scales(tensor *t, const tensor *scales, const weight *w, const json_t *state, errbuf *err) {
    storage *s = &t->scaling->storage;
    g_autoptr(tensor) codebook = parts_take(w, ".nested_quant_map", err);
    if (!codebook || !(n_values(codebook) == CODEBOOK_SIZE || parts_misfit(codebook, err)))
        return false;
    s->scale_offset = (float)json_number_value(json_object_get(state, "nested_offset"));
    g_autoptr(tensor) outer =
        take_run_scales(scales, w, ".nested_absmax", json_object_get(state, "nested_blocksize"), &s->outer_run, err);
    return outer && parts_attach(t, STORAGE_CODEBOOK, codebook, err) &&
           parts_attach(t, STORAGE_OUTER_SCALES, outer, err);
}

/* The state is JSON, stored as a tensor of bytes. */
static json_t *take_nf4_state(const weight *w, errbuf *err) {
    g_autoptr(tensor) t = parts_take(w, NF4_STATE, err);
    if (!t || !((has_format(t, "U8") && n_values(t) <= MAX_STATE_BYTES) || parts_misfit(t, err)))
        return NULL;
    return json_parse((const char *)t->data, n_values(t), t->name, err);
}

static bool join_nf4(tensor *t, const weight *w, errbuf *err) {
    g_autoptr(json_t) state = take_nf4_state(w, err);
    if (!state)
        return false;
    /* Whatever type the file gives it, it is packed nibbles. */
    size_t stored_bytes, size_bytes;
    if (!tensor_measure(t, &stored_bytes, err))
        return false;
    const json_t *shape = json_object_get(state, "shape");
    memset(t->shape, 0, sizeof t->shape);
    t->n_dims = 2;
    t->format = format_named("NF4");
    if (json_array_size(shape) != 2 || !json_to_size(json_array_get(shape, 0), &t->shape[0]) ||
        !json_to_size(json_array_get(shape, 1), &t->shape[1]) || !tensor_measure(t, &size_bytes, err) ||
        size_bytes != stored_bytes)
        return error_set(err, "its quant_state gives no matrix of %zu values in rows of even length", 2 * stored_bytes);
    parts_drop(w, ".quant_map");
    size_t run;
    g_autoptr(tensor) scales = take_run_scales(t, w, ".absmax", json_object_get(state, "blocksize"), &run, err);
    bool is_nested = scales && has_format(scales, "U8");
    return scales && attach_scales(t, scales, run, err) && (!is_nested || join_nested_scales(t, scales, w, state, err));
}

static bool join_packed_fp4(tensor *t, const weight *w, errbuf *err) {
    return join_fp4(t, w, "_scale", err);
}

typedef bool joiner(tensor *t, const weight *w, errbuf *err);

/* The stored tensor is out of the set meanwhile, so no part can be the tensor itself. The parts' names, and the
 * joined tensor's, have other endings in place of suffix. */
static bool join(joiner *method, weight w, const char *suffix, const char *ending, errbuf *err) {
    g_autoptr(tensor) t = tensor_set_take(w.set, w.name);
    g_autofree char *stem = g_strndup(w.name, strlen(w.name) - strlen(suffix)), *name = g_strconcat(stem, ending, NULL);
    w.name = stem;
    if (!method(t, &w, err))
        return error_at(err, "tensor %s", name);
    tensor joined = *t;
    joined.name = name;
    if (!tensor_set_add(w.set, &joined, err))
        return error_at(err, "tensor %s", name);
    t->scaling = NULL;
    return true;
}

static bool join_if_quantized(const tensor *t, weight w, errbuf *err) {
    if (parts_find(&w, NF4_STATE))
        return join(join_nf4, w, "", "", err);
    if (has_format(t, "U8") && g_str_has_suffix(w.name, "_blocks"))
        return join(join_gpt_oss, w, "_blocks", "", err);
    if (has_format(t, "U8") && g_str_has_suffix(w.name, "_packed"))
        return join(join_packed_fp4, w, "_packed", "", err);
    if (has_format(t, "U8") && parts_find(&w, "_scale_2"))
        return join(join_packed_fp4, w, "", "", err);
    if (has_format(t, "I32") && g_str_has_suffix(w.name, "_packed"))
        return join(packed_join_compressed_tensors, w, "_packed", "", err);
    if (g_str_has_suffix(w.name, ".qweight"))
        return join(packed_join_qweight, w, ".qweight", ".weight", err);
    /* FP8 with no scales is a plain cast, but not if config.json says that it is quantized. */
    bool is_fp8 = has_format(t, "F8_E4M3") || has_format(t, "F8_E5M2"), has_scale = parts_find(&w, "_scale");
    if (is_fp8 ? w.settings.is_stated || has_scale || parts_find(&w, "_scale_inv") : has_format(t, "I8") && has_scale)
        return join(join_8_bits, w, "", "", err);
    return true;
}

static bool is_activation_scale(const char *name) {
    static const char *const suffixes[] = {".input_scale",     ".input_global_scale",
                                           ".input_scale_ub",  ".input_zero_point",
                                           "activation_scale", ".output_scale",
                                           ".q_scale",         ".k_scale",
                                           ".v_scale",         ".kv_scale"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]))
            return true;
    return false;
}

/* A part that could be taken for a weight sorts after its weight, so it is gone by its turn. */
bool scales_join(GTree *set, const json_t *config, errbuf *err) {
    g_autoptr(GPtrArray) names = tensor_set_names(set);
    weight w = {.set = set};
    if (!quantization_read(config, &w.settings, err))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        const tensor *t = g_tree_lookup(set, w.name = names->pdata[i]);
        if (t && !t->scaling && !join_if_quantized(t, w, err))
            return false;
    }
    bool is_quantized = w.settings.is_stated || (size_t)g_tree_nnodes(set) < names->len;
    for (size_t i = 0; is_quantized && i < names->len; i++)
        if (is_activation_scale(names->pdata[i]))
            g_tree_remove(set, names->pdata[i]);
    return true;
}

/* Beside any other type, X.scale is a weight of the model's own, as in Gemma 4's router. */
bool scales_join_gguf(GTree *set, errbuf *err) {
    g_autoptr(GPtrArray) names = tensor_set_names(set);
    for (size_t i = 0; i < names->len; i++) {
        tensor *t = g_tree_lookup(set, names->pdata[i]);
        if (!t || !has_format(t, "NVFP4") || !g_str_has_suffix(t->name, ".weight"))
            continue;
        g_autofree char *stem = g_strndup(t->name, strlen(t->name) - strlen(".weight"));
        weight w = {.set = set, .name = stem};
        parts_drop(&w, ".input_scale");
        if (parts_find(&w, ".scale") && !scale_by_shape(t, &w, ".scale", err))
            return error_at(err, "tensor %s", t->name);
    }
    return true;
}
