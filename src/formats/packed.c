/* How each exporter stores a matrix X of [out, in], where * marks the dimension that is packed:
 *   GPTQ                X.qweight [in*, out]        X.qzeros [groups, out*]             X.scales [groups, out]
 *   AWQ                 X.qweight [in, out*]        likewise, and both are interleaved  likewise
 *   compressed-tensors  X.weight_packed [out, in*]  X.weight_zero_point [out*, groups]  X.weight_scale [out, groups]
 * The number of bits is taken from the shapes, since it may differ from layer to layer. */
#include "formats/packed.h"

static bool is_matrix(const tensor *t, size_t n_rows, size_t n_columns) {
    return t->n_dims == 2 && t->n_rows == n_rows && t->n_columns == n_columns;
}

static size_t n_words(size_t n_integers, uint32_t n_bits) {
    return divide_up(n_integers * n_bits, 32);
}

/* 0 unless exactly one number of bits up to 8 needs so many words. */
static uint32_t bits_that_fill(size_t words, size_t n_integers) {
    uint32_t found = 0, n_found = 0;
    for (uint32_t n_bits = 1; n_bits <= 8; n_bits++)
        if (n_words(n_integers, n_bits) == words) {
            found = n_bits;
            n_found++;
        }
    return n_found == 1 ? found : 0;
}

/* Gives t the matrix's shape, and a scale for each group of each row. */
static bool start_matrix(tensor *t, size_t n_out, size_t n_in, const tensor *scales, size_t n_groups, errbuf *err) {
    if (!has_format(t, "I32"))
        return parts_misfit(t, err);
    if (!parts_attach(t, STORAGE_SCALES, scales, err))
        return false;
    storage *s = &t->scaling->storage;
    t->n_rows = t->shape[0] = s->matrix_rows = n_out;
    t->n_columns = t->shape[1] = s->n_columns = n_in;
    s->block_rows = 1;
    s->n_groups = n_groups;
    return true;
}

/* Act-order quantizes the columns in another order, and lists each one's group. Without it, a list is a formality. */
static bool read_groups(tensor *t, const weight *w, const char *suffix, errbuf *err) {
    storage *s = &t->scaling->storage;
    s->block_columns = block_length(t->n_columns, s->n_groups, w->settings.group_size);
    if (!parts_find(w, suffix))
        return s->block_columns ||
               error_set(err, "its %zu columns are not %zu equal groups", t->n_columns, s->n_groups);
    g_autoptr(tensor) list = parts_take(w, suffix, err);
    if (!list || !((has_format(list, "I32") && n_values(list) == t->n_columns) || parts_misfit(list, err)))
        return false;
    bool is_in_order = s->block_columns;
    for (size_t column = 0; column < t->n_columns; column++) {
        uint32_t group = load_u32(list->data + 4 * column);
        if (group >= s->n_groups)
            return error_set(err, "%s names group %d, of %zu", list->name, (int32_t)group, s->n_groups);
        is_in_order = is_in_order && column - group * s->block_columns < s->block_columns;
    }
    if (is_in_order)
        return true;
    s->block_columns = 1;
    return parts_attach(t, STORAGE_GROUPS, list, err);
}

/* AutoGPTQ gave every matrix a bias, of zeros where the model has none. */
static void excuse_empty_bias(const weight *w) {
    tensor *bias = parts_find(w, ".bias");
    if (bias)
        bias->is_filler = parts_is_blank(bias);
}

/* GPTQ's first format stores each zero less 1. GPTQModel takes the 1 from whole words where it can, so that a zero of 0
 * borrows from its neighbour. */
static void restore_first_format(packing *zeros) {
    if (32 % zeros->n_bits)
        zeros->increment = 1;
    else
        zeros->word_increment = UINT32_MAX / ((1u << zeros->n_bits) - 1);
}

