/* Rotary positions. */
#pragma once

#include "engine/cpu/cpu.h"

/* Tables of [position][cosines, then sines] that cover a batch. They live as long as the cpu. */
typedef struct {
    const rope *rope; /* NULL in a layer without positions. */
    const float *short_table, *long_table;
} rotation;

rotation rotation_prepare(cpu *c, const rope *r, const batch *b);
void rotation_apply(const kernel_set *k, const rotation *r, float *head, size_t position, row_span rows);
