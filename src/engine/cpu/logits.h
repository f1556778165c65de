/* One token's logits, summed up block after block, so that no row of them is ever whole. */
#pragma once

#include "engine/cpu/block.h"

typedef struct {
    double total; /* Of exp(logit - highest). */
    /* Of a reference only: the sum of exp(logit - highest) * (logit - the model's logit). */
    double differences;
    float highest, target_logit;
    uint32_t top_token;
} logit_sum;

/* A block's logits for one row. */
typedef struct {
    const block *block;
    float *logits;
    uint32_t target;
    float scale;
    /* If the block screens: */
    const block_energy *energy;
    size_t packed_row; /* In the block's operand. */
    const float *row;  /* Not rounded. */
} logit_run;

logit_sum logit_sum_start(void);
void logit_sum_add(const kernel_set *k, logit_sum *sum, const logit_run *run);
double logit_sum_log_total(const logit_sum *sum);
