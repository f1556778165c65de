#include "choice/question_batch.h"

#include "score/spill.h"

/* More share more, and fewer lose less when a run is killed. */
enum { PASSES_PER_BATCH = 4, MAX_BATCH_TOKENS = 4 << 20 };

const char *const question_log_headers[] = {"model",   "task",           "subject", "question", "choice",
                                            "correct", "log_likelihood", "tokens",  "bytes",    NULL};

static void asked_question_clear(void *data) {
    asked_question *q = data;
    g_clear_pointer(&q->prompt, prompt_free);
    for (size_t side = 0; side < N_ATTEMPTS; side++)
        attempt_clear(&q->attempts[side]);
}

question_batch *question_batch_new(void) {
    question_batch *b = g_new0(question_batch, 1);
    b->questions = g_array_new(FALSE, FALSE, sizeof(asked_question));
    g_array_set_clear_func(b->questions, asked_question_clear);
    return b;
}

void question_batch_free(question_batch *b) {
    g_array_unref(b->questions);
    g_free(b);
}

static asked_question *question_at(const question_batch *b, size_t index) {
    return &g_array_index(b->questions, asked_question, index);
}

static const scored_model *model_of(const job *j, size_t side) {
    return side == OF_MODEL ? j->scored : j->reference;
}

static bool is_reference(const job *j, size_t side) {
    const GArray *own = j->scored->watched;
    return side == OF_REFERENCE || (j->reference && own->len &&
                                    g_str_equal(g_array_index(own, watched_path, 0).path,
                                                g_array_index(j->reference->watched, watched_path, 0).path));
}

static size_t count_sides(const job *j) {
    return j->reference && !is_reference(j, OF_MODEL) ? N_ATTEMPTS : 1;
}

static digest spill_key(const job *j, const prompt *p) {
    return digest_join(p->digest, (digest){0, j->task->made_by.chunk});
}

static size_t cost_bytes(const prompt *p) {
    return p->choices->len * sizeof(choice_cost);
}

bool question_batch_encode(question_batch *b, const job *j, errbuf *err) {
    for (size_t i = 0; i < b->questions->len; i++) {
        const prompt *p = question_at(b, i)->prompt;
        for (size_t side = 0; side < count_sides(j); side++) {
            attempt *a = &question_at(b, i)->attempts[side];
            const scored_model *s = model_of(j, side);
            a->costs = g_malloc(cost_bytes(p));
            if (!(is_reference(j, side) && spill_get(j->spill, spill_key(j, p), a->costs, cost_bytes(p))) &&
                !attempt_encode(a, p, s, j->task->made_by.chunk ? j->task->made_by.chunk : s->scorer->context, err))
                return false;
        }
    }
    return true;
}

static size_t count_new_tokens(const window *w, const window *before) {
    size_t n_shared = 0, most = before ? MIN(window_n_inputs(w), window_n_inputs(before)) : 0;
    while (n_shared < most && w->tokens[n_shared] == before->tokens[n_shared])
        n_shared++;
    return window_n_inputs(w) - n_shared;
}

bool question_batch_add(question_batch *b, asked_question *q, const job *j) {
    const attempt *a = &q->attempts[OF_MODEL];
    const attempt *last = b->questions->len ? &question_at(b, b->questions->len - 1)->attempts[OF_MODEL] : NULL;
    const window *before = last && last->tokens ? last->windows : NULL;
    for (size_t i = 0; a->tokens && i < q->prompt->choices->len; before = &a->windows[i++])
        b->n_new += count_new_tokens(&a->windows[i], j->scored->engine ? before : NULL);
    b->n_tokens += a->tokens ? a->tokens->len : q->prompt->context->len;
    g_array_append_val(b->questions, *q);
    *q = (asked_question){0};
    return b->n_new >= (j->scored->engine ? PASSES_PER_BATCH : 1) * j->scored->scorer->batch_tokens ||
           b->n_tokens >= MAX_BATCH_TOKENS;
}

