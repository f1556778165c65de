#include "formats/tensor.h"

#include <string.h>

#include "base/mapping.h"
#include "base/rounding.h"
#include "formats/tensor_set.h"
#include "formats/weight_format.h"

enum { SCALES_AT_ONCE = 256 };

const char *tensor_format_name(const tensor *t) {
    return t->format->name;
}

bool tensor_is_decodable(const tensor *t) {
    return t->format->decode[ISA_BASELINE];
}

/* Values [first, first + n) of the whole tensor, which may begin and end inside a block. */
static void decode_stored(const tensor *t, size_t first, size_t n, float *out) {
    const weight_format *f = t->format;
    block_decoder *decode = f->decode[format_best_isa()];
    while (n) {
        const uint8_t *block = t->data + first / f->block_weights * f->block_bytes;
        size_t n_skipped = first % f->block_weights, n_taken = n - n % f->block_weights;
        if (n_skipped || !n_taken) {
            float whole[FORMAT_MAX_BLOCK_WEIGHTS];
            n_taken = MIN(n, f->block_weights - n_skipped);
            decode(block, 1, whole);
            memcpy(out, whole + n_skipped, n_taken * sizeof *out);
        } else {
            decode(block, n_taken / f->block_weights, out);
        }
        first += n_taken, out += n_taken, n -= n_taken;
    }
}

/* Where a value would lie if each scale's block were one whole run, and the runs were in the order of the scales. */
static size_t place_among_runs(const tensor *t, size_t index) {
    const tensor_scaling *s = t->scaling;
    if (!s->block_rows)
        return index;
    size_t row = index / t->n_columns, matrix_rows = t->shape[t->n_dims - 2];
    size_t scale_row = row / matrix_rows * divide_up(matrix_rows, s->block_rows) + row % matrix_rows / s->block_rows;
    return scale_row * divide_up(t->n_columns, s->block_columns) * s->block_columns + index % t->n_columns;
}

static void decode_values(const tensor *t, size_t first, size_t n, float *out);

static void apply_scales(const tensor_scaling *s, size_t place, size_t n, float *values) {
    size_t run = s->block_columns;
    while (n) {
        bool is_partial = place % run || n < run;
        size_t length = is_partial ? MIN(n, run - place % run) : run;
        size_t n_runs = is_partial ? 1 : MIN(n / run, SCALES_AT_ONCE);
        float scales[SCALES_AT_ONCE];
        decode_values(s->scales, place / run, n_runs, scales);
        for (size_t i = 0; s->divides && i < n_runs; i++)
            scales[i] = 1 / scales[i];
        format_scale_runs(values, scales, n_runs, length);
        place += n_runs * length, values += n_runs * length, n -= n_runs * length;
    }
}

/* They lie in one row, unless the tensor's blocks of scales run on across rows. */
static void decode_values(const tensor *t, size_t first, size_t n, float *out) {
    decode_stored(t, first, n, out);
    const tensor_scaling *s = t->scaling;
    if (!s || !n)
        return;
    for (size_t i = 0; s->codebook && i < n; i++)
        out[i] = s->codebook[(uint8_t)out[i]];
    apply_scales(s, place_among_runs(t, first), n, out);
    if (s->offset != 0)
        for (size_t i = 0; i < n; i++)
            out[i] += s->offset;
}

void tensor_decode_columns(const tensor *t, size_t row, size_t first_column, size_t n, float *out) {
    decode_values(t, row * t->n_columns + first_column, n, out);
}

void tensor_decode_strip(const tensor *t, size_t first_row, size_t n_rows, size_t first_column, size_t n, float *out,
                         size_t stride) {
    enum { ROWS_AHEAD = 16, CACHE_LINE_BYTES = 64 };
    const weight_format *f = t->format;
    block_decoder *decode = f->block_weights == 1 && !t->scaling ? f->decode[format_best_isa()] : NULL;
    for (size_t row = first_row; row < first_row + n_rows; row++, out += stride) {
        if (!decode) {
            tensor_decode_columns(t, row, first_column, n, out);
            continue;
        }
        const uint8_t *values = t->data + (row * t->n_columns + first_column) * f->block_bytes;
        /* The rows lie too far apart for the CPU to foresee them. */
        for (size_t at = 0; row + ROWS_AHEAD < t->n_rows && at < n * f->block_bytes + CACHE_LINE_BYTES;
             at += CACHE_LINE_BYTES)
            __builtin_prefetch(values + ROWS_AHEAD * t->n_columns * f->block_bytes + MIN(at, n * f->block_bytes));
        decode(values, n, out);
    }
}

void tensor_decode_row(const tensor *t, size_t row, float *out) {
    tensor_decode_columns(t, row, 0, t->n_columns, out);
}

static void release_values(const tensor *t, size_t first, size_t last) {
    const weight_format *f = t->format;
    size_t first_block = first / f->block_weights, n_blocks = last / f->block_weights + 1 - first_block;
    mapping_release(t->file, t->data + first_block * f->block_bytes, n_blocks * f->block_bytes);
    const tensor_scaling *s = t->scaling;
    if (s)
        release_values(s->scales, place_among_runs(t, first) / s->block_columns,
                       place_among_runs(t, last) / s->block_columns);
}

void tensor_release_rows(const tensor *t, size_t first_row, size_t n_rows) {
    if (n_rows && t->n_columns)
        release_values(t, first_row * t->n_columns, (first_row + n_rows) * t->n_columns - 1);
}
