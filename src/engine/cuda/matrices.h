/* Matrices on the card. One is only a name for whatever rows were last put there, often a product as cuBLASLt left it,
 * and an addition to it waits for the next kernel that reads it. */
#pragma once

#include "engine/cuda/card.h"

/* A view, and the buffers that it lies in. */
typedef struct {
    view view;
    card_buffer *buffers[3];
} held_view;

/* Rows of whole cache lines, with row scales in float16 and int8. */
held_view held_new(card *c, size_t n_rows, size_t n_columns, cell_type type);
size_t held_bytes(size_t n_rows, size_t n_columns, cell_type type);
held_view held_in(card_buffer *b, size_t n_rows, size_t n_columns, cell_type type); /* Takes b over. */
held_view held_share(const held_view *h);
void held_clear(held_view *h);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(held_view, held_clear)

size_t cell_bytes(cell_type type);
view view_from_row(view v, size_t row);
view view_from_column(view v, size_t column);

typedef enum {
    FORM_EMPTY,
    FORM_PRODUCT, /* Only to be read. */
    FORM_PACKED,  /* Float16 that is fit to be an operand. */
    FORM_FLOATS,  /* Plain, and the matrix's own. */
} matrix_form;

typedef struct {
    held_view rows, addend;
    matrix_form form;
    size_t n_rows;
    product_role role;
    const linear *origin;         /* Whose product it was. */
    const attention *keys_are_of; /* From finish_keys(), whose work is left to attend(). */
} card_matrix;

struct operand {
    held_view rows;
    size_t n_rows;
};

static inline card_matrix *as_card_matrix(matrix m) {
    return m.values;
}

static inline bool is_whole_matrix(matrix m) {
    return m.n_rows == as_card_matrix(m)->n_rows;
}

view card_read(card *c, matrix m);
/* The matrix as plain float32, to read or to write. */
view card_floats(card *c, matrix m);
void card_replace(matrix m, held_view rows, matrix_form form); /* Of a whole matrix. Takes the rows over. */
/* What values between two products are kept in. */
cell_type card_narrow_type(const card *c);

void card_transform_rows(card *c, row_job job);
/* job.norm may be the host's, and job.statistics is found here. */
void card_transform_heads(card *c, heads_job job);
