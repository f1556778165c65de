/* Rotary positions. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/rotation.h"

/* The table of each of the batch's spans, or NULL in a layer without positions. Release the array with g_free(). */
const rotation_table **rotation_prepare(cpu *c, const rope *r, const batch *b);
void rotation_apply(const kernel_set *k, const rotation_table *table, float *head, size_t position);
