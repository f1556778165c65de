/* What the host asks of the card's kernels. Every pointer in a job is the card's. A launch only queues the work, and
 * leaves its error to cudaGetLastError(). No kernel lets a row's bits depend on a later row or on another window. */
#pragma once

#include <cuda_runtime_api.h>

#include "engine/batch.h"

typedef enum { CELL_FLOAT32, CELL_FLOAT16, CELL_INT32, CELL_INT8 } cell_type;

/* Kernels move this many cells at once, so every stride and every array by column is padded to a multiple of it. */
enum { CELLS_AT_ONCE = 8 };

/* A value is its cell times `scale`, its row's scale and its column's, plus the bias. Each array may be NULL. So a
 * product is read as cuBLASLt left it, with no pass of its own. */
typedef struct {
    void *cells;
    float *row_scales;
    const float *column_scales, *bias;
    float scale;
    uint32_t stride;
    cell_type type;
} view;

/* ---- rows.cu ---- */

typedef enum {
    ROW_COPY,     /* in */
    ROW_ADD,      /* in + other, which also replaces the float32 cells of in */
    ROW_MULTIPLY, /* in * other */
    ROW_ACTIVATE, /* activation(in) * other, or activation(in) if other has no cells */
} row_step;

enum { ROW_MOST_COLUMNS = 65536, ROW_SPREAD_COLUMNS = 256 };

/* out = scale * norm(step), with zeros up to out's stride. A float16 row is scaled to a length just under 64, so that
 * no product of two such rows can overflow. An int8 row is spread by a Hadamard transform first. */
typedef struct {
    size_t n_rows;
    uint32_t n_columns;
    view in, other, out;
    const uint32_t *rows; /* Of in; NULL for the first n_rows. */
    uint32_t run;         /* If over 1, each column of in stands for so many. */
    row_step step;
    activation function;
    float limit;
    xielu curve;
    normalizer norm; /* Over the whole row. */
    float scale;
    bool accumulates; /* Into float32. */
} row_job;

void launch_rows(const row_job *job, cudaStream_t stream);
/* Fails if the program has no code for the current card. */
cudaError_t find_code_for_card(void);

/* ---- heads.cu ---- */

/* Each head of a row becomes scale * growth * turn(norm(head)), padded with zeros. In float16, each further plane
 * follows the last and holds what rounding took from it. */
typedef struct {
    size_t n_rows;
    uint32_t n_heads, width, padded_width, n_planes;
    view in, out;
    normalizer norm;
    float2 *statistics; /* [n_rows, n_heads * width / norm.width]: room for each run's mean and factor. */
    uint32_t n_pairs;
    const float *turns;        /* Rows as in a rotation_table. */
    const uint32_t *turn_rows; /* [n_rows] */
    query_growth growth;
    const uint32_t *positions;
    float scale;
} heads_job;

void launch_heads(const heads_job *job, cudaStream_t stream);

/* ---- attention.cu ---- */

enum { ATTENTION_TILE_QUERIES = 128 };

/* What comes in several planes of float16, and in how many. Three hold every bit of a float32. */
typedef enum { SPLIT_NOTHING = 1, SPLIT_SCORES = 2, SPLIT_ALL = 3 } attention_split;

typedef struct {
    uint32_t span;
    uint32_t first, end;   /* Positions. */
    uint32_t first_own;    /* The span's first position. */
    uint32_t row_of_start; /* Plus a position of the span's own, this wraps round to its row. */
} query_tile;

typedef struct {
    size_t n_tiles;
    const query_tile *tiles;
    batch layout; /* Only its spans. */
    uint32_t n_heads, n_kv_heads, value_dim;
    uint32_t padded_head_dim, padded_value_dim; /* Multiples of attention_tile_width(). */
    attention_split split;
    view queries, keys, values; /* From launch_heads(). */
    view out;                   /* In the values' scale; float32 for SPLIT_ALL, else float16. */
    view allowed;
    float scale, soft_cap; /* The scale is positive. */
    uint32_t window, chunk;
    const float *sinks;
} attention_job;

uint32_t attention_tile_width(size_t widest_head, attention_split split);
void launch_attention(const attention_job *job, cudaStream_t stream);

/* ---- experts.cu ---- */

typedef struct {
    size_t n_rows;
    mixture mix;
    view logits;      /* Plain float32. */
    uint32_t *counts; /* [n_experts], from zeros. */
    /* Each of these is [n_rows * n_active]. The first three are room to work in. */
    uint32_t *chosen, *places;
    float *chosen_weights;
    uint32_t *rows;
    float *weights;
} routing_job;

void launch_routing(const routing_job *job, cudaStream_t stream);

/* out[rows[i]] += weights[i] * in[i], in the order of i. */
typedef struct {
    size_t n_rows; /* Of in. */
    uint32_t n_columns;
    view in, out;
    const uint32_t *rows;
    const float *weights;
    /* Room for a list of each row's entries. */
    uint32_t *last;   /* [rows of out], from all bits set. */
    uint32_t *before; /* [n_rows] */
} scatter_job;

void launch_scatter(const scatter_job *job, cudaStream_t stream);

/* ---- losses.cu ---- */

/* What is known of a row of logits after some slices of the vocabulary. */
typedef struct {
    double total; /* Of exp(logit - highest). */
    float highest, target_logit;
} logit_sums;

/* Slices come in order, and after the last the losses are right. */
typedef struct {
    size_t n_rows;
    uint32_t first_token, n_tokens;
    view logits;
    float scale, soft_cap;
    const uint32_t *targets;
    logit_sums *sums;
    float *nats;
} loss_job;

void launch_losses(const loss_job *job, cudaStream_t stream);

typedef struct {
    double difference; /* Of exp(reference logit - highest) * (reference logit - logit). */
    float highest;
    float top_logits[2];
    uint32_t top_tokens[2];
} logit_differences;

/* Follows launch_losses() of the same slice for both. */
typedef struct {
    loss_job own, reference;
    logit_differences *differences;
    token_comparison *comparisons;
} comparison_job;

void launch_comparison(const comparison_job *job, cudaStream_t stream);
