#include "score/window_batch.h"

#include <inttypes.h>
#include <math.h>

#include "score/reference_rows.h"

struct window_batch {
    GArray *cuts;       /* cut_window */
    GArray *tokens;     /* int32_t, window after window. */
    GByteArray *blocks; /* Per target, or empty. */
    GStringChunk *places;
    size_t n_inputs, n_targets;
    float *nats;                   /* [n_targets] */
    token_comparison *comparisons; /* [n_targets], against a reference model. */
    int64_t duration_us;
};

window_batch *window_batch_new(void) {
    window_batch *b = g_new0(window_batch, 1);
    b->cuts = g_array_new(FALSE, FALSE, sizeof(cut_window));
    b->tokens = g_array_new(FALSE, FALSE, sizeof(int32_t));
    b->blocks = g_byte_array_new();
    b->places = g_string_chunk_new(4096);
    return b;
}

void window_batch_free(window_batch *b) {
    g_array_unref(b->cuts);
    g_array_unref(b->tokens);
    g_byte_array_unref(b->blocks);
    g_string_chunk_free(b->places);
    g_free(b->nats);
    g_free(b->comparisons);
    g_free(b);
}

size_t window_batch_n_inputs(const window_batch *b) {
    return b->n_inputs;
}

static size_t count_targets(const cut_window *cut) {
    return cut->n_tokens - cut->first_target;
}

/* A window with nothing to score counts as one input, so that a batch of such windows ends too. */
static size_t count_inputs(const cut_window *cut) {
    return count_targets(cut) ? cut->n_tokens - 1 : 1;
}

void window_batch_add(window_batch *b, const cut_window *cut, const int32_t *tokens, const uint8_t *blocks) {
    cut_window copy = *cut;
    copy.place = g_string_chunk_insert(b->places, cut->place);
    g_array_append_val(b->cuts, copy);
    g_array_append_vals(b->tokens, tokens, cut->n_tokens);
    if (blocks)
        g_byte_array_append(b->blocks, blocks, count_targets(cut));
    b->n_inputs += count_inputs(cut);
    b->n_targets += count_targets(cut);
}

static bool compare(window_batch *b, const job *j, const window *windows, size_t n_windows, errbuf *err) {
    const model *reference = engine_model(j->reference->engine);
    g_autofree float *rows = g_new(float, b->n_targets * reference->dim);
    if (!reference_rows_find(j, windows, n_windows, rows, err) ||
        !engine_compare(j->scored->engine, reference, rows, windows, n_windows, b->comparisons, err))
        return false;
    for (size_t i = 0; i < b->n_targets; i++)
        b->nats[i] = b->comparisons[i].nats;
    return true;
}

bool window_batch_score(window_batch *b, const job *j, errbuf *err) {
    scorer *s = j->scored->scorer;
    g_autofree window *windows = g_new(window, b->cuts->len);
    size_t n_windows = 0;
    work_amount size = {.n_units = b->n_targets};
    for (size_t i = 0, offset = 0; i < b->cuts->len; i++) {
        const cut_window *cut = &g_array_index(b->cuts, cut_window, i);
        if (count_targets(cut))
            windows[n_windows++] =
                (window){&g_array_index(b->tokens, int32_t, offset), cut->n_tokens, cut->first_target};
        offset += cut->n_tokens;
        size.n_bytes += cut->n_bytes;
    }
    b->nats = g_new(float, b->n_targets + 1);
    b->comparisons = j->reference ? g_new(token_comparison, b->n_targets + 1) : NULL;
    progress_meter_begin_batch(j->meter, size);
    int64_t started_us = g_get_monotonic_time();
    bool ok = !n_windows ||
              (j->reference ? compare(b, j, windows, n_windows, err) : s->score(s, windows, n_windows, b->nats, err));
    b->duration_us = g_get_monotonic_time() - started_us;
    progress_meter_show(1, j->meter);
    return ok;
}

/* One window's part of a scored batch. */
typedef struct {
    const cut_window *cut;
    size_t n_targets;
    const int32_t *targets;
    const float *nats;
    const token_comparison *comparisons; /* May be NULL. */
    const uint8_t *blocks;               /* May be NULL. */
} scored_window;

static bool check_finite(const scored_window *s, errbuf *err) {
    for (size_t i = 0; i < s->n_targets; i++) {
        const token_comparison *c = s->comparisons ? &s->comparisons[i] : &(token_comparison){0};
        if (isfinite(s->nats[i]) && isfinite(c->reference_nats) && isfinite(c->divergence_nats))
            continue;
        return error_set(err,
                         "%s: chunk %" PRIu64 " of %" PRIu64 ": %s loss at position %zu is not a finite number; "
                         "the weights are damaged, or overflow",
                         s->cut->place, s->cut->record.index + 1, s->cut->record.n_windows,
                         isfinite(c->reference_nats) ? "the" : "the reference model's", s->cut->position + i);
    }
    return true;
}

