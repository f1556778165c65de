/* Attention in tiles with a running softmax (Dao et al. 2022), on the same tile product as the weights.
 * Queries are a panel's columns; keys, and the dimensions of values, are rows. Both are cut from the start of their
 * window, so that its neighbours in the batch cannot change a result. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "engine/cpu/operations.h"
#include "engine/cpu/positions.h"

enum { KEYS_PER_RUN = 128 };
enum { ROWS, COLUMNS, QUERY_PANEL, SCORES, WEIGHT_PANEL, WEIGHTED_VALUES, GATHERED };

/* Rounding to int16 moves a score by about 2e-5 of |query| |key|. Past this product, scores take float32. */
#define MAX_ROUNDED_SCORE 400.0F

/* Neighbouring positions of one window: a run of keys or a panel of queries. */
typedef struct {
    const row_span *span;
    size_t first, n;
} piece;

/* One head's run of keys, packed. */
typedef struct {
    float *largest_key_norm;
    word *keys;   /* [KEYS_PER_RUN, key_stride] */
    word *values; /* [head_dim, value_stride] */
} packed_run;

typedef struct {
    const kernel_set *kernels;
    const arithmetic *arithmetic;
    const attention *attention;
    attention_rows rows;
    const batch *batch;
    const rotation_table **rotations; /* By span; NULL without positions. */
    size_t *first_runs;               /* By span: where its runs start among all. */
    GArray *runs, *panels;            /* Of piece. */
    size_t padded_dim, key_stride, value_stride, run_words;
    word *packed; /* [n_kv_heads, runs->len, run_words] */
} attention_job;

/* Pieces that cover each span's own rows. With is_aligned they start at multiples of step, within its prefix. */
static GArray *cut_spans(const batch *b, size_t step, bool is_aligned) {
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; s++)
        for (size_t first = s->first_position - (is_aligned ? s->first_position % step : 0); first < span_end(s);
             first += step) {
            piece p = {s, first, MIN(step, span_end(s) - first)};
            g_array_append_val(pieces, p);
        }
    return pieces;
}

static float *head_at(const attention_job *job, matrix m, const piece *p, size_t offset, size_t head) {
    return matrix_row(m, batch_row_at(job->batch, p->span, p->first + offset)) + head * job->attention->head_dim;
}

/* A head's pieces lie a whole row apart, too far for the CPU to foresee. */
static void fetch_head(const attention_job *job, matrix m, const piece *p, size_t head) {
    for (size_t offset = 0; offset < p->n; offset++)
        for (size_t i = 0; i < job->attention->head_dim; i += CACHE_LINE_FLOATS)
            __builtin_prefetch(head_at(job, m, p, offset, head) + i);
}

/* One head's part of a run's rows, which are copied together if some lie in a shared prefix. */
static matrix gather_head(const attention_job *job, matrix m, const piece *run, size_t head, worker *w) {
    size_t dim = job->attention->head_dim;
    if (run->first >= run->span->first_position)
        return (matrix){head_at(job, m, run, 0, head), run->n, dim, m.stride, m.type};
    matrix rows = {worker_floats(w, GATHERED, (KEYS_PER_RUN + MAX_TILE_ROWS) * dim), run->n, dim, dim, m.type};
    for (size_t i = 0; i < run->n; i++)
        memcpy(matrix_row(rows, i), head_at(job, m, run, i, head), dim * sizeof(float));
    return rows;
}

static void rotate(const attention_job *job, float *head, const piece *p, size_t offset) {
    if (job->rotations)
        rotation_apply(job->kernels, job->rotations[p->span - job->batch->spans], head, p->first + offset);
}

static void finish_key_run(const void *data, size_t item, G_GNUC_UNUSED worker *w) {
    const attention_job *job = data;
    const attention *a = job->attention;
    const piece *run = &g_array_index(job->runs, piece, item);
    for (size_t i = 0; i < run->n; i++) {
        float *row = head_at(job, job->rows.key, run, i, 0);
        cpu_normalize_row(job->kernels, row, row, job->rows.key.n_columns, &a->key_norm);
        for (size_t head = 0; head < a->n_kv_heads; head++)
            rotate(job, row + head * a->head_dim, run, i);
    }
}

void cpu_finish_keys(device *d, const attention *a, const batch *b, matrix key) {
    cpu *c = as_cpu(d);
    g_autoptr(GArray) runs = cut_spans(b, KEYS_PER_RUN, false);
    g_autofree const rotation_table **rotations = rotation_prepare(c, a->rope, b);
    attention_job job = {c->kernels, .attention = a, .rows.key = key, .batch = b, .rotations = rotations, .runs = runs};
    if (rotations || a->key_norm.kind != NORM_NONE)
        cpu_for_each(c, runs->len, finish_key_run, &job);
}

/* The index of the run from `start` that the panel's queries see: their own span's, or one of their prefix. */
static size_t find_run(const attention_job *job, const piece *queries, size_t start) {
    const row_span *s = batch_span_at(job->batch, queries->span, start + KEYS_PER_RUN - 1);
    return job->first_runs[s - job->batch->spans] + start / KEYS_PER_RUN - s->first_position / KEYS_PER_RUN;
}

