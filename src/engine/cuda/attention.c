/* Attention in float16, which has neither the range for every model's heads nor the bits for every model's scores.
 * So each layer's heads are measured in the first batch, which is the same in every run. That fixes their scales, and
 * whether queries and keys come in two planes. Nothing in the text can then change how a row is rounded. */
#include <math.h>

#include "engine/cuda/operations.h"
#include "engine/rotation.h"

/* Rounding moves a score by up to 5e-4 of |query| |key|. Past this product, a layer's scores are sharp. */
#define MOST_ROUNDED_SCORE 200.0

/* The longest head is scaled to just under 2 to this power. Values go on to be an operand, which must be short. */
enum { LENGTH_EXPONENT = 7, OPERAND_LENGTH_EXPONENT = 2 };
enum { QUERIES, KEYS, VALUES, N_KINDS };

typedef struct {
    float scales[N_KINDS];
    bool is_sharp;
} layer_ranges;

/* A batch's cosines and sines, and which of them each row takes. */
typedef struct {
    const rope *rope;
    const float *turns;
    const uint32_t *rows;
} batch_turns;

struct card_attention {
    GHashTable *ranges;        /* From attention * to layer_ranges *. */
    GHashTable *sharp_linears; /* A set. */
    GPtrArray *rotation_tables;
    /* Of the current batch, made when first needed. */
    GArray *turns;
    attention_job tiled;
};

card_attention *card_attention_new(void) {
    card_attention state = {g_hash_table_new_full(NULL, NULL, NULL, g_free), g_hash_table_new(NULL, NULL),
                            rotation_tables_new(), .turns = g_array_new(FALSE, FALSE, sizeof(batch_turns))};
    return g_memdup2(&state, sizeof state);
}

void card_attention_free(card_attention *state) {
    g_hash_table_unref(state->ranges);
    g_hash_table_unref(state->sharp_linears);
    g_ptr_array_unref(state->rotation_tables);
    g_array_unref(state->turns);
    g_free(state);
}

void card_attention_begin_batch(card *c) {
    rotation_tables_trim(c->attention->rotation_tables);
    g_array_set_size(c->attention->turns, 0);
    c->attention->tiled.n_tiles = 0;
}

bool card_makes_sharp_scores(const card *c, const linear *weights) {
    return !c->has_scored || g_hash_table_contains(c->attention->sharp_linears, weights);
}

/* Neighbouring spans of one regime share their rows of the table. */
static batch_turns send_turns(card *c, const rope *r, const batch *b) {
    g_autofree uint32_t *rows = g_new(uint32_t, b->n_rows);
    g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, 2 * r->n_pairs * sizeof(float));
    size_t start = 0, last_regime = SIZE_MAX;
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++) {
        const rotation_table *table = rotation_tables_cover(c->attention->rotation_tables, r, span_end(s));
        start = table->regime == last_regime ? start : turns->len;
        last_regime = table->regime;
        size_t n_sent = turns->len - start;
        if (n_sent < span_end(s))
            g_array_append_vals(turns, table->values + 2 * r->n_pairs * n_sent, span_end(s) - n_sent);
        for (size_t i = 0; i < s->n_rows; i++)
            rows[s->first_row + i] = start + s->first_position + i;
    }
    return (batch_turns){r, card_send_for_batch(c, turns->data, (size_t)turns->len * g_array_get_element_size(turns)),
                         card_send_for_batch(c, rows, b->n_rows * sizeof *rows)};
}

void card_add_turns(card *c, heads_job *job, const rope *r, const batch *b) {
    if (!r || !r->n_pairs)
        return;
    GArray *all = c->attention->turns;
    guint i = 0;
    while (i < all->len && g_array_index(all, batch_turns, i).rope != r)
        i++;
    if (i == all->len)
        g_array_append_vals(all, (batch_turns[]){send_turns(c, r, b)}, 1);
    job->n_pairs = r->n_pairs;
    job->turns = g_array_index(all, batch_turns, i).turns;
    job->turn_rows = g_array_index(all, batch_turns, i).rows;
}

static int compare_tiles(const void *first, const void *second) {
    const query_tile *a = first, *b = second;
    return (a->end < b->end) - (a->end > b->end);
}

