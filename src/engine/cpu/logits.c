/* Few logits of a row matter. So most blocks are screened in 7 bits, and only the target and the large logits are
 * redone in float32. Noise of variance v raises the mean of exp(logit) by exp(v / 2), which the block has taken off. */
#include "engine/cpu/logits.h"

#include <float.h>
#include <math.h>

/* A logit is redone if its share of the total so far, times its noise, passes this many nats. */
#define LARGEST_ERROR 3e-5F
/* Past this variance a token that matters could come out far too low to be noticed, so it is always redone. Tokens that
 * were added to a model and never trained can have such large weights. */
#define LARGEST_VARIANCE 1.0F

logit_sum logit_sum_start(void) {
    return (logit_sum){.highest = -FLT_MAX};
}

double logit_sum_log_total(const logit_sum *sum) {
    return sum->highest + log(sum->total);
}

static size_t place_of(const float *values, size_t n, float wanted) {
    size_t place = 0;
    while (place + 1 < n && values[place] != wanted)
        place++;
    return place;
}

/* The sum is taken again in the few blocks that raise the highest logit, which spares all others a pass. */
static exp_sum add_logits(const kernel_set *k, logit_sum *sum, const logit_run *run) {
    size_t n = run->block->n_outs;
    exp_sum added = k->sum_exponentials(run->logits, n, sum->highest);
    if (added.highest > sum->highest) {
        double kept = exp((double)sum->highest - added.highest);
        sum->total *= kept;
        sum->differences *= kept;
        sum->highest = added.highest;
        sum->top_token = (uint32_t)(run->block->first_out + place_of(run->logits, n, added.highest));
        added = k->sum_exponentials(run->logits, n, sum->highest);
    }
    sum->total += added.total;
    return added;
}

static float redo(const kernel_set *k, const logit_run *run, size_t place) {
    return run->scale * block_redo_output(k, run->block, place, run->row);
}

static float variance_with(const logit_run *run, rounding_energy weights) {
    return run->scale * run->scale * operand_variance(run->block->x, run->packed_row, weights);
}

static float variance_at(const kernel_set *k, const logit_run *run, size_t place) {
    return variance_with(run, block_output_energy(k, run->block, place));
}

static void redo_noisy_logits(const kernel_set *k, const logit_run *run) {
    for (size_t place = 0; place < run->block->n_outs; place++)
        if (variance_at(k, run, place) > LARGEST_VARIANCE)
            run->logits[place] = redo(k, run, place);
}

/* Of two equal logits, the one that noise raised is the likelier to be redone, so the rest fall short. Counting those
 * within one variance of the line both ways makes up for that exactly, if the noise is normal. */
static void redo_large_logits(const kernel_set *k, logit_sum *sum, const logit_run *run, float line) {
    uint16_t places[MAX_BLOCK_COLUMNS];
    size_t n_places = k->find_from(places, run->logits, run->block->n_outs, line, false);
    float twice_counted = 0;
    for (size_t i = 0; i < n_places; i++) {
        float screened = run->logits[places[i]], variance = variance_at(k, run, places[i]);
        if (variance > LARGEST_VARIANCE)
            continue;
        if (screened < line + variance)
            twice_counted += expf(screened - line);
        run->logits[places[i]] = redo(k, run, places[i]);
    }
    add_logits(k, sum, run);
    if (twice_counted > 0)
        sum->total += twice_counted * expf(line - sum->highest);
}

static void add_screened_logits(const kernel_set *k, logit_sum *sum, const logit_run *run) {
    if (variance_with(run, run->energy->largest) > LARGEST_VARIANCE)
        redo_noisy_logits(k, run);
    logit_sum before = *sum;
    exp_sum added = add_logits(k, sum, run);
    float least_redone = (float)sum->total * LARGEST_ERROR / sqrtf(variance_with(run, run->energy->mean));
    float line = added.total < least_redone ? INFINITY : sum->highest + logf(least_redone);
    if (added.highest >= line) {
        *sum = before;
        redo_large_logits(k, sum, run, line);
    }
}

void logit_sum_add(const kernel_set *k, logit_sum *sum, const logit_run *run) {
    size_t target = run->target - run->block->first_out; /* Wraps round if it lies before the block. */
    if (target < run->block->n_outs)
        sum->target_logit = block_screens(run->block) ? redo(k, run, target) : run->logits[target];
    if (block_screens(run->block))
        add_screened_logits(k, sum, run);
    else
        add_logits(k, sum, run);
}
