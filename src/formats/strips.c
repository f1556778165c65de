#include "formats/strips.h"

#include "formats/versions.h"

#define STRIP_PARAMETERS                                                                                               \
    (const storage *restrict s, size_t first_row, size_t n_rows, size_t first_column, size_t n, float *restrict out,   \
     size_t stride)
typedef void strip_function STRIP_PARAMETERS;

/* GPTQ and AWQ keep neighbouring rows in one cache line and neighbouring columns far apart, so they are read downward,
 * this many columns at a time. */
enum { STRIP_COLUMNS = 32 };

/* A word of AWQ's serves eight rows. Copied side by side, a strip's words unpack as vectors. */
BLOCK_FUNCTION void unpack_awq(const storage *s, size_t first_row, size_t n_rows, size_t column, float *restrict out,
                               size_t stride) {
    const packing copied = {4, .runs_down = true, .is_interleaved = true, .word_stride = 1, .stream_stride = 1};
    uint32_t words[STRIP_COLUMNS];
    for (size_t row = first_row; row < first_row + n_rows; row++, out += stride) {
        if (row == first_row || row % 8 == 0)
            for (size_t i = 0; i < STRIP_COLUMNS; i++)
                words[i] =
                    (uint32_t)packing_bits(&s->codes, s->parts[STORAGE_VALUES].bytes, column + i, row / 8 * 8, 32);
        LANES (i, STRIP_COLUMNS)
            out[i] = (float)(int)packing_at(&copied, (const uint8_t *)words, row % 8, i);
    }
}

BLOCK_FUNCTION void unpack STRIP_PARAMETERS {
    size_t width = s->codes.word_stride == 1 && !s->codes.runs_down ? n : STRIP_COLUMNS;
    for (size_t done = 0; done < n; done += width)
        if (s->codes.is_interleaved && done + width <= n)
            unpack_awq(s, first_row, n_rows, first_column + done, out + done, stride);
        else
            for (size_t r = 0; r < n_rows; r++)
                storage_unpack(s, first_row + r, first_column + done, MIN(width, n - done), out + r * stride + done);
}

/* Where each column names its own group, a row's scales are better looked up once. */
enum { MAX_LISTED_GROUPS = 1024 };
BLOCK_FUNCTION void scale_by_list(const storage *s, size_t row, size_t first_column, size_t n, float *restrict values) {
    float scales[MAX_LISTED_GROUPS], zeros[MAX_LISTED_GROUPS];
    for (size_t group = 0; group < s->n_groups; group++) {
        scales[group] = storage_scale_at(s, storage_first_scale(s, row) + group * s->scale_group_stride);
        zeros[group] = storage_zero_at(s, row, group);
    }
    for (size_t i = 0; i < n; i++) {
        size_t group = storage_listed_group(s, first_column + i);
        values[i] = (values[i] - zeros[group]) * scales[group]; // NOLINT: packed.c checked that each is below n_groups.
    }
}

BLOCK_FUNCTION void scale STRIP_PARAMETERS {
    for (size_t r = 0; r < n_rows; r++)
        if (s->parts[STORAGE_GROUPS].bytes && s->n_groups <= MAX_LISTED_GROUPS)
            scale_by_list(s, first_row + r, first_column, n, out + r * stride);
        else
            storage_scale(s, first_row + r, first_column, n, out + r * stride);
}

DEFINE_VERSIONS(unpack, STRIP_PARAMETERS, unpack(s, first_row, n_rows, first_column, n, out, stride);)
DEFINE_VERSIONS(scale, STRIP_PARAMETERS, scale(s, first_row, n_rows, first_column, n, out, stride);)

void strip_unpack STRIP_PARAMETERS {
    static strip_function *const versions[] = {VERSIONS(unpack)};
    versions[format_best_isa()](s, first_row, n_rows, first_column, n, out, stride);
}

void strip_scale STRIP_PARAMETERS {
    static strip_function *const versions[] = {VERSIONS(scale)};
    versions[format_best_isa()](s, first_row, n_rows, first_column, n, out, stride);
}