static int compare_bins(const void *a, const void *b) {
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static void add_to_block(const scored_window *s, size_t target, series which, uint64_t count, window_record *r) {
    if (s->blocks && r->blocks) {
        uint64_t *sum = &r->blocks->sums[which][s->blocks[target]];
        *sum = count_add(*sum, count);
    }
}

static void sum_comparisons(const scored_window *s, double weight, window_record *r) {
    double reference_nats = 0, divergence_nats = 0, n_same = 0;
    for (size_t i = 0; i < s->n_targets; i++) {
        const token_comparison *c = &s->comparisons[i];
        reference_nats += c->reference_nats;
        divergence_nats += c->divergence_nats;
        n_same += c->same_top_token;
        g_array_append_vals(r->divergence_bins, &(uint16_t){divergence_to_bin(c->divergence_nats)}, 1);
        add_to_block(s, i, SERIES_REFERENCE_MICRONATS, count_from(c->reference_nats, weight * 1e6), r);
        add_to_block(s, i, SERIES_DIVERGENCE_NANONATS, count_from(c->divergence_nats, weight * 1e9), r);
        add_to_block(s, i, SERIES_TOKENS, i || !s->cut->counts_one_less, r);
    }
    /* In the order of the tokens, they would say something about the text. */
    g_array_sort(r->divergence_bins, compare_bins);
    r->counts[COUNT_REFERENCE_MICRONATS] = count_from(reference_nats, weight * 1e6);
    r->counts[COUNT_DIVERGENCE_NANONATS] = count_from(divergence_nats, weight * 1e9);
    r->counts[COUNT_SAME_TOP_TOKENS] = count_from(n_same, weight);
}

static void sum_losses(const scored_window *s, window_record *r) {
    bool counts_one_less = s->cut->counts_one_less && s->n_targets;
    double weight = counts_one_less ? (s->n_targets - 1.0) / s->n_targets : 1, nats = 0;
    double nats_by_position[N_POSITION_BINS] = {0};
    for (size_t i = 0; i < s->n_targets; i++) {
        nats += s->nats[i];
        nats_by_position[position_bin(s->cut->first_target + i)] += s->nats[i];
        add_to_block(s, i, SERIES_MICRONATS, s->blocks ? count_from(s->nats[i], weight * 1e6) : 0, r);
    }
    if (s->n_targets)
        r->positions = (record_positions){.first = s->cut->first_target, .last = s->cut->n_tokens - 1};
    for (size_t bin = position_bin(r->positions.first); bin <= position_bin(r->positions.last); bin++)
        r->positions.micronats[bin] = count_from(nats_by_position[bin], 1e6);
    r->counts[COUNT_TOKENS] = s->n_targets - counts_one_less;
    r->counts[COUNT_MICRONATS] = count_from(nats, weight * 1e6);
    if (s->comparisons)
        sum_comparisons(s, weight, r);
}

static void log_token(sheet *rows, const planned_task *t, size_t document_index, size_t position, int32_t id,
                      float nats) {
    sheet_add_text(rows, t->model);
    sheet_add_text(rows, t->dataset);
    sheet_add_integer(rows, t->made_by.chunk);
    sheet_add_integer(rows, document_index);
    sheet_add_integer(rows, position);
    sheet_add_integer(rows, id);
    sheet_add_number(rows, nats, 0);
}

static void keep_window(const window_batch *b, const scored_window *s, job *j) {
    const cut_window *cut = s->cut;
    g_auto(window_record) r = cut->record;
    r.blocks = dataset_progress_wants_blocks(j->progress) ? g_new0(record_blocks, 1) : NULL;
    r.divergence_bins = s->comparisons ? g_array_sized_new(FALSE, FALSE, sizeof(uint16_t), s->n_targets) : NULL;
    r.counts[COUNT_NANOSECONDS] = count_from(b->duration_us * 1e3, (double)count_inputs(cut) / b->n_inputs);
    sum_losses(s, &r);
    job_keep(j, cut->text_index, &r);
    for (size_t i = 0; j->log && i < s->n_targets; i++)
        log_token(job_log(j), j->task, cut->text_index, cut->position + i, s->targets[i], s->nats[i]);
}

bool window_batch_keep(window_batch *b, job *j, errbuf *err) {
    if (!job_check_models(j, err))
        return false;
    bool is_finite = true;
    for (size_t i = 0, token = 0, target = 0; is_finite && i < b->cuts->len; i++) {
        const cut_window *cut = &g_array_index(b->cuts, cut_window, i);
        scored_window s = {
            .cut = cut,
            .n_targets = count_targets(cut),
            .targets = count_targets(cut) ? &g_array_index(b->tokens, int32_t, token + cut->first_target) : NULL,
            .nats = b->nats + target,
            .comparisons = b->comparisons ? b->comparisons + target : NULL,
            .blocks = b->blocks->len ? b->blocks->data + target : NULL,
        };
        if ((is_finite = check_finite(&s, err)))
            keep_window(b, &s, j);
        token += cut->n_tokens;
        target += s.n_targets;
    }
    return job_flush(j, err) && is_finite;
}
