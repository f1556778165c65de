#include "engine/cuda/weights.h"

#include "engine/cuda/stored.h"

/* Decoded rows are packed while they are still in the card's cache. */
enum { MOST_DECODED_BYTES = 16 << 20, OUTPUTS_STEP = 64 };

void weight_group_add(weight_group *g, const linear *l) {
    g->parts[g->n_parts++] = (weight_part){l, 0, l->n_out};
}

void weight_group_clear(weight_group *g) {
    held_clear(&g->packed);
}

static size_t start_of_part(const weight_group *g, size_t part) {
    size_t start = 0;
    for (size_t i = 0; i < part; i++)
        start += round_up(g->parts[i].n_outs, CELLS_AT_ONCE);
    return start;
}

/* The outputs in the gaps are never set, and never read. */
static size_t padded_outputs(const weight_group *g) {
    return round_up(start_of_part(g, g->n_parts), OUTPUTS_STEP);
}

/* Output i of a part is stored at first + list[i], or at first + i, and all lie from lowest up to end. */
typedef struct {
    size_t first, lowest, end;
    const uint32_t *list;
} output_places;

static output_places find_places(card *c, const weight_part *p) {
    const output_order *o = &p->linear->order;
    size_t n_out = p->linear->n_out, first = o->first + p->first_out;
    if (!o->n_pairs && !o->shift && (n_out <= o->group || o->group_stride == o->group))
        return (output_places){first, first, first + p->n_outs, NULL};

    card_key key = CARD_KEY(o->group, o->group_stride, o->n_pairs, o->shift, n_out);
    const uint32_t *list = card_find_array(c, &key);
    if (!list) {
        g_autofree uint32_t *made = g_new(uint32_t, n_out);
        for (size_t i = 0; i < n_out; i++)
            made[i] = output_order_place(o, i) - o->first;
        list = card_keep_array(c, &key, made, n_out * sizeof *made);
    }
    /* Matrices that are woven together get the same range, so that it goes up once. */
    size_t n_groups = divide_up(n_out, o->group), lowest = o->first - (n_groups > 1 ? o->first % o->group_stride : 0);
    size_t end = MAX(o->first + (n_groups - 1) * o->group_stride + o->group, lowest + n_groups * o->group_stride);
    return (output_places){o->first, lowest, end, list + p->first_out};
}

/* One part on its way to being packed. */
typedef struct {
    const linear *linear;
    output_places places;
    const storage *storage;
    view transposed;    /* Its stored rows as floats, if an output is a column. */
    size_t first_place; /* Of those rows. */
} source;

static void decode_outputs(card *c, const source *s, size_t first, size_t n, view out) {
    const linear *l = s->linear;
    const uint32_t *list = s->places.list ? s->places.list + first : NULL;
    size_t place = s->places.first + (list ? 0 : first);
    if (l->is_transposed) {
        transpose_job job = {
            n, l->n_in, l->weights->n_columns, (ptrdiff_t)(place - s->first_place), list, s->transposed, out};
        CARD_LAUNCH(c, launch_transpose, &job);
    } else {
        decode_job job = {n, l->first_row + place, list, 0, l->n_in, *s->storage, out};
        CARD_LAUNCH(c, launch_decode, &job);
    }
}

static void add_adapter(card *c, const linear *l, size_t first_out, size_t n, view out) {
    size_t rank = l->addition.rank;
    const float *up = card_constant(c, l->addition.up, l->n_out * rank) + first_out * rank;
    addition_job job = {n, l->n_in, {rank, up, card_constant(c, l->addition.down, rank * l->n_in)}, out};
    CARD_LAUNCH(c, launch_addition, &job);
}