/* The tiles with the most keys start first, so that none is left to run alone. */
static attention_job cut_tiles(card *c, const batch *b) {
    g_autoptr(GArray) tiles = g_array_new(FALSE, FALSE, sizeof(query_tile));
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++)
        for (size_t first = s->first_position; first < span_end(s); first += ATTENTION_TILE_QUERIES) {
            query_tile tile = {s - b->spans, first, MIN(first + ATTENTION_TILE_QUERIES, span_end(s)), s->first_position,
                               s->first_row - s->first_position};
            g_array_append_val(tiles, tile);
        }
    g_array_sort(tiles, compare_tiles);
    return (attention_job){tiles->len, card_send_for_batch(c, tiles->data, tiles->len * sizeof(query_tile)),
                           .layout.spans = card_send_for_batch(c, b->spans, b->n_spans * sizeof *b->spans)};
}

/* Returns each head's greatest length, for g_free(). */
static double *measure_heads(card *c, heads_job job) {
    size_t n_columns = (size_t)job.n_heads * job.width;
    g_auto(held_view) out = held_new(c, job.n_rows, n_columns, CELL_FLOAT32);
    job.out = out.view;
    card_transform_heads(c, job);
    g_autofree float *rows = g_new0(float, job.n_rows *job.out.stride);
    card_receive_now(c, rows, job.out.cells, job.n_rows * job.out.stride * sizeof *rows);
    double *lengths = g_new0(double, job.n_heads);
    for (size_t row = 0; row < job.n_rows; row++)
        for (size_t head = 0; head < job.n_heads; head++) {
            const float *values = rows + row * job.out.stride + head * job.width;
            double energy = 0;
            for (size_t i = 0; i < job.width; i++)
                energy += (double)values[i] * values[i];
            lengths[head] = fmax(lengths[head], sqrt(energy));
        }
    return lengths;
}

static float scale_for(const double *lengths, size_t n_heads, int wanted_exponent) {
    enum { MOST_SHIFT = 50 };
    double longest = 0;
    for (size_t head = 0; head < n_heads; head++)
        longest = fmax(longest, lengths[head]);
    int exponent = isnormal(longest) ? ilogb(longest) + 1 : wanted_exponent;
    return ldexpf(1, CLAMP(wanted_exponent - exponent, -MOST_SHIFT, MOST_SHIFT));
}

static layer_ranges measure_ranges(card *c, const attention *a, const heads_job jobs[N_KINDS]) {
    layer_ranges r;
    double *lengths[N_KINDS], sharpness = 0;
    for (size_t kind = 0; kind < N_KINDS; kind++) {
        bool is_operand = kind == VALUES && c->precision != PRECISION_EXACT;
        lengths[kind] = measure_heads(c, jobs[kind]);
        r.scales[kind] =
            scale_for(lengths[kind], jobs[kind].n_heads, is_operand ? OPERAND_LENGTH_EXPONENT : LENGTH_EXPONENT);
    }
    for (size_t head = 0; head < a->n_heads; head++)
        sharpness = fmax(sharpness, lengths[QUERIES][head] * lengths[KEYS][head / (a->n_heads / a->n_kv_heads)]);
    r.is_sharp = sharpness > MOST_ROUNDED_SCORE;
    for (size_t kind = 0; kind < N_KINDS; kind++)
        g_free(lengths[kind]);
    return r;
}

static layer_ranges find_ranges(card *c, const attention *a, attention_rows rows, const heads_job jobs[N_KINDS]) {
    const layer_ranges *known = g_hash_table_lookup(c->attention->ranges, a);
    if (known)
        return *known;
    layer_ranges r = measure_ranges(c, a, jobs);
    if (c->has_failed)
        return r;
    g_hash_table_insert(c->attention->ranges, (void *)a, g_memdup2(&r, sizeof r));
    if (r.is_sharp) {
        g_hash_table_add(c->attention->sharp_linears, (void *)as_card_matrix(rows.query)->origin);
        g_hash_table_add(c->attention->sharp_linears, (void *)as_card_matrix(rows.key)->origin);
    }
    return r;
}

