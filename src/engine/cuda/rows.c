/* Operations that treat each token's row alone. */
#include "engine/cuda/operations.h"

void card_transform_rows(card *c, row_job job) {
    if (job.out.stride > ROW_MOST_COLUMNS)
        card_fail(c, "a layer is %u wide, and a card takes at most %d", job.n_columns, ROW_MOST_COLUMNS);
    if (job.n_rows)
        CARD_LAUNCH(c, launch_rows, &job);
}

void card_transform_heads(card *c, heads_job job) {
    job.norm = card_normalizer(c, &job.norm);
    size_t n_runs = job.norm.kind == NORM_NONE ? 0 : job.n_rows * job.n_heads * job.width / job.norm.width;
    g_autoptr(card_buffer) statistics = n_runs ? card_take(c, n_runs * sizeof *job.statistics) : NULL;
    job.statistics = statistics ? (float2 *)statistics->bytes : NULL;
    if (job.n_rows)
        CARD_LAUNCH(c, launch_heads, &job);
}

/* Starts a job that reads norm(m). A norm of parts of the row is done here, into `room`. */
static row_job read_normed(card *c, matrix m, const normalizer *n, held_view *room) {
    row_job job = {m.n_rows, m.n_columns, .in = card_read(c, m), .scale = 1};
    if (!n || n->kind == NORM_NONE || n->width == m.n_columns) {
        job.norm = card_normalizer(c, n);
        return job;
    }
    *room = held_new(c, m.n_rows, m.n_columns, CELL_FLOAT32);
    card_transform_heads(
        c, (heads_job){m.n_rows, m.n_columns / n->width, n->width, n->width, 1, job.in, room->view, *n, .scale = 1});
    job.in = room->view;
    return job;
}

void card_normalize(device *d, matrix m, const normalizer *n, float scale) {
    card *c = as_card(d);
    if (n->kind == NORM_NONE && scale == 1)
        return;
    held_view out = {0};
    row_job job = read_normed(c, m, n, &out);
    bool is_done = out.view.cells && scale == 1;
    if (!out.view.cells)
        out = as_card_matrix(m)->form == FORM_FLOATS ? held_share(&as_card_matrix(m)->rows)
                                                     : held_new(c, m.n_rows, m.n_columns, CELL_FLOAT32);
    job.out = out.view;
    job.scale = scale;
    if (!is_done)
        card_transform_rows(c, job);
    card_replace(m, out, FORM_FLOATS);
}

void card_add_normalized(device *d, matrix out, matrix in, const normalizer *n, float scale) {
    card *c = as_card(d);
    g_auto(held_view) room = {0};
    row_job job = read_normed(c, in, n, &room);
    job.out = card_floats(c, out);
    job.scale = scale;
    job.accumulates = true;
    card_transform_rows(c, job);
}

void card_gate(device *d, matrix m, matrix gate, gate_kind kind) {
    card *c = as_card(d);
    /* Float32 stays so, since it may be a sum that goes on. */
    cell_type type = as_card_matrix(m)->form == FORM_FLOATS ? CELL_FLOAT32 : card_narrow_type(c);
    held_view out = held_new(c, m.n_rows, m.n_columns, type);
    card_transform_rows(c, (row_job){m.n_rows, m.n_columns, card_read(c, gate), card_read(c, m), out.view,
                                     .run = m.n_columns / gate.n_columns,
                                     .step = kind == GATE_LINEAR ? ROW_MULTIPLY : ROW_ACTIVATE,
                                     .function = kind == GATE_SILU ? ACTIVATION_SILU : ACTIVATION_SIGMOID, .scale = 1});
    card_replace(m, out, type == CELL_FLOAT32 ? FORM_FLOATS : FORM_PACKED);
}

static cell_type operand_type(const card *c, size_t width, const normalizer *n, product_role role) {
    bool takes_int8 = c->precision == PRECISION_FAST && width >= c->least_int8_width && role_bears_8_bits(role, n);
    return takes_int8 ? CELL_INT8 : card_narrow_type(c);
}

operand *card_new_operand(device *d, matrix in, const normalizer *n, const uint32_t *rows, size_t n_rows,
                          product_role role) {
    card *c = as_card(d);
    card_matrix *own = as_card_matrix(in);
    cell_type type = operand_type(c, in.n_columns, n, role);
    bool is_normed = n && n->kind != NORM_NONE, is_whole = !rows && n_rows == own->n_rows;
    operand *x = g_memdup2(&(operand){.n_rows = n_rows}, sizeof *x);
    if (own->form == FORM_PACKED && type == CELL_FLOAT16 && is_whole && !is_normed) {
        x->rows = held_share(&own->rows);
        return x;
    }
    g_auto(held_view) addend = {0};
    if (is_whole && (!is_normed || n->width == in.n_columns)) {
        addend = own->addend;
        own->addend = (held_view){0};
    }
    g_auto(held_view) room = {0};
    row_job job = read_normed(c, in, n, &room);
    x->rows = held_new(c, n_rows, in.n_columns, type);
    job.n_rows = n_rows;
    job.rows = rows;
    job.other = addend.view;
    job.step = addend.view.cells ? ROW_ADD : ROW_COPY;
    job.out = x->rows.view;
    card_transform_rows(c, job);
    return x;
}

void card_free_operand(G_GNUC_UNUSED device *d, operand *x) {
    if (x)
        held_clear(&x->rows);
    g_free(x);
}
