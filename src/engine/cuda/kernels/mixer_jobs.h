/* The jobs of the recurrent mixers, of sparse attention's indexer, and of what rearranges rows. See jobs.h. */
#pragma once

#include "engine/cuda/kernels/jobs.h"

/* ---- rearrange.cu: out is plain float32, and each job uses only some of the other members. ---- */

typedef struct {
    size_t n_rows;
    uint32_t n_columns, n_in_columns, n_shared_columns, head_dim;
    view out, in, shared;
    const uint32_t *rows; /* To gather, or before each. */
    const float *weights;
    convolution conv;
    float scale;
} rearranging_job;

void launch_convolution(const rearranging_job *job, cudaStream_t stream);
void launch_joining(const rearranging_job *job, cudaStream_t stream);
void launch_adding_heads(const rearranging_job *job, cudaStream_t stream);
void launch_gathering(const rearranging_job *job, cudaStream_t stream);

/* ---- recurrence.cu ---- */

enum { RECURRENCE_MOST_KEY_DIM = 256, RECURRENCE_MOST_TREES_AT_ONCE = 32 };

/* Every view is plain float32, but for `steps` and `betas`. */
typedef struct {
    mixer_kind kind;
    uint32_t n_heads, n_key_heads, key_dim, value_dim;
    bool key_heads_are_tiled;
    view queries, keys, values, out;

    view steps; /* The delta net and Mamba. */
    const float *step_bias, *decay_rate;
    view betas;                  /* The delta net, whose queries and keys have a length of 1 by now. */
    float least_step, most_step; /* Mamba */
    const float *skip;
    view decays, removals, replacements; /* RWKV */

    size_t n_trees, n_state_slots;
    batch_indices indices;
    const uint32_t *tree_starts; /* [n_trees + 1] */
    float *saved_states;         /* [trees at once, n_state_slots, n_heads, value_dim, key_dim] */
} recurrence_job;

void launch_recurrence(const recurrence_job *job, cudaStream_t stream);

/* ---- rwkv.cu: what comes before and after its recurrence. ---- */

typedef struct {
    size_t n_rows;
    recurrence_job state;
    view key, value, decay, rate, blend, first_value; /* As the branches give them. */
    const float *removal_gain, *rate_gain, *bonus;
    normalizer norm;
} rwkv_job;

void launch_rwkv_inputs(const rwkv_job *job, cudaStream_t stream);
void launch_rwkv_outputs(const rwkv_job *job, cudaStream_t stream);

/* ---- indexer.cu ---- */

/* For some of a batch's rows. Every view is plain float32, and queries and keys are turned. */
typedef struct {
    size_t first_row, n_rows;
    uint32_t n_heads, head_dim, n_kept, n_positions;
    batch layout; /* Only its spans and its positions. */
    const uint32_t *row_spans;
    view queries, keys, weights, allowed;
    uint32_t *ranks; /* [n_rows, n_positions]: room to work in. */
} indexer_job;

void launch_indexer(const indexer_job *job, cudaStream_t stream);
