/* Rotary positions. */
#pragma once

#include "engine/cpu/cpu.h"

typedef struct {
    size_t n_pairs;       /* 0 in a layer without positions. */
    const float **angles; /* For each of the batch's rows, its cosines and then its sines. */
} row_rotations;

/* Give angles back with cpu_release(). */
row_rotations rotation_prepare(cpu *c, const rope *r, const batch *b);

static inline void rotation_apply(const kernel_set *k, row_rotations r, float *head, size_t row) {
    if (r.n_pairs)
        k->rotate(head, r.angles[row], r.angles[row] + r.n_pairs, r.n_pairs);
}