static packed_run run_at(const attention_job *job, size_t kv_head, size_t run) {
    word *start = job->packed + (kv_head * job->runs->len + run) * job->run_words;
    word *keys = start + CACHE_LINE_FLOATS;
    return (packed_run){(float *)start, keys, keys + (KEYS_PER_RUN + MAX_TILE_ROWS) * job->key_stride};
}

static void pack_run(const void *data, size_t item, worker *w) {
    const attention_job *job = data;
    const attention *a = job->attention;
    const kernel_set *k = job->kernels;
    size_t kv_head = item % a->n_kv_heads, index = item / a->n_kv_heads, dim = a->head_dim;
    const piece *run = &g_array_index(job->runs, piece, index);
    packed_run packed = run_at(job, kv_head, index);

    fetch_head(job, job->rows.key, run, kv_head);
    fetch_head(job, job->rows.value, run, kv_head);
    float *key = memset(worker_floats(w, ROWS, job->padded_dim), 0, job->padded_dim * sizeof *key), largest = 0;
    for (size_t i = 0; i < run->n; i++) {
        k->scale(key, head_at(job, job->rows.key, run, i, kv_head), 1, dim);
        largest = fmaxf(largest, k->dot(key, key, dim));
        job->arithmetic->pack_row(packed.keys + i * job->key_stride, key, job->padded_dim);
    }
    *packed.largest_key_norm = sqrtf(largest);

    size_t n_padded = round_up(run->n, job->arithmetic->granule);
    float *columns = worker_floats(w, COLUMNS, dim * n_padded);
    if (n_padded > run->n)
        memset(columns, 0, dim * n_padded * sizeof *columns);
    matrix values = gather_head(job, job->rows.value, run, kv_head, w);
    k->transpose(columns, n_padded, values.values, values.stride, run->n, dim);
    for (size_t i = 0; i < dim; i++)
        job->arithmetic->pack_row(packed.values + i * job->value_stride, columns + i * n_padded, n_padded);
}

typedef struct {
    const piece *piece;
    size_t kv_head;
    const float *exact; /* [padded_dim, panel_columns] */
    const word *packed;
    float largest_norm;
} query_panel;

static query_panel prepare_queries(const attention_job *job, const piece *p, size_t head, worker *w) {
    const attention *a = job->attention;
    const kernel_set *k = job->kernels;
    size_t width = k->panel_columns, dim = a->head_dim;
    fetch_head(job, job->rows.query, p, head);
    float *rows = worker_floats(w, ROWS, width * dim), largest = 0;
    for (size_t i = 0; i < p->n; i++) {
        float *query = rows + i * dim;
        k->scale(query, head_at(job, job->rows.query, p, i, head), a->scale, dim);
        rotate(job, query, p, i);
        largest = fmaxf(largest, k->dot(query, query, dim));
    }
    memset(rows + p->n * dim, 0, (width - p->n) * dim * sizeof *rows);
    float *exact = worker_floats(w, COLUMNS, job->padded_dim * width);
    k->transpose(exact, width, rows, dim, width, dim);
    memset(exact + dim * width, 0, (job->padded_dim - dim) * width * sizeof *exact);
    word *packed = (word *)worker_floats(w, QUERY_PANEL, (job->padded_dim + PANEL_TRAILER_WORDS) * width);
    job->arithmetic->pack_panel(packed, exact, job->padded_dim);
    return (query_panel){p, head / (a->n_heads / a->n_kv_heads), exact, packed, sqrtf(largest)};
}

static void multiply_rows(const kernel_set *k, const arithmetic *a, float *out, const word *rows, size_t row_stride,
                          size_t n_rows, const word *panel, size_t n_values, bool accumulate) {
    tile_product t = {.out = out,
                      .rows = rows,
                      .panel = panel,
                      .out_stride = k->panel_columns,
                      .row_stride = row_stride,
                      .n_words = n_values / a->values_per_word,
                      .accumulate = accumulate,
                      .ahead = {(const char *)panel, (const char *)panel}};
    for (size_t row = 0; row < n_rows; row += k->tile_rows) {
        a->multiply_tile(&t);
        t.out += k->tile_rows * t.out_stride;
        t.rows += k->tile_rows * t.row_stride;
    }
}