static void pack_part(card *c, const weight_group *g, size_t part, stored_rows *stored, stored_plan plan) {
    const weight_part *p = &g->parts[part];
    const linear *l = p->linear;
    const tensor *t = l->weights;
    source s = {l, find_places(c, p), .storage = &stored->storage};
    size_t first_row = l->first_row + s.places.lowest, end_row = l->first_row + s.places.end;
    if (l->is_transposed) {
        s.first_place = s.places.lowest / t->n_columns * t->n_columns;
        first_row = l->first_row + s.places.lowest / t->n_columns * l->n_in;
        end_row = l->first_row + divide_up(s.places.end, t->n_columns) * l->n_in;
    }
    size_t n_rows = MIN(end_row, t->n_rows) - first_row;
    stored_rows_fetch(stored, c, t, first_row, n_rows, plan);

    g_auto(held_view) transposed = {0};
    if (l->is_transposed) {
        transposed = held_new(c, n_rows, t->n_columns, CELL_FLOAT32);
        s.transposed = transposed.view;
        decode_job job = {n_rows, first_row, NULL, 0, t->n_columns, stored->storage, transposed.view};
        CARD_LAUNCH(c, launch_decode, &job);
    }
    size_t most_bytes = MIN(c->piece_bytes, MOST_DECODED_BYTES);
    size_t step = MIN(p->n_outs, divide_up(most_bytes, held_bytes(1, l->n_in, CELL_FLOAT32)));
    g_auto(held_view) decoded = held_new(c, step, l->n_in, CELL_FLOAT32);
    for (size_t first = 0; first < p->n_outs; first += step) {
        size_t n = MIN(step, p->n_outs - first);
        decode_outputs(c, &s, first, n, decoded.view);
        if (l->addition.rank)
            add_adapter(c, l, p->first_out + first, n, decoded.view);
        row_job job = {n, l->n_in, decoded.view, .out = view_from_row(g->packed.view, start_of_part(g, part) + first),
                       .scale = 1};
        job.in.bias = g->offset;
        card_transform_rows(c, job);
    }
}

/* A linear may be a copy on the stack, so it is known by what it points to. */
static card_key name_group(const weight_group *g, cell_type type) {
    card_key key = CARD_KEY(type, g->offset != NULL);
    for (const weight_part *p = g->parts; p < g->parts + g->n_parts; p++) {
        const linear *l = p->linear;
        const size_t words[] = {(size_t)l->weights, l->first_row,           l->order.first, l->order.group,
                                l->order.shift,     (size_t)l->addition.up, p->first_out,   p->n_outs};
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            key.words[key.n_words++] = words[i];
    }
    return key;
}

static bool is_smaller_as_stored(const weight_group *g, cell_type type) {
    double excess_bytes = 0;
    for (const weight_part *p = g->parts; p < g->parts + g->n_parts; p++) {
        const tensor *t = p->linear->weights;
        double bytes_per_weight = (double)stored_bytes(t) / (double)(t->n_rows * t->n_columns);
        excess_bytes += ((double)cell_bytes(type) - bytes_per_weight) * (double)p->n_outs;
    }
    return excess_bytes > 0;
}

void weight_group_prepare(weight_group *g, card *c, cell_type type) {
    size_t n_outs = padded_outputs(g), n_in = g->parts->linear->n_in, size_bytes = held_bytes(n_outs, n_in, type);
    card_key key = name_group(g, type);
    card_buffer *b = card_find_weights(c, &key);
    bool is_there = b, keeps_stored = !is_there && is_smaller_as_stored(g, type);
    if (!is_there && !keeps_stored)
        b = card_keep_weights(c, &key, size_bytes);
    g->packed = held_in(b ? b : card_take(c, size_bytes), n_outs, n_in, type);
    g_auto(stored_rows) stored = {0};
    for (size_t part = 0; part < g->n_parts && !is_there && !c->has_failed; part++)
        pack_part(c, g, part, &stored, (stored_plan){.may_stay = keeps_stored, .may_pass = true});
}

size_t weight_group_rows_at_once(const weight_group *g, const card *c, cell_type type, size_t n_rows) {
    enum { TILE_ROWS = 256 };
    size_t n_pieces = divide_up(n_rows * padded_outputs(g) * cell_bytes(type), c->piece_bytes);
    size_t step = divide_up(n_rows, n_pieces);
    return step > TILE_ROWS ? round_up(step, TILE_ROWS) : step;
}

cell_type product_type(const operand *x) {
    return x->rows.view.type == CELL_INT8 ? CELL_INT32 : x->rows.view.type;
}

held_view weight_group_multiply(const weight_group *g, card *c, const operand *x, size_t first_row, size_t n_rows,
                                cell_type type) {
    view in = view_from_row(x->rows.view, first_row);
    size_t n_outs = padded_outputs(g);
    card_buffer *b = card_take(c, n_rows * n_outs * cell_bytes(type));
    held_view out = {
        {b->bytes, in.row_scales, g->packed.view.row_scales, NULL, in.scale, n_outs, type},
        {b, card_share(in.row_scales ? x->rows.buffers[0] : NULL),
         card_share(g->packed.view.row_scales ? g->packed.buffers[0] : NULL)},
    };
    card_blas_multiply(c, out.view, in, g->packed.view, n_rows);
    return out;
}

view weight_group_result(const weight_group *g, card *c, view results, size_t part) {
    const weight_part *p = &g->parts[part];
    view v = view_from_column(results, start_of_part(g, part));
    v.bias = p->linear->bias ? card_constant(c, p->linear->bias, p->linear->n_out) + p->first_out : NULL;
    return v;
}
