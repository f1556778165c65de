/* The cosines and sines of rotary positions, worked out on the host for every device. */
#pragma once

#include "model/model.h"

typedef struct {
    const rope *rope;
    size_t regime; /* See rope_regime(). */
    size_t n_positions;
    float *values;  /* [n_positions][n_pairs cosines, then as many sines]; moves when the table grows. */
    bool is_in_use; /* Since the last trim. */
} rotation_table;

/* A list of rotation_table *, which owns them. */
GPtrArray *rotation_tables_new(void);
/* The table for a window of n_inputs, made or grown if need be. */
rotation_table *rotation_tables_cover(GPtrArray *tables, const rope *r, size_t n_inputs);
/* Frees the tables that were not asked for since the last call. Call it once a batch, before the others: dynamic RoPE
 * has a regime for each length. */
void rotation_tables_trim(GPtrArray *tables);
