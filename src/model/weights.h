/* Finds a checkpoint's tensors by their role in the current layer, and checks their shapes. */
#pragma once

#include "model/loader.h"

typedef enum {
    PART_WEIGHT,
    PART_BIAS,
    PART_LORA_DOWN,
    PART_LORA_UP,
    PART_LORA_CODES, /* These two are an embedding's. */
    PART_LORA_CODES_UP,
    N_PARTS
} tensor_part;

/* NULL if absent, which is no fault. */
const tensor *weights_find_part(const loader *l, role r, tensor_part part);
static inline const tensor *weights_find(const loader *l, role r) {
    return weights_find_part(l, r, PART_WEIGHT);
}
/* If the settings tie the head to the embedding and r is absent, lets the other stand for it. */
void weights_tie(loader *l, role r, role source);
/* Whether the role is present, or the family has a name of its own for it. */
bool weights_are_expected(const loader *l, role r);
/* Accounts for a role's tensors, if present, without using or counting them. */
void weights_skip(loader *l, role r);

/* The rest fail unless the tensor is present with the given shape, not counting dimensions of 1. */
const tensor *weights_part_table(loader *l, role r, tensor_part part, size_t n_rows, size_t n_columns);
static inline const tensor *weights_table(loader *l, role r, size_t n_rows, size_t n_columns) {
    return weights_part_table(l, r, PART_WEIGHT, n_rows, n_columns);
}
/* Decoded, and owned by the model. */
float *weights_part_values(loader *l, role r, tensor_part part, size_t n_rows, size_t n_columns);
static inline float *weights_values(loader *l, role r, size_t n_rows, size_t n_columns) {
    return weights_part_values(l, r, PART_WEIGHT, n_rows, n_columns);
}
static inline float *weights_bias(loader *l, role r, size_t n_matrices, size_t width) {
    return weights_part_values(l, r, PART_BIAS, n_matrices, width);
}
float *weights_vector(loader *l, role r, size_t n);    /* Of any shape. */
float *weights_constants(loader *l, role r, size_t n); /* Likewise, but not counted among the parameters. */
/* The family's kind of norm, without a gain. */
normalizer weights_bare_norm(loader *l, size_t width);
normalizer weights_norm(loader *l, role r, size_t width);

/* Whether the role's matrix has a bias: always if `t` is a trait of the family; else config.json says so by `key`,
 * which may be NULL, and a GGUF by holding one. */
bool weights_have_bias(loader *l, role r, trait t, const char *key);
linear weights_linear(loader *l, role r, size_t n_out, size_t n_in, bool has_bias);
/* The first of n_matrices in one tensor. */
linear weights_stack(loader *l, role r, size_t n_matrices, size_t n_out, size_t n_in, bool has_bias);
/* All the matrices of such a tensor, as the heads of one. */
linear weights_heads(loader *l, role r, size_t n_heads, size_t head_dim, size_t n_in);
linear weights_stack_item(linear first, size_t index);
/* n_rows of a whole array's, as `order` places them there. NULL gives NULL. */
const float *weights_reorder(loader *l, const float *rows, size_t n_rows, size_t n_columns, output_order order);
/* n_out of the outputs of a whole matrix, as `order` places them there. */
linear weights_select(loader *l, linear whole, size_t n_out, output_order order);
linear weights_slice(loader *l, linear whole, size_t first_out, size_t n_out);
