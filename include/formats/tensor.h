/* A stored array of weights in any format, read one row at a time as float32. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TENSOR_MAX_DIMS = 5 };

typedef struct weight_format weight_format;
typedef struct tensor_scaling tensor_scaling;
typedef struct storage storage;

typedef struct {
    const char *name;
    int n_dims;
    size_t shape[TENSOR_MAX_DIMS]; /* Of the decoded values, outermost first as in PyTorch. */
    size_t n_rows, n_columns;      /* The product of all but the last dimension, and the last. */
    /* The last two dimensions are [n_out, n_in] even if the unquantized tensor of this name is [n_in, n_out], as
     * GPT-2's matrices and gpt-oss's experts are. It holds for gpt-oss's MXFP4 in safetensors, for GPTQ and for AWQ. */
    bool is_transposed;
    bool is_filler; /* Zeros that a quantizer wrote whether or not the model has such a weight. */

    const weight_format *format;
    const uint8_t *data;     /* Mapped from the file. */
    GBytes *file;            /* From mapping_open(); NULL for a tensor in memory. */
    tensor_scaling *scaling; /* What other tensors of the file contribute to the values; NULL for nothing. */
} tensor;

/* NULL if there is no such format. A safetensors dtype, such as "F32", is a name. */
const weight_format *format_named(const char *name);

const char *tensor_format_name(const tensor *t); /* "BF16", "Q4_K", "IQ2_XS" */
/* False for masks, indices and types unknown here. Such a tensor has only a name and a shape. */
bool tensor_is_decodable(const tensor *t);
/* For a device that decodes by itself; see storage.h. It points into the mapped files. */
storage tensor_storage(const tensor *t);

/* Writes n_columns values. Safe on any thread. */
void tensor_decode_row(const tensor *t, size_t row, float *out);
/* Writes any n of them. */
void tensor_decode_columns(const tensor *t, size_t row, size_t first_column, size_t n, float *out);
/* Writes the same n columns of several rows, to rows `stride` floats apart. For GPTQ, AWQ and a narrow
 * strip it is much quicker than a row at a time. */
void tensor_decode_strip(const tensor *t, size_t first_row, size_t n_rows, size_t first_column, size_t n, float *out,
                         size_t stride);
/* Gives back the pages of these rows; reading them again maps them again. Safe on any thread. It costs a system call
 * and drops up to 2 MB on either side, so call it for a matrix or a large part of one. */
void tensor_release_rows(const tensor *t, size_t first_row, size_t n_rows);
