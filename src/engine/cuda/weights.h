/* Weights in the form that products take: packed as the operand is, with a scale for each output. They are decoded on
 * the card, which keeps them in that form or in the stored one, whichever is smaller. */
#pragma once

#include "engine/cuda/matrices.h"

enum { WEIGHTS_MOST_PARTS = 4 };

typedef struct {
    const linear *linear;
    size_t first_out, n_outs; /* The first is a multiple of CELLS_AT_ONCE. */
} weight_part;

/* Matrices that are multiplied as one. */
typedef struct {
    weight_part parts[WEIGHTS_MOST_PARTS];
    size_t n_parts;
    const float *offset; /* [n_in], on the card: added to every output's weights. May be NULL. */
    held_view packed;
} weight_group;

void weight_group_add(weight_group *g, const linear *l);
void weight_group_prepare(weight_group *g, card *c, cell_type type);
void weight_group_clear(weight_group *g);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(weight_group, weight_group_clear)

/* How many rows' results, in that type, make a piece. */
size_t weight_group_rows_at_once(const weight_group *g, const card *c, cell_type type, size_t n_rows);
/* The type of a product's results, unless it needs float32. */
cell_type product_type(const operand *x);
held_view weight_group_multiply(const weight_group *g, card *c, const operand *x, size_t first_row, size_t n_rows,
                                cell_type type);
/* One part of those results, with its bias. */
view weight_group_result(const weight_group *g, card *c, view results, size_t part);
