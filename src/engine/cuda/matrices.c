#include "engine/cuda/operations.h"

enum { STRIDE_STEP = 64 };

size_t cell_bytes(cell_type type) {
    return type == CELL_INT8 ? 1 : type == CELL_FLOAT16 ? 2 : 4;
}

static size_t stride_for(size_t n_columns, cell_type type) {
    return round_up(n_columns, type == CELL_INT8 ? ROW_SPREAD_COLUMNS : STRIDE_STEP);
}

static bool has_row_scales(cell_type type) {
    return type == CELL_FLOAT16 || type == CELL_INT8;
}

size_t held_bytes(size_t n_rows, size_t n_columns, cell_type type) {
    return n_rows * (stride_for(n_columns, type) * cell_bytes(type) + has_row_scales(type) * sizeof(float));
}

held_view held_in(card_buffer *b, size_t n_rows, size_t n_columns, cell_type type) {
    view v = {.cells = b->bytes, .scale = 1, .stride = stride_for(n_columns, type), .type = type};
    if (has_row_scales(type))
        v.row_scales = view_from_row(v, n_rows).cells;
    return (held_view){v, {b}};
}

held_view held_new(card *c, size_t n_rows, size_t n_columns, cell_type type) {
    return held_in(card_take(c, held_bytes(n_rows, n_columns, type)), n_rows, n_columns, type);
}

held_view held_share(const held_view *h) {
    for (size_t i = 0; i < G_N_ELEMENTS(h->buffers); i++)
        card_share(h->buffers[i]);
    return *h;
}

void held_clear(held_view *h) {
    for (size_t i = 0; i < G_N_ELEMENTS(h->buffers); i++)
        card_give_back(h->buffers[i]);
    *h = (held_view){0};
}

view view_from_row(view v, size_t row) {
    v.cells = (char *)v.cells + row * v.stride * cell_bytes(v.type);
    v.row_scales = v.row_scales ? v.row_scales + row : NULL;
    return v;
}

view view_from_column(view v, size_t column) {
    v.cells = (char *)v.cells + column * cell_bytes(v.type);
    v.column_scales = v.column_scales ? v.column_scales + column : NULL;
    v.bias = v.bias ? v.bias + column : NULL;
    return v;
}

cell_type card_narrow_type(const card *c) {
    return c->precision == PRECISION_EXACT ? CELL_FLOAT32 : CELL_FLOAT16;
}

matrix card_new_matrix(G_GNUC_UNUSED device *d, size_t n_rows, size_t n_columns, product_role role) {
    card_matrix m = {.n_rows = n_rows, .role = role};
    return (matrix){.values = g_memdup2(&m, sizeof m), .n_rows = n_rows, .n_columns = n_columns};
}

matrix card_new_sums(device *d, size_t n_rows, size_t n_columns) {
    card *c = as_card(d);
    matrix m = card_new_matrix(d, n_rows, n_columns, FOR_OTHER);
    view floats = card_floats(c, m);
    CARD_CALL(c, cudaMemsetAsync(floats.cells, 0, held_bytes(n_rows, n_columns, CELL_FLOAT32), c->stream));
    return m;
}

void card_free_matrix(G_GNUC_UNUSED device *d, matrix m) {
    if (m.values)
        card_replace(m, (held_view){0}, FORM_EMPTY);
    g_free(m.values);
}

void card_replace(matrix m, held_view rows, matrix_form form) {
    card_matrix *own = as_card_matrix(m);
    g_assert(is_whole_matrix(m));
    held_clear(&own->rows);
    held_clear(&own->addend);
    own->rows = rows;
    own->form = form;
}

view card_read(card *c, matrix m) {
    card_matrix *own = as_card_matrix(m);
    if (own->addend.view.cells)
        card_transform_rows(c, (row_job){own->n_rows, m.n_columns, .in = own->addend.view, .out = own->rows.view,
                                         .scale = 1, .accumulates = true});
    held_clear(&own->addend);
    return own->form == FORM_EMPTY ? own->rows.view : view_from_row(own->rows.view, m.first_row);
}

view card_floats(card *c, matrix m) {
    card_matrix *own = as_card_matrix(m);
    if (own->form != FORM_FLOATS) {
        held_view floats = held_new(c, own->n_rows, m.n_columns, CELL_FLOAT32);
        if (own->form != FORM_EMPTY)
            card_transform_rows(c, (row_job){own->n_rows, m.n_columns, own->rows.view, .out = floats.view, .scale = 1});
        held_clear(&own->rows);
        own->rows = floats;
        own->form = FORM_FLOATS;
    }
    return card_read(c, m);
}

void card_download_rows(device *d, float *out, matrix in, const uint32_t *rows, size_t n_rows) {
    card *c = as_card(d);
    g_auto(held_view) taken = held_new(c, n_rows, in.n_columns, CELL_FLOAT32);
    card_transform_rows(
        c, (row_job){n_rows, in.n_columns, .in = card_read(c, in), .out = taken.view, .rows = rows, .scale = 1});
    size_t row_bytes = in.n_columns * sizeof *out;
    CARD_CALL(c, cudaMemcpy2DAsync(out, row_bytes, taken.view.cells, taken.view.stride * sizeof *out, row_bytes, n_rows,
                                   cudaMemcpyDeviceToHost, c->stream));
}

void card_upload_rows(device *d, matrix out, const float *in) {
    card *c = as_card(d);
    view floats = card_floats(c, out);
    size_t row_bytes = out.n_columns * sizeof *in;
    CARD_CALL(c, cudaMemcpy2DAsync(floats.cells, floats.stride * sizeof *in, in, row_bytes, row_bytes, out.n_rows,
                                   cudaMemcpyHostToDevice, c->stream));
}