void card_finish_keys(G_GNUC_UNUSED device *d, const attention *a, G_GNUC_UNUSED const batch *b, matrix key) {
    as_card_matrix(key)->keys_are_of = a;
}

static heads_job read_heads(card *c, matrix m, size_t width) {
    return (heads_job){m.n_rows, m.n_columns / width, width, width, 1, card_read(c, m), .scale = 1};
}

static void describe_heads(card *c, const attention *a, const batch *b, attention_rows rows, heads_job jobs[N_KINDS]) {
    jobs[QUERIES] = read_heads(c, rows.query, a->head_dim);
    jobs[QUERIES].norm = a->query_norm;
    jobs[QUERIES].scale = a->scale;
    jobs[QUERIES].growth = a->growth;
    jobs[QUERIES].positions = c->indices.positions;
    card_add_turns(c, &jobs[QUERIES], a->rope, b);
    jobs[KEYS] = read_heads(c, rows.key, a->head_dim);
    const attention *finisher = as_card_matrix(rows.key)->keys_are_of;
    if (finisher) {
        jobs[KEYS].norm = finisher->key_norm;
        card_add_turns(c, &jobs[KEYS], finisher->rope, b);
    }
    jobs[VALUES] = read_heads(c, rows.value, a->value_dim);
}

static held_view pack_heads(card *c, heads_job job, float scale, size_t tile_width, uint32_t n_planes) {
    job.scale *= scale;
    job.padded_width = round_up(job.width, tile_width);
    job.n_planes = n_planes;
    held_view packed = held_new(c, job.n_rows, (size_t)job.n_heads * job.n_planes * job.padded_width, CELL_FLOAT16);
    job.out = packed.view;
    card_transform_heads(c, job);
    return packed;
}

void card_attend(device *d, const attention *a, const batch *b, attention_rows rows) {
    card *c = as_card(d);
    heads_job jobs[N_KINDS];
    describe_heads(c, a, b, rows, jobs);
    layer_ranges r = find_ranges(c, a, rows, jobs);
    attention_split split = c->precision == PRECISION_EXACT ? SPLIT_ALL : r.is_sharp ? SPLIT_SCORES : SPLIT_NOTHING;
    size_t width = attention_tile_width(MAX(a->head_dim, a->value_dim), split), n_columns = a->n_heads * a->value_dim;
    g_auto(held_view) queries = pack_heads(c, jobs[QUERIES], r.scales[QUERIES], width, split);
    g_auto(held_view) keys = pack_heads(c, jobs[KEYS], r.scales[KEYS], width, split);
    g_auto(held_view) values = pack_heads(c, jobs[VALUES], r.scales[VALUES], width, split == SPLIT_ALL ? split : 1);

    held_view out = held_new(c, b->n_rows, n_columns, card_narrow_type(c));
    out.view.row_scales = NULL;
    out.view.scale = 1 / r.scales[VALUES];
    if (out.view.stride > n_columns)
        CARD_CALL(c, cudaMemsetAsync(out.view.cells, 0, held_bytes(b->n_rows, n_columns, out.view.type), c->stream));
    if (!c->attention->tiled.n_tiles)
        c->attention->tiled = cut_tiles(c, b);
    attention_job job = {c->attention->tiled.n_tiles,
                         c->attention->tiled.tiles,
                         c->attention->tiled.layout,
                         a->n_heads,
                         a->n_kv_heads,
                         a->value_dim,
                         round_up(a->head_dim, width),
                         round_up(a->value_dim, width),
                         split,
                         queries.view,
                         keys.view,
                         values.view,
                         out.view,
                         rows.allowed.values ? card_read(c, rows.allowed) : (view){0},
                         .scale = 1 / (r.scales[QUERIES] * r.scales[KEYS]),
                         .soft_cap = a->soft_cap,
                         .window = MIN(a->window, UINT32_MAX),
                         .chunk = MIN(a->chunk, UINT32_MAX),
                         .sinks = card_constant(c, a->sinks, a->n_heads)};
    CARD_LAUNCH(c, launch_attention, &job);
    card_replace(rows.out, out, split == SPLIT_ALL ? FORM_PRODUCT : FORM_PACKED);
}