/* Takes keys [first, end) of one run into the softmax. */
static void attend_to_run(const attention_job *job, const query_panel *q, size_t index, size_t first, size_t end,
                          running_softmax *softmax, worker *w) {
    const attention *a = job->attention;
    const kernel_set *k = job->kernels;
    const piece *run = &g_array_index(job->runs, piece, index);
    packed_run packed = run_at(job, q->kv_head, index);
    size_t width = k->panel_columns, n_keys = end - first;
    float *weights = worker_floats(w, SCORES, (KEYS_PER_RUN + MAX_TILE_ROWS) * width), *seen = weights + first * width;

    if (q->largest_norm * *packed.largest_key_norm > MAX_ROUNDED_SCORE) {
        matrix keys = gather_head(job, job->rows.key, run, q->kv_head, w);
        multiply_rows(k, k->arithmetics[PRECISION_EXACT], seen, (const word *)matrix_row(keys, first), keys.stride,
                      n_keys, (const word *)q->exact, a->head_dim, false);
    } else {
        multiply_rows(k, job->arithmetic, seen, packed.keys + first * job->key_stride, job->key_stride, n_keys,
                      q->packed, job->padded_dim, false);
    }
    if (a->soft_cap > 0)
        k->soft_cap(seen, n_keys * width, a->soft_cap);
    k->weigh_scores(softmax, seen, run->first + first, n_keys);

    size_t n_padded = round_up(run->n, job->arithmetic->granule);
    memset(weights, 0, first * width * sizeof *weights);
    memset(weights + end * width, 0, (n_padded - end) * width * sizeof *weights);
    word *panel = (word *)worker_floats(w, WEIGHT_PANEL, (KEYS_PER_RUN + PANEL_TRAILER_WORDS) * width);
    job->arithmetic->pack_panel(panel, weights, n_padded);
    multiply_rows(k, job->arithmetic, softmax->weighted_values, packed.values, job->value_stride, a->head_dim, panel,
                  n_padded, true);
}

static void attend_panel(const attention_job *job, const piece *p, size_t head, worker *w) {
    const attention *a = job->attention;
    const kernel_set *k = job->kernels;
    size_t width = k->panel_columns, dim = a->head_dim, n_sums = (dim + MAX_TILE_ROWS) * width;
    query_panel q = prepare_queries(job, p, head, w);
    running_softmax softmax = {.head_dim = dim, .first_query = p->first, .window = a->window};
    softmax.weighted_values = memset(worker_floats(w, WEIGHTED_VALUES, n_sums), 0, n_sums * sizeof(float));
    for (size_t i = 0; i < width; i++) {
        softmax.highest[i] = a->sinks ? a->sinks[head] : -FLT_MAX;
        softmax.total[i] = a->sinks ? 1 : 0;
    }

    size_t first_key = a->window && p->first >= a->window ? p->first + 1 - a->window : 0, end_key = p->first + p->n;
    for (size_t start = first_key - first_key % KEYS_PER_RUN; start < end_key; start += KEYS_PER_RUN)
        attend_to_run(job, &q, find_run(job, p, start), MAX(first_key, start) - start,
                      MIN(end_key - start, KEYS_PER_RUN), &softmax, w);

    float *rows = worker_floats(w, ROWS, width * dim);
    k->transpose(rows, dim, softmax.weighted_values, width, dim, width);
    for (size_t i = 0; i < p->n; i++)
        k->scale(head_at(job, job->rows.out, p, i, head), rows + i * dim, 1 / softmax.total[i], dim);
}

/* The heads that share keys run one after another, while those are in the cache. */
static void attend_group(const void *data, size_t item, worker *w) {
    const attention_job *job = data;
    size_t group = job->attention->n_heads / job->attention->n_kv_heads, kv_head = item / job->panels->len;
    for (size_t head = kv_head * group; head < (kv_head + 1) * group; head++)
        attend_panel(job, &g_array_index(job->panels, piece, item % job->panels->len), head, w);
}

void cpu_attend(device *d, const attention *a, const batch *b, attention_rows rows) {
    cpu *c = as_cpu(d);
    const arithmetic *kind = c->kernels->arithmetics[MIN(c->precision, PRECISION_HIGH)];
    g_autoptr(GArray) runs = cut_spans(b, KEYS_PER_RUN, true);
    g_autoptr(GArray) panels = cut_spans(b, c->kernels->panel_columns, false);
    g_autofree const rotation_table **rotations = rotation_prepare(c, a->rope, b);
    g_autofree size_t *first_runs = g_new(size_t, b->n_spans);
    for (size_t run = runs->len; run-- > 0;)
        first_runs[g_array_index(runs, piece, run).span - b->spans] = run;
    attention_job job = {c->kernels, kind,       a,    rows,   b,
                         rotations,  first_runs, runs, panels, .padded_dim = round_up(a->head_dim, kind->granule)};
    job.key_stride = job.padded_dim / kind->values_per_word + ROW_TRAILER_WORDS;
    job.value_stride = KEYS_PER_RUN / kind->values_per_word + ROW_TRAILER_WORDS;
    job.run_words = CACHE_LINE_FLOATS + (KEYS_PER_RUN + MAX_TILE_ROWS) * job.key_stride +
                    (a->head_dim + MAX_TILE_ROWS) * job.value_stride;
    job.packed = cpu_acquire(c, a->n_kv_heads * runs->len * job.run_words * sizeof(word));

    cpu_normalize(d, rows.query, &a->query_norm, 1);
    cpu_for_each(c, a->n_kv_heads * runs->len, pack_run, &job);
    cpu_for_each(c, a->n_kv_heads * panels->len, attend_group, &job);
    cpu_release(c, job.packed);
}