bool packed_join_qweight(tensor *t, const weight *w, errbuf *err) {
    if (w->settings.qweight == QWEIGHT_UNSTATED)
        return error_set(err, "it is stored as qweight, but config.json has no quantization_config for GPTQ or AWQ");
    g_autoptr(tensor) scales = parts_take(w, ".scales", err), zeros = scales ? parts_take(w, ".qzeros", err) : NULL;
    if (!zeros)
        return false;
    bool is_awq = w->settings.qweight == QWEIGHT_AWQ;
    size_t n_groups = scales->n_rows, n_out = scales->n_columns, row_words = t->n_columns;
    uint32_t n_bits = is_awq ? 4 : bits_that_fill(zeros->n_columns, n_out);
    if (!n_bits || !is_matrix(zeros, n_groups, n_words(n_out, n_bits)))
        return parts_misfit(zeros, err);
    /* GPTQModel keeps these in planes of bits. */
    if (n_bits > 4 && n_bits < 8)
        return error_set(err, "GPTQ of %u bits cannot be read here", n_bits);
    if (!is_matrix(t, t->n_rows, is_awq ? zeros->n_columns : n_out))
        return parts_misfit(scales, err);
    if (!start_matrix(t, n_out, is_awq ? t->n_rows : t->n_rows * 32 / n_bits, scales, n_groups, err))
        return false;
    t->is_transposed = true;
    storage *s = &t->scaling->storage;
    s->scale_row_stride = 1;
    s->scale_group_stride = n_out;
    s->zeros = (packing){n_bits, .runs_down = true, .is_interleaved = is_awq, .word_stride = 1,
                         .stream_stride = zeros->n_columns};
    s->codes = is_awq ? s->zeros : (packing){n_bits, .word_stride = row_words, .stream_stride = 1};
    if (w->settings.qweight == QWEIGHT_GPTQ) {
        restore_first_format(&s->zeros);
        excuse_empty_bias(w);
    }
    return parts_attach(t, STORAGE_ZEROS, zeros, err) && read_groups(t, w, ".g_idx", err);
}

static bool attach_zero_points(tensor *t, const weight *w, errbuf *err) {
    storage *s = &t->scaling->storage;
    g_autoptr(tensor) zeros = parts_take(w, "_zero_point", err);
    s->zeros = (packing){s->codes.n_bits, .runs_down = true, .word_stride = s->n_groups, .stream_stride = 1};
    return zeros && (is_matrix(zeros, n_words(t->n_rows, s->codes.n_bits), s->n_groups) || parts_misfit(zeros, err)) &&
           parts_attach(t, STORAGE_ZEROS, zeros, err);
}

bool packed_join_compressed_tensors(tensor *t, const weight *w, errbuf *err) {
    g_autoptr(tensor) scales = parts_take(w, "_scale", err), shape = scales ? parts_take(w, "_shape", err) : NULL;
    if (!shape)
        return false;
    if (!(has_format(shape, "I64") || has_format(shape, "I32")) || n_values(shape) != 2 || t->n_dims != 2)
        return parts_misfit(shape, err);
    size_t n_out = t->n_rows, row_words = t->n_columns, n_in = load_u32(shape->data + shape->format->block_bytes);
    uint32_t n_bits = bits_that_fill(row_words, n_in);
    if (!n_bits)
        return parts_misfit(shape, err);
    bool has_one_scale = n_values(scales) == 1;
    if (!has_one_scale && !is_matrix(scales, n_out, scales->n_columns))
        return parts_misfit(scales, err);
    if (!start_matrix(t, n_out, n_in, scales, scales->n_columns, err))
        return false;
    storage *s = &t->scaling->storage;
    s->scale_row_stride = has_one_scale ? 0 : s->n_groups;
    s->scale_group_stride = 1;
    s->codes = (packing){n_bits, .word_stride = 1, .stream_stride = row_words};
    parts_drop_idle_zero_points(w);
    return (!parts_find(w, "_zero_point") || attach_zero_points(t, w, err)) && read_groups(t, w, "_g_idx", err);
}
