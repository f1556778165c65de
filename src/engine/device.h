/* The operations that a device supplies to the forward pass. Matrices live on the device; all else is host memory. */
#pragma once

#include "engine/engine.h"

/* One row per token. */
typedef struct {
    float *values;
    size_t n_rows, n_columns;
    size_t stride; /* Floats from one row to the next. */
} matrix;

static inline float *matrix_row(matrix m, size_t row) {
    return m.values + row * m.stride;
}

static inline matrix matrix_rows(matrix m, size_t first_row, size_t n_rows) {
    return (matrix){matrix_row(m, first_row), n_rows, m.n_columns, m.stride};
}

/* The rows of one window. */
typedef struct {
    size_t first_row, n_rows;
} row_span;

/* The inputs of several windows, end to end without padding. */
typedef struct {
    const uint32_t *tokens, *positions; /* [n_rows] */
    size_t n_rows;
    const row_span *spans;
    size_t n_spans;
    const uint32_t *target_rows, *targets; /* [n_targets]: a scored row, and the token that follows it. */
    size_t n_targets;
} batch;

/* The left side of matrix products, in the device's own arithmetic. */
typedef struct operand operand;

typedef enum {
    PRODUCT_STORE,    /* out = W x + b */
    PRODUCT_ADD,      /* out += scale * (W x + b) */
    PRODUCT_ACTIVATE, /* out = the hidden values of `feed` */
} product_kind;

/* Row i of out comes from row first_row + i of the operand. */
typedef struct {
    product_kind kind;
    const linear *weights;
    const feed_forward *feed;
    float scale;
    size_t first_row;
    matrix out;
} product;

typedef struct {
    matrix query, key, value; /* key and value are already normed and turned; query is not. */
    matrix out;
} attention_rows;

typedef struct {
    matrix qkv, beta, decay; /* As the linears give them. */
    matrix out;              /* Before its norm and gate. */
} delta_net_rows;

typedef enum { GATE_SIGMOID, GATE_SILU, GATE_LINEAR } gate_kind;

/* A model's final, normed rows, one per target. */
typedef struct {
    const model *model;
    const operand *rows;
} head_input;

typedef struct device device;

/* Each device embeds this as its first member. */
struct device {
    const char *kernels_name;
    size_t batch_tokens;
    void (*close)(device *d);

    matrix (*new_matrix)(device *d, size_t n_rows, size_t n_columns);
    void (*free_matrix)(device *d, matrix m);           /* Accepts a zeroed matrix. */
    void (*download)(device *d, float *out, matrix in); /* To rows without gaps. */
    void (*clear)(device *d, matrix m);

    /* out[i] += scale * table[rows[i]][first_column...] */
    void (*add_embedding)(device *d, matrix out, const tensor *table, const uint32_t *rows, size_t first_column,
                          float scale);
    /* m = scale * norm(m) */
    void (*normalize)(device *d, matrix m, const normalizer *n, float scale);
    /* out += scale * norm(in) */
    void (*add_normalized)(device *d, matrix out, matrix in, const normalizer *n, float scale);
    /* out[rows[i]] += weights[i] * in[i], in the order of i. */
    void (*add_scattered)(device *d, matrix out, matrix in, const uint32_t *rows, const float *weights);
    /* m *= f(gate), where gate is as wide as m or has one column. */
    void (*gate)(device *d, matrix m, matrix gate, gate_kind kind);

    /* Row i is norm(in[rows[i]]). n may be NULL; rows may be NULL for the first n_rows. */
    operand *(*new_operand)(device *d, matrix in, const normalizer *n, const uint32_t *rows, size_t n_rows,
                            engine_precision precision);
    void (*free_operand)(device *d, operand *x); /* Accepts NULL. */
    void (*multiply)(device *d, const operand *x, const product *products, size_t n_products);

    /* Applies the key norm and the rotary positions. */
    void (*finish_keys)(device *d, const attention *a, const batch *b, matrix key);
    void (*attend)(device *d, const attention *a, const batch *b, attention_rows rows, engine_precision precision);
    void (*run_delta_net)(device *d, const delta_net *net, const batch *b, delta_net_rows rows);

    /* The output matrix and the log-softmax in one, so that no row of logits is ever whole. */
    void (*measure_losses)(device *d, head_input in, const uint32_t *targets, float *nats);
    void (*compare_heads)(device *d, head_input in, head_input reference, const uint32_t *targets,
                          token_comparison *comparisons);
};
