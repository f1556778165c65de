/* Checks windows, lays them end to end in batches, and sends each through the forward pass and the head. */
#include "engine/engine.h"

#include <string.h>

#include "base/text.h"
#include "engine/cpu/open.h"
#include "engine/forward.h"
#include "engine/prefixes.h"

const char *const engine_precision_names[] = {"exact", "high", "fast", NULL};

enum { PREFIXES_PER_BATCH = 12, MAX_BATCH_GROWTH = 4 };

struct engine {
    const model *model;
    engine_options options;
    device *device;
};

/* What one call asks for: nats, final_rows, or comparisons with a reference. */
typedef struct {
    const window *windows;
    const size_t *n_shared; /* As batch_lay_out() takes them; NULL for none. */
    size_t n_windows;
    float *nats, *final_rows;
    const model *reference;
    const float *reference_rows;
    token_comparison *comparisons;
} call;

/* Where one forward pass stands within a call's progress. */
typedef struct {
    const engine_options *options;
    double start, share_per_layer;
} pass_progress;

static device *open_device(const engine_options *options, errbuf *err) {
    static const char *const names[] = {"auto", "cpu", "cuda", NULL};
    const char *name = options->device ? options->device : "auto";
    if (!g_strv_contains(names, name)) {
        g_autofree char *suggestion = text_suggest(name, names);
        error_usage(err, "unknown device \"%s\"; %s", name, suggestion);
        return NULL;
    }
    if (!strcmp(name, "cuda")) {
        error_set(err, "this version has no CUDA device; score on a GPU through --server, or use --device cpu");
        return NULL;
    }
    return cpu_open(options, err);
}

bool engine_check_options(const engine_options *options, errbuf *err) {
    device *d = open_device(options, err);
    if (d)
        d->close(d);
    return d;
}

engine *engine_open(const model *m, const engine_options *options, errbuf *err) {
    device *d = open_device(options, err);
    if (!d)
        return NULL;
    g_autoptr(engine) e = g_memdup2(&(engine){m, *options, d}, sizeof(engine));
    return d->load_model(d, m, err) ? g_steal_pointer(&e) : NULL;
}

void engine_close(engine *e) {
    if (e)
        e->device->close(e->device);
    g_free(e);
}

const model *engine_model(const engine *e) {
    return e->model;
}

const char *engine_kernels_name(const engine *e) {
    return e->device->kernels_name;
}

bool engine_is_on_card(const engine *e) {
    return g_str_has_prefix(engine_kernels_name(e), "cuda");
}

size_t engine_batch_tokens(const engine *e) {
    /* Each expert sees only its share of a batch, and must still repay the packing of its weights. */
    const mixture *mix = &e->model->layers[e->model->n_layers - 1].mixture;
    return e->device->batch_tokens * (mix->n_experts ? CLAMP(mix->n_experts / mix->n_active / 2, 1, 4) : 1);
}

static bool check_windows(const model *m, const window *windows, size_t n_windows, errbuf *err) {
    size_t n_ids = MIN(m->embedding->n_rows, m->head.n_out);
    if (m->layers->input.embedding)
        n_ids = MIN(n_ids, m->layers->input.embedding->n_rows);
    for (const window *w = windows; w < windows + n_windows; w++) {
        g_assert(w->first_target >= 1 && w->first_target < w->n_tokens);
        if (w->n_tokens - 1 > m->context)
            return error_set(err, "a window of %zu tokens is longer than the model's context of %zu", w->n_tokens - 1,
                             m->context);
        for (size_t i = 0; i < w->n_tokens; i++)
            if (w->tokens[i] < 0 || (size_t)w->tokens[i] >= n_ids)
                return error_set(err, "token id %d is past the model's %zu embeddings: the tokenizer does not fit it",
                                 w->tokens[i], n_ids);
    }
    return true;
}

static size_t count_new_rows(const call *c, size_t index) {
    return window_n_inputs(&c->windows[index]) - c->n_shared[index];
}

/* Takes at least one window, and leaves no sliver for a pass of its own. */
static size_t end_of_batch(const engine *e, const call *c, size_t first, size_t n_rows_left) {
    /* Each batch computes its first window's prefix again, which must stay a small part of it. */
    size_t most = engine_batch_tokens(e) + PREFIXES_PER_BATCH * c->n_shared[MIN(first + 1, c->n_windows - 1)];
    most = MIN(most, MAX_BATCH_GROWTH * engine_batch_tokens(e));
    if (n_rows_left + c->n_shared[first] <= most + most / 2)
        return c->n_windows;
    size_t end = first + 1, n_rows = window_n_inputs(&c->windows[first]);
    while (end < c->n_windows && (!count_new_rows(c, end) || (n_rows += count_new_rows(c, end)) <= most))
        end++;
    return end;
}

static void report_layer(size_t n_done, void *data) {
    const pass_progress *p = data;
    if (p->options->on_progress)
        p->options->on_progress(p->start + (double)n_done * p->share_per_layer, p->options->progress_data);
}

