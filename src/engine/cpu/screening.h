/* Which logits may be taken in 7 bits. logits.c then redoes those that matter. */
#pragma once

#include "engine/cpu/cpu.h"

/* The size of the vocabulary, if none is screened. */
size_t screening_first_token(const cpu *c, const model *m);
/* Lists in `order` the rows that bear screening, then the others, and returns the number of the first. */
size_t screening_sort_rows(cpu *c, const model *m, const float *centre, matrix rows, uint32_t *order);
