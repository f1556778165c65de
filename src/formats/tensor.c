#include "formats/tensor.h"

#include <string.h>

#include "base/mapping.h"
#include "formats/strips.h"
#include "formats/tensor_set.h"
#include "formats/weight_format.h"

const char *tensor_format_name(const tensor *t) {
    return t->format->name;
}

bool tensor_is_decodable(const tensor *t) {
    return t->format->decode[ISA_BASELINE] || t->scaling;
}

storage tensor_storage(const tensor *t) {
    if (t->scaling)
        return t->scaling->storage;
    const weight_format *f = t->format;
    size_t size_bytes = t->n_rows * t->n_columns / f->block_weights * f->block_bytes;
    return (storage){.parts = {{t->data, size_bytes, f->block}}, .n_columns = t->n_columns};
}

/* Values [first, first + n) of the whole tensor, which may begin and end inside a block. */
static void decode_stored(const tensor *t, size_t first, size_t n, float *out) {
    const weight_format *f = t->format;
    block_decoder *decode = f->decode[format_best_isa()];
    while (n) {
        const uint8_t *block = t->data + first / f->block_weights * f->block_bytes;
        size_t n_skipped = first % f->block_weights, n_taken = n - n % f->block_weights;
        if (n_skipped || !n_taken) {
            float whole[STORAGE_MAX_BLOCK_VALUES];
            n_taken = MIN(n, f->block_weights - n_skipped);
            decode(block, 1, whole);
            memcpy(out, whole + n_skipped, n_taken * sizeof *out);
        } else {
            decode(block, n_taken / f->block_weights, out);
        }
        first += n_taken, out += n_taken, n -= n_taken;
    }
}

static void decode_single_values(const tensor *t, size_t first_row, size_t n_rows, size_t first_column, size_t n,
                                 float *out, size_t stride) {
    enum { ROWS_AHEAD = 16, CACHE_LINE_BYTES = 64 };
    const weight_format *f = t->format;
    block_decoder *decode = f->decode[format_best_isa()];
    for (size_t row = first_row; row < first_row + n_rows; row++, out += stride) {
        const uint8_t *values = t->data + (row * t->n_columns + first_column) * f->block_bytes;
        /* The rows of a narrow strip lie too far apart for the CPU to foresee them. */
        bool looks_ahead = n < t->n_columns && row + ROWS_AHEAD < t->n_rows;
        for (size_t at = 0; looks_ahead && at < n * f->block_bytes + CACHE_LINE_BYTES; at += CACHE_LINE_BYTES)
            __builtin_prefetch(values + ROWS_AHEAD * t->n_columns * f->block_bytes + MIN(at, n * f->block_bytes));
        decode(values, n, out);
    }
}

void tensor_decode_strip(const tensor *t, size_t first_row, size_t n_rows, size_t first_column, size_t n, float *out,
                         size_t stride) {
    const storage *s = t->scaling ? &t->scaling->storage : NULL;
    if (s && s->codes.n_bits)
        strip_unpack(s, first_row, n_rows, first_column, n, out, stride);
    else if (t->format->block_weights == 1)
        decode_single_values(t, first_row, n_rows, first_column, n, out, stride);
    else
        for (size_t r = 0; r < n_rows; r++)
            decode_stored(t, (first_row + r) * t->n_columns + first_column, n, out + r * stride);
    if (s)
        strip_scale(s, first_row, n_rows, first_column, n, out, stride);
}

void tensor_decode_columns(const tensor *t, size_t row, size_t first_column, size_t n, float *out) {
    tensor_decode_strip(t, row, 1, first_column, n, out, 0);
}

void tensor_decode_row(const tensor *t, size_t row, float *out) {
    tensor_decode_columns(t, row, 0, t->n_columns, out);
}

void tensor_release_rows(const tensor *t, size_t first_row, size_t n_rows) {
    storage s = tensor_storage(t);
    /* Where every page holds a piece of every row, the pages go with the last of them. */
    if (s.codes.runs_down || s.codes.word_stride > 1) {
        n_rows = first_row + n_rows == t->n_rows ? t->n_rows : 0;
        first_row = 0;
    }
    for (int i = 0; t->file && n_rows && i < STORAGE_N_PARTS; i++) {
        double row_bytes = (double)s.parts[i].size_bytes / (double)t->n_rows;
        size_t start = (size_t)(row_bytes * (double)first_row), size_bytes = (size_t)(row_bytes * (double)n_rows);
        if (size_bytes)
            mapping_release(i ? t->scaling->files[i] : t->file, s.parts[i].bytes + start, size_bytes);
    }
}