static pass_progress plan_progress(const engine *e, double start, double share) {
    const model *m = e->model;
    double head_weights = (double)m->head.n_out * (double)m->dim;
    double layers_share = CLAMP(1 - head_weights / (double)m->n_parameters, 0.1, 1);
    return (pass_progress){&e->options, start, share * layers_share / (double)m->n_layers};
}

/* Frees x. */
static operand *take_final_rows(device *d, const model *m, matrix x, const uint32_t *rows, size_t n_rows) {
    operand *normed = d->new_operand(d, x, &m->final_norm, rows, n_rows, FOR_LOGITS);
    d->free_matrix(d, x);
    return normed;
}

static void compare_batch(const forward_pass *pass, head_input own, const call *c, size_t first_target) {
    device *d = pass->device;
    size_t n_targets = pass->batch->n_targets;
    matrix x = d->new_sums(d, n_targets, c->reference->dim);
    d->upload(d, x, c->reference_rows + first_target * c->reference->dim);
    operand *rows = take_final_rows(d, c->reference, x, NULL, n_targets);
    d->compare_heads(d, own, (head_input){c->reference, rows}, pass->indices.targets, c->comparisons + first_target);
    d->free_operand(d, rows);
}

static void submit_batch(engine *e, const call *c, const batch *b, size_t first_target, pass_progress progress) {
    device *d = e->device;
    forward_pass pass = {d, e->model, b, d->begin_batch(d, b), report_layer, &progress};
    matrix x = forward_run(&pass);
    if (c->final_rows) {
        d->download(d, c->final_rows + first_target * e->model->dim, x, pass.indices.target_rows, b->n_targets);
        d->free_matrix(d, x);
    } else {
        operand *rows = take_final_rows(d, e->model, x, pass.indices.target_rows, b->n_targets);
        if (c->reference)
            compare_batch(&pass, (head_input){e->model, rows}, c, first_target);
        else
            d->measure_losses(d, (head_input){e->model, rows}, pass.indices.targets, c->nats + first_target);
        d->free_operand(d, rows);
    }
    d->submit(d);
}

/* The next batch is submitted before the last is waited for, so that the device never idles. */
static bool run_call(engine *e, call c, errbuf *err) {
    if (!check_windows(e->model, c.windows, c.n_windows, err))
        return false;
    g_autofree size_t *zeros = c.n_shared ? NULL : g_new0(size_t, c.n_windows);
    c.n_shared = c.n_shared ? c.n_shared : zeros;
    size_t n_rows = 0, n_done = 0, n_targets = 0;
    for (size_t i = 0; i < c.n_windows; i++)
        n_rows += count_new_rows(&c, i);
    for (size_t first = 0, end; first < c.n_windows; first = end) {
        end = end_of_batch(e, &c, first, n_rows - n_done);
        g_auto(batch) b = batch_lay_out(c.windows + first, c.n_shared + first, end - first);
        size_t n_new = b.n_rows - c.n_shared[first];
        submit_batch(e, &c, &b, n_targets,
                     plan_progress(e, (double)n_done / (double)n_rows, (double)n_new / (double)n_rows));
        n_done += n_new;
        n_targets += b.n_targets;
        if (first > 0 && !e->device->wait(e->device, err))
            return false;
    }
    return !c.n_windows || e->device->wait(e->device, err);
}

bool engine_score(engine *e, const window *windows, size_t n_windows, float *nats, errbuf *err) {
    return run_call(e, (call){windows, NULL, n_windows, .nats = nats}, err);
}

bool engine_score_sharing(engine *e, const window *windows, size_t n_windows, float *nats, errbuf *err) {
    g_auto(sorted_windows) sorted = sorted_windows_make(e->model, windows, n_windows);
    size_t n_targets = 0;
    for (size_t i = 0; i < n_windows; i++)
        n_targets += window_n_targets(&windows[i]);
    g_autofree float *sorted_nats = g_new(float, n_targets);
    if (!run_call(e, (call){sorted.windows, sorted.n_shared, n_windows, .nats = sorted_nats}, err))
        return false;
    sorted_windows_restore(&sorted, sorted_nats, nats);
    return true;
}

bool engine_final_rows(engine *e, const window *windows, size_t n_windows, float *rows, errbuf *err) {
    return run_call(e, (call){windows, NULL, n_windows, .final_rows = rows}, err);
}

bool engine_compare(engine *e, const model *reference, const float *reference_rows, const window *windows,
                    size_t n_windows, token_comparison *comparisons, errbuf *err) {
    if (e->model->head.n_out != reference->head.n_out)
        return error_set(err, "the model has %zu output tokens and the reference %zu: they must share a vocabulary",
                         e->model->head.n_out, reference->head.n_out);
    call c = {
        windows, NULL, n_windows, .reference = reference, .reference_rows = reference_rows, .comparisons = comparisons};
    return run_call(e, c, err);
}
