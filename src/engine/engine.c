/* Checks windows, lays them end to end in batches, and sends each through the forward pass and the head. */
#include "engine/engine.h"

#include <string.h>

#include "base/text.h"
#include "engine/cpu/open.h"
#include "engine/forward.h"

const char *const engine_precision_names[] = {"exact", "high", "fast", NULL};

struct engine {
    const model *model;
    engine_options options;
    device *device;
};

/* Where one forward pass stands within a call's progress. */
typedef struct {
    const engine *reported_to;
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
    engine e = {m, *options, open_device(options, err)};
    return e.device ? g_memdup2(&e, sizeof e) : NULL;
}

void engine_close(engine *e) {
    if (e)
        e->device->close(e->device);
    g_free(e);
}

const char *engine_kernels_name(const engine *e) {
    return e->device->kernels_name;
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

static size_t count_inputs(const window *windows, size_t n_windows) {
    size_t n_inputs = 0;
    for (size_t i = 0; i < n_windows; i++)
        n_inputs += windows[i].n_tokens - 1;
    return n_inputs;
}

/* Takes at least one window, and leaves no sliver for a pass of its own. */
static size_t windows_in_next_batch(const engine *e, const window *windows, size_t n_windows, size_t n_inputs_left) {
    size_t most = engine_batch_tokens(e), n_taken = 1, n_rows = windows->n_tokens - 1;
    if (n_inputs_left <= most + most / 2)
        return n_windows;
    while (n_taken < n_windows && (n_rows += windows[n_taken].n_tokens - 1) <= most)
        n_taken++;
    return n_taken;
}

static batch batch_lay_out(const window *windows, size_t n_windows) {
    size_t n_rows = count_inputs(windows, n_windows), row = 0, n_targets = 0;
    uint32_t *tokens = g_new(uint32_t, 4 * n_rows), *positions = tokens + n_rows;
    uint32_t *target_rows = positions + n_rows, *targets = target_rows + n_rows;
    row_span *spans = g_new(row_span, n_windows);
    for (size_t i = 0; i < n_windows; i++) {
        const window *w = &windows[i];
        spans[i] = (row_span){row, w->n_tokens - 1};
        for (size_t position = 0; position + 1 < w->n_tokens; position++, row++) {
            tokens[row] = (uint32_t)w->tokens[position];
            positions[row] = (uint32_t)position;
            if (position + 1 >= w->first_target) {
                target_rows[n_targets] = (uint32_t)row;
                targets[n_targets++] = (uint32_t)w->tokens[position + 1];
            }
        }
    }
    return (batch){tokens, positions, n_rows, spans, n_windows, target_rows, targets, n_targets};
}

static void batch_clear(batch *b) {
    g_free((void *)b->tokens);
    g_free((void *)b->spans);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch, batch_clear)

static void report_layer(size_t n_done, void *data) {
    const pass_progress *p = data;
    const engine_options *options = &p->reported_to->options;
    if (options->on_progress)
        options->on_progress(p->start + (double)n_done * p->share_per_layer, options->progress_data);
}

static operand *run_layers(engine *e, const batch *b, const engine *reported_to, double start, double share) {
    /* The head costs about as much as this many layers. */
    const model *m = e->model;
    double head_weights = (double)m->head.n_out * (double)m->dim;
    double layers_share = CLAMP(1 - head_weights / (double)m->n_parameters, 0.1, 1);
    pass_progress progress = {reported_to, start, share * layers_share / (double)m->n_layers};
    return forward_run(&(forward_pass){e->device, m, b, e->options.precision, report_layer, &progress});
}

/* Fills nats when reference is NULL, and comparisons otherwise. */
static void run_batches(engine *e, engine *reference, const window *windows, size_t n_windows, float *nats,
                        token_comparison *comparisons) {
    size_t n_inputs = count_inputs(windows, n_windows), n_done = 0, n_targets = 0;
    while (n_windows) {
        size_t n_taken = windows_in_next_batch(e, windows, n_windows, n_inputs - n_done);
        g_auto(batch) b = batch_lay_out(windows, n_taken);
        double start = (double)n_done / (double)n_inputs, share = (double)b.n_rows / (double)n_inputs;
        operand *rows = run_layers(e, &b, e, start, reference ? share / 2 : share);
        if (reference) {
            operand *reference_rows = run_layers(reference, &b, e, start + share / 2, share / 2);
            e->device->compare_heads(e->device, (head_input){e->model, rows},
                                     (head_input){reference->model, reference_rows}, b.targets,
                                     comparisons + n_targets);
            reference->device->free_operand(reference->device, reference_rows);
        } else {
            e->device->measure_losses(e->device, (head_input){e->model, rows}, b.targets, nats + n_targets);
        }
        e->device->free_operand(e->device, rows);
        windows += n_taken;
        n_windows -= n_taken;
        n_done += b.n_rows;
        n_targets += b.n_targets;
    }
}

bool engine_score(engine *e, const window *windows, size_t n_windows, float *nats, errbuf *err) {
    if (!check_windows(e->model, windows, n_windows, err))
        return false;
    run_batches(e, NULL, windows, n_windows, nats, NULL);
    return true;
}

bool engine_compare(engine *e, engine *reference, const window *windows, size_t n_windows,
                    token_comparison *comparisons, errbuf *err) {
    g_assert(!strcmp(engine_kernels_name(e), engine_kernels_name(reference)));
    if (e->model->head.n_out != reference->model->head.n_out)
        return error_set(err, "the model has %zu output tokens and the reference %zu: they must share a vocabulary",
                         e->model->head.n_out, reference->model->head.n_out);
    if (!check_windows(e->model, windows, n_windows, err) || !check_windows(reference->model, windows, n_windows, err))
        return false;
    run_batches(e, reference, windows, n_windows, NULL, comparisons);
    return true;
}
