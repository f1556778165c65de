/* Attention in tiles with a running softmax (Dao et al. 2022), on the same tile product as the weights.
 * Queries are a panel's columns; keys, and the dimensions of values, are rows. Both are cut from the start of their
 * window, so that its neighbours in the batch cannot change a result. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "engine/cpu/operations.h"
#include "engine/cpu/positions.h"

enum { KEYS_PER_RUN = 128 };
enum { ROWS, COLUMNS, QUERY_PANEL, SCORES, WEIGHT_PANEL, WEIGHTED_VALUES };

/* Rounding to int16 moves a score by about 2e-5 of |query| |key|. Past this product, scores take float32. */
#define MAX_ROUNDED_SCORE 400.0F

/* Neighbouring positions of one window: a run of keys or a panel of queries. */
typedef struct {
    row_span rows;
    size_t first, n;
    size_t first_run; /* The index of the window's first run of keys. */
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
    rotation rotation;
    GArray *runs, *panels; /* Of piece. */
    size_t padded_dim, key_stride, value_stride, run_words;
    word *packed; /* [n_kv_heads, runs->len, run_words] */
} attention_job;

static GArray *cut_windows(const batch *b, size_t step) {
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    size_t first_run = 0;
    for (const row_span *s = b->spans; s < b->spans + b->n_spans; first_run += divide_up(s++->n_rows, KEYS_PER_RUN))
        for (size_t first = 0; first < s->n_rows; first += step) {
            piece p = {*s, first, MIN(step, s->n_rows - first), first_run};
            g_array_append_val(pieces, p);
        }
    return pieces;
}

static float *head_at(matrix m, const attention *a, row_span rows, size_t position, size_t head) {
    return matrix_row(m, rows.first_row + position) + head * a->head_dim;
}

/* A head's pieces lie a whole row apart, too far for the CPU to foresee. */
static void fetch_head(matrix m, const attention *a, const piece *p, size_t head) {
    for (size_t position = p->first; position < p->first + p->n; position++)
        for (size_t i = 0; i < a->head_dim; i += CACHE_LINE_FLOATS)
            __builtin_prefetch(head_at(m, a, p->rows, position, head) + i);
}

static void finish_key_run(const void *data, size_t item, G_GNUC_UNUSED worker *w) {
    const attention_job *job = data;
    const attention *a = job->attention;
    const piece *run = &g_array_index(job->runs, piece, item);
    for (size_t position = run->first; position < run->first + run->n; position++) {
        float *row = head_at(job->rows.key, a, run->rows, position, 0);
        cpu_normalize_row(job->kernels, row, row, job->rows.key.n_columns, &a->key_norm);
        for (size_t head = 0; head < a->n_kv_heads; head++)
            rotation_apply(job->kernels, &job->rotation, row + head * a->head_dim, position, run->rows);
    }
}

void cpu_finish_keys(device *d, const attention *a, const batch *b, matrix key) {
    cpu *c = as_cpu(d);
    g_autoptr(GArray) runs = cut_windows(b, KEYS_PER_RUN);
    attention_job job = {c->kernels, .attention = a, .rows.key = key, .rotation = rotation_prepare(c, a->rope, b),
                         .runs = runs};
    if (job.rotation.rope || a->key_norm.kind != NORM_NONE)
        cpu_for_each(c, runs->len, finish_key_run, &job);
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

    fetch_head(job->rows.key, a, run, kv_head);
    fetch_head(job->rows.value, a, run, kv_head);
    float *key = memset(worker_floats(w, ROWS, job->padded_dim), 0, job->padded_dim * sizeof *key), largest = 0;
    for (size_t i = 0; i < run->n; i++) {
        k->scale(key, head_at(job->rows.key, a, run->rows, run->first + i, kv_head), 1, dim);
        largest = fmaxf(largest, k->dot(key, key, dim));
        job->arithmetic->pack_row(packed.keys + i * job->key_stride, key, job->padded_dim);
    }
    *packed.largest_key_norm = sqrtf(largest);

    size_t n_padded = round_up(run->n, job->arithmetic->granule);
    float *columns = worker_floats(w, COLUMNS, dim * n_padded);
    if (n_padded > run->n)
        memset(columns, 0, dim * n_padded * sizeof *columns);
    k->transpose(columns, n_padded, head_at(job->rows.value, a, run->rows, run->first, kv_head), job->rows.value.stride,
                 run->n, dim);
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
    fetch_head(job->rows.query, a, p, head);
    float *rows = worker_floats(w, ROWS, width * dim), largest = 0;
    for (size_t i = 0; i < p->n; i++) {
        float *query = rows + i * dim;
        k->scale(query, head_at(job->rows.query, a, p->rows, p->first + i, head), a->scale, dim);
        rotation_apply(k, &job->rotation, query, p->first + i, p->rows);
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

    if (q->largest_norm * *packed.largest_key_norm > MAX_ROUNDED_SCORE)
        multiply_rows(k, k->arithmetics[PRECISION_EXACT], seen,
                      (const word *)head_at(job->rows.key, a, run->rows, run->first + first, q->kv_head),
                      job->rows.key.stride, n_keys, (const word *)q->exact, a->head_dim, false);
    else
        multiply_rows(k, job->arithmetic, seen, packed.keys + first * job->key_stride, job->key_stride, n_keys,
                      q->packed, job->padded_dim, false);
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
        attend_to_run(job, &q, p->first_run + start / KEYS_PER_RUN, MAX(first_key, start) - start,
                      MIN(end_key - start, KEYS_PER_RUN), &softmax, w);

    float *rows = worker_floats(w, ROWS, width * dim);
    k->transpose(rows, dim, softmax.weighted_values, width, dim, width);
    for (size_t i = 0; i < p->n; i++)
        k->scale(head_at(job->rows.out, a, p->rows, p->first + i, head), rows + i * dim, 1 / softmax.total[i], dim);
}

/* The heads that share keys run one after another, while those are in the cache. */
static void attend_group(const void *data, size_t item, worker *w) {
    const attention_job *job = data;
    size_t group = job->attention->n_heads / job->attention->n_kv_heads, kv_head = item / job->panels->len;
    for (size_t head = kv_head * group; head < (kv_head + 1) * group; head++)
        attend_panel(job, &g_array_index(job->panels, piece, item % job->panels->len), head, w);
}

void cpu_attend(device *d, const attention *a, const batch *b, attention_rows rows, engine_precision precision) {
    cpu *c = as_cpu(d);
    const arithmetic *kind = c->kernels->arithmetics[MIN(precision, PRECISION_HIGH)];
    g_autoptr(GArray) runs = cut_windows(b, KEYS_PER_RUN);
    g_autoptr(GArray) panels = cut_windows(b, c->kernels->panel_columns);
    attention_job job = {c->kernels,
                         kind,
                         a,
                         rows,
                         rotation_prepare(c, a->rope, b),
                         runs,
                         panels,
                         .padded_dim = round_up(a->head_dim, kind->granule)};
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
