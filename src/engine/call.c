/* Lays windows end to end in batches, and sends each through the forward pass and the head. */
#include "engine/call.h"

#include "base/rounding.h"
#include "engine/forward.h"

enum { PREFIXES_PER_BATCH = 12, MAX_BATCH_GROWTH = 4, LEAST_BATCH_TOKENS = 16 };

/* Where one forward pass stands within a call's progress. */
typedef struct {
    const call *call;
    double start, share_per_layer;
} pass_progress;

static size_t count_new_rows(const call *c, size_t index) {
    return window_n_inputs(&c->windows[index]) - c->n_shared[index];
}

static size_t count_all_new_rows(const call *c) {
    size_t n_rows = 0;
    for (size_t i = 0; i < c->n_windows; i++)
        n_rows += count_new_rows(c, i);
    return n_rows;
}

/* Takes at least one window, and leaves no sliver for a pass of its own. */
static size_t end_of_batch(const call *c, size_t usual, size_t first, size_t n_rows_left) {
    /* Each batch computes its first window's prefix again, which must stay a small part of it. */
    size_t most = usual + PREFIXES_PER_BATCH * c->n_shared[MIN(first + 1, c->n_windows - 1)];
    most = MIN(most, MAX_BATCH_GROWTH * usual);
    if (n_rows_left + c->n_shared[first] <= most + most / 2)
        return c->n_windows;
    size_t end = first + 1, n_rows = window_n_inputs(&c->windows[first]);
    while (end < c->n_windows && (!count_new_rows(c, end) || (n_rows += count_new_rows(c, end)) <= most))
        end++;
    return end;
}

static void report_layer(size_t n_done, void *data) {
    const pass_progress *p = data;
    if (p->call->on_progress)
        p->call->on_progress(p->start + (double)n_done * p->share_per_layer, p->call->progress_data);
}

static pass_progress plan_progress(const call *c, double start, double share) {
    const model *m = c->model;
    double head_weights = (double)m->head.n_out * (double)m->dim;
    double layers_share = CLAMP(1 - head_weights / (double)m->n_parameters, 0.1, 1);
    return (pass_progress){c, start, share * layers_share / (double)m->n_layers};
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

static void submit_batch(device *d, const call *c, const batch *b, size_t first_target, pass_progress progress) {
    forward_pass pass = {d, c->model, b, d->begin_batch(d, b), report_layer, &progress};
    matrix x = forward_run(&pass);
    if (c->final_rows) {
        d->download(d, c->final_rows + first_target * c->model->dim, x, pass.indices.target_rows, b->n_targets);
        d->free_matrix(d, x);
    } else {
        operand *rows = take_final_rows(d, c->model, x, pass.indices.target_rows, b->n_targets);
        if (c->reference)
            compare_batch(&pass, (head_input){c->model, rows}, c, first_target);
        else
            d->measure_losses(d, (head_input){c->model, rows}, pass.indices.targets, c->nats + first_target);
        d->free_operand(d, rows);
    }
    d->submit(d);
}

/* The next batch is submitted before the last is waited for, so that the device never idles. */
static bool run_batches(device *d, const call *c, errbuf *err) {
    size_t n_rows = count_all_new_rows(c), n_done = 0, n_targets = 0;
    for (size_t first = 0, end; first < c->n_windows; first = end) {
        end = end_of_batch(c, d->batch_tokens * batch_growth(c->model), first, n_rows - n_done);
        g_auto(batch) b = batch_lay_out(c->windows + first, c->n_shared + first, end - first);
        size_t n_new = b.n_rows - c->n_shared[first];
        submit_batch(d, c, &b, n_targets,
                     plan_progress(c, (double)n_done / (double)n_rows, (double)n_new / (double)n_rows));
        n_done += n_new;
        n_targets += b.n_targets;
        if (first > 0 && !d->wait(d, err))
            return false;
    }
    return !c->n_windows || d->wait(d, err);
}

/* One device's part of a call. */
typedef struct {
    device *device;
    call call;
    GThread *thread;
    bool is_done;
    errbuf err;
} share;

static void *run_share(void *data) {
    share *s = data;
    device *d = s->device;
    while (!(s->is_done = run_batches(d, &s->call, &s->err)) && d->is_full && d->batch_tokens > LEAST_BATCH_TOKENS) {
        d->is_full = false;
        d->batch_tokens /= 2;
    }
    return NULL;
}

/* Takes windows of about n_rows new rows from the front of rest. */
static call take_windows(call *rest, size_t n_rows) {
    call taken = *rest;
    size_t n = 0, n_targets = 0;
    for (size_t n_taken = 0; n < rest->n_windows && (n_taken < n_rows || !count_new_rows(rest, n)); n++) {
        n_taken += count_new_rows(rest, n);
        n_targets += window_n_targets(&rest->windows[n]);
    }
    taken.n_windows = n;
    rest->windows += n, rest->n_shared += n, rest->n_windows -= n;
    if (rest->nats)
        rest->nats += n_targets;
    if (rest->final_rows)
        rest->final_rows += n_targets * rest->model->dim;
    if (rest->reference) {
        rest->reference_rows += n_targets * rest->reference->dim;
        rest->comparisons += n_targets;
    }
    rest->on_progress = NULL;
    return taken;
}

bool call_run(call c, device *const *devices, size_t n_devices, errbuf *err) {
    if (!c.n_windows)
        return true;
    g_autofree size_t *zeros = c.n_shared ? NULL : g_new0(size_t, c.n_windows);
    c.n_shared = c.n_shared ? c.n_shared : zeros;
    size_t n_rows = count_all_new_rows(&c);
    g_autofree share *shares = g_new0(share, n_devices);
    for (size_t i = 0; i < n_devices; i++) {
        shares[i] = (share){devices[i], .call = take_windows(&c, divide_up(n_rows, n_devices))};
        if (i > 0)
            shares[i].thread = g_thread_new("device", run_share, &shares[i]);
    }
    run_share(shares);
    for (size_t i = 1; i < n_devices; i++)
        g_thread_join(shares[i].thread);
    for (size_t i = 0; i < n_devices; i++)
        if (!shares[i].is_done)
            return error_set(err, "%s", shares[i].err.message);
    return true;
}