static bool score_side(question_batch *b, const job *j, size_t side, errbuf *err) {
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(window));
    for (size_t i = 0; i < b->questions->len; i++)
        if (question_at(b, i)->attempts[side].tokens)
            g_array_append_vals(list, question_at(b, i)->attempts[side].windows,
                                question_at(b, i)->prompt->choices->len);
    const window *windows = (const window *)list->data;
    size_t n_targets = 0;
    for (size_t i = 0; i < list->len; i++)
        n_targets += window_n_targets(&windows[i]);
    g_autofree float *nats = g_new(float, n_targets + 1);
    const scored_model *s = model_of(j, side);
    if (list->len && !(s->engine ? engine_score_sharing(s->engine, windows, list->len, nats, err)
                                 : s->scorer->score(s->scorer, windows, list->len, nats, err)))
        return false;
    const float *next = nats;
    for (size_t i = 0; i < b->questions->len; i++) {
        const prompt *p = question_at(b, i)->prompt;
        attempt *a = &question_at(b, i)->attempts[side];
        if (!a->tokens)
            continue;
        if (!attempt_take_losses(a, p, &next, err))
            return false;
        if (is_reference(j, side) && j->keeps_reference_rows)
            spill_put(j->spill, spill_key(j, p), a->costs, cost_bytes(p));
    }
    return true;
}

bool question_batch_score(question_batch *b, const job *j, errbuf *err) {
    work_amount size = {.n_units = (double)b->n_new};
    for (size_t i = 0; i < b->questions->len; i++)
        size.n_bytes += g_array_index(j->documents->bytes, double, question_at(b, i)->prompt->index);
    progress_meter_begin_batch(j->meter, size);
    int64_t started_us = g_get_monotonic_time();
    bool ok = (count_sides(j) == 1 || score_side(b, j, OF_REFERENCE, err) ||
               error_at(err, "--reference %s", j->task->made_by.reference)) &&
              score_side(b, j, OF_MODEL, err);
    b->duration_us = g_get_monotonic_time() - started_us;
    progress_meter_show(1, j->meter);
    return ok;
}

static void log_choices(sheet *rows, const planned_task *t, const prompt *p, const attempt *a) {
    for (guint i = 0; i < p->choices->len; i++) {
        sheet_add_text(rows, t->model);
        sheet_add_text(rows, t->dataset);
        sheet_add_text(rows, p->subject);
        sheet_add_integer(rows, (int64_t)p->number);
        sheet_add_integer(rows, i);
        sheet_add_integer(rows, i == p->right);
        sheet_add_number(rows, -a->costs[i].nats, 0);
        sheet_add_integer(rows, a->costs[i].n_tokens);
        sheet_add_integer(rows, (int64_t)prompt_choice_bytes(p, i));
    }
}

static window_record make_record(const asked_question *q, const job *j) {
    const prompt *p = q->prompt;
    const attempt *own = &q->attempts[OF_MODEL];
    window_record r = {.text = p->digest, .n_windows = 1};
    r.counts[COUNT_TOKENS] = own->costs[p->right].n_tokens;
    r.counts[COUNT_MICRONATS] = count_from(own->costs[p->right].nats, 1e6);
    r.counts[COUNT_CHOICES] = p->choices->len;
    for (guint i = 0; i < p->choices->len; i++)
        r.counts[COUNT_TRUNCATED] |= own->costs[i].is_truncated;
    for (accuracy_kind kind = 0; kind < N_ACCURACIES; kind++) {
        r.counts[COUNT_RIGHT + kind] = attempt_is_right(own, p, kind);
        r.counts[COUNT_REFERENCE_RIGHT + kind] =
            j->reference && attempt_is_right(&q->attempts[count_sides(j) - 1], p, kind);
    }
    return r;
}

bool question_batch_keep(question_batch *b, job *j, errbuf *err) {
    if (!job_check_models(j, err))
        return false;
    for (size_t i = 0; i < b->questions->len; i++) {
        const asked_question *q = question_at(b, i);
        window_record r = make_record(q, j);
        r.counts[COUNT_NANOSECONDS] = count_from((double)b->duration_us * 1e3, 1.0 / b->questions->len);
        job_keep(j, q->prompt->index, &r);
        if (job_log(j))
            log_choices(job_log(j), j->task, q->prompt, &q->attempts[OF_MODEL]);
    }
    return job_flush(j, err);
}
