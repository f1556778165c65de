#include "score/run.h"

#include <inttypes.h>

#include "base/cpus.h"
#include "base/log.h"
#include "score/baseline_pass.h"
#include "score/count_documents.h"
#include "score/listed_model.h"
#include "score/model_pass.h"
#include "score/windowing.h"

typedef struct {
    const char *name;
    corpus *corpus;
    document_list *documents;
    digest document_list_id;
} dataset;

typedef struct {
    const run_request *request;
    scored_model_options options; /* The request's, reporting to the meter. */
    progress_meter meter;
    GArray *datasets, *models;
    scored_model *reference;
    store *store;
    token_log *tokens;
    GPtrArray *results;
    size_t n_failed, n_jobs_done;
    bool has_lost_output;
} run;

static void dataset_clear(void *data) {
    dataset *d = data;
    corpus_close(d->corpus);
    document_list_free(d->documents);
}

static void run_clear(run *r) {
    g_array_unref(r->models);
    g_array_unref(r->datasets);
    scored_model_close(r->reference);
    store_close(r->store);
    token_log_discard(r->tokens);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run, run_clear)

static bool read_datasets(run *r, errbuf *err) {
    const GArray *wanted = r->request->datasets;
    g_array_set_size(r->datasets, wanted->len);
    for (size_t i = 0; i < wanted->len; i++) {
        dataset *d = &g_array_index(r->datasets, dataset, i);
        d->name = g_array_index(wanted, named_source, i).name;
        if (!(d->corpus = corpus_open(g_array_index(wanted, named_source, i).source, &r->request->corpus, err)))
            return false;
    }
    for (size_t i = 0; i < wanted->len; i++) {
        dataset *d = &g_array_index(r->datasets, dataset, i);
        g_autofree char *status = g_strdup_printf("reading %s", d->name);
        log_status(status);
        if (!(d->documents = count_documents(d->corpus, r->options.protocol->uses_stated_counts, err)))
            return false;
        size_t n_copies = document_list_n_copies(d->documents);
        if (n_copies)
            log_message(LOG_NOTE, "%s: documents that repeat another, and so do not narrow the interval: %zu", d->name,
                        n_copies);
        if (r->request->results_folder)
            d->document_list_id = document_list_id(d->documents);
    }
    log_status(NULL);
    return true;
}

static bool open_outputs(run *r, errbuf *err) {
    const run_request *q = r->request;
    return (!q->per_token_path || (r->tokens = token_log_open(q->per_token_path, err))) &&
           (!q->results_folder || (r->store = store_open(q->results_folder, err)));
}

static bool open_reference(run *r, errbuf *err) {
    const named_source *wanted = &r->request->reference;
    return !wanted->name || (r->reference = scored_model_open(wanted->source, &r->request->scoring, err)) ||
           error_at(err, "--reference %s", wanted->name);
}

/* Returns whether the run can go on. A lone model's message is the run's, and is left in err. */
static bool note_failure(run *r, listed_model *listed, errbuf *err) {
    listed->has_failed = true;
    r->n_failed++;
    if (!r->has_lost_output && !g_str_has_prefix(err->message, listed->id.source))
        error_prepend(err, "%s", listed->id.name);
    if (r->has_lost_output || r->models->len == 1)
        return false;
    log_message(LOG_ERROR, "%s", err->message);
    return true;
}

/* A lone language model stays open; several could not all be held, so each is opened again in its turn. */
static bool check_models(run *r, errbuf *err) {
    size_t n_models = 0;
    for (size_t i = 0; i < r->models->len; i++)
        n_models += !g_array_index(r->models, listed_model, i).baseline;
    scored_model_options options = r->options;
    options.needs_digest &= n_models == 1;
    for (size_t i = 0; i < r->models->len; i++) {
        listed_model *listed = &g_array_index(r->models, listed_model, i);
        bool is_open = listed_model_open(listed, r->request, &options, r->reference, err);
        if (!is_open || n_models > 1)
            listed_model_close(listed);
        if (!is_open && err->is_usage)
            return error_at(err, "%s", listed->id.name);
        if (!is_open && !note_failure(r, listed, err))
            return false;
    }
    listed_models_share_chunks(r->models);
    return true;
}

static provenance describe(const run *r, const listed_model *listed) {
    if (listed->baseline)
        return (provenance){.scorer = BASELINE_SCORER,
                            .kernels = g_intern_static_string(baseline_level(listed->baseline)),
                            .model_digest = baseline_digest(listed->baseline)};
    provenance made_by = listed->scored->made_by;
    if (r->reference) {
        made_by.reference = r->request->reference.name;
        made_by.reference_digest = r->reference->made_by.model_digest;
    }
    return made_by;
}

/* One per dataset and chunk size, in that order. */
static void add_tasks(const run *r, const listed_model *listed, provenance made_by, GArray *tasks) {
    made_by.protocol = r->options.protocol->name;
    for (size_t i = 0; i < r->datasets->len * listed->chunks->len; i++) {
        const dataset *d = &g_array_index(r->datasets, dataset, i / listed->chunks->len);
        made_by.chunk = g_array_index(listed->chunks, size_t, i % listed->chunks->len);
        made_by.stride = windowing_make(r->options.protocol, made_by.chunk, r->request->stride).stride;
        planned_task t = {
            listed->id.name,   d->name, d->document_list_id, document_list_whole(d->documents)->text_digest, made_by,
            r->request->shard, 0};
        g_array_append_val(tasks, t);
    }
}

/* A model that cannot be opened is left out, so that a mistyped name is not missed by every later report. */
static bool store_plan(run *r, errbuf *err) {
    for (size_t i = 0; i < r->datasets->len; i++) {
        const dataset *d = &g_array_index(r->datasets, dataset, i);
        if (!store_add_documents(r->store, d->documents, d->document_list_id, err))
            return false;
    }
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(planned_task));
    for (size_t i = 0; i < r->models->len; i++)
        if (!g_array_index(r->models, listed_model, i).has_failed)
            add_tasks(r, &g_array_index(r->models, listed_model, i), (provenance){0}, tasks);
    return store_add_tasks(r->store, (planned_task *)tasks->data, tasks->len, err);
}

static bool do_job(run *r, const listed_model *listed, job *j, errbuf *err) {
    const planned_task *t = j->task;
    double n_bytes = document_list_whole(j->documents)->n_bytes, bytes_left = dataset_progress_bytes_left(j->progress);
    double share_done = 1 - bytes_left / n_bytes;
    g_autofree char *label = listed->chunks->len > 1 && !listed->baseline
                                 ? g_strdup_printf("%s on %s, chunk %" PRIu64, t->model, t->dataset, t->made_by.chunk)
                                 : g_strdup_printf("%s on %s", t->model, t->dataset);
    if (share_done > 0)
        log_message(bytes_left > 0 && t->shard.count == 1 ? LOG_NOTE : LOG_DETAIL, "%s: %d%% is in %s already", label,
                    (int)(100 * share_done), r->request->results_folder);
    else
        log_message(LOG_DETAIL, "scoring %s", label);
    if (bytes_left == 0)
        return true;
    /* The other shards may be ahead or behind; this one has at most its share left. */
    r->meter = (progress_meter){.line = progress_start(label, listed->baseline ? "kB" : "tokens"),
                                .total_bytes = MIN(bytes_left, n_bytes / t->shard.count)};
    int n_threads = r->options.engine.n_threads;
    bool ok = listed->baseline
                  ? baseline_pass_run(j, listed->baseline, n_threads ? n_threads : (int)cpus_available(), err)
                  : model_pass_run(j, listed->scored, r->reference, err);
    progress_finish();
    return ok;
}

/* Single losses are not stored, so --per-token scores everything anew. */
static bool score_what_is_left(run *r, const listed_model *listed, const dataset *d, const planned_task *t,
                               dataset_progress *progress, errbuf *err) {
    g_autoptr(GString) unwritten = g_string_new(NULL);
    job j = {t,
             d->corpus,
             d->documents,
             progress,
             &r->meter,
             r->store ? store_records(r->store, t) : NULL,
             listed->baseline ? NULL : r->tokens,
             unwritten,
             false};
    if (r->store && !j.tokens && !store_read_records(r->request->results_folder, store_key(&t->made_by), progress, err))
        return false;
    bool ok = do_job(r, listed, &j, err);
    r->has_lost_output = j.has_lost_output || (ok && r->store && !store_finish(r->store, t, err));
    r->n_jobs_done += ok;
    return ok && !r->has_lost_output;
}

static result heading_of(const planned_task *t, const char *missing) {
    return (result){.model = t->model,
                    .dataset = t->dataset,
                    .text_digest = t->text_digest,
                    .made_by = t->made_by,
                    .missing = missing};
}

/* Returns how many tasks it has added results for. */
static size_t do_tasks(run *r, const listed_model *listed, const GArray *tasks, errbuf *err) {
    g_autoptr(dataset_progress) progress = NULL;
    for (size_t i = 0; i < tasks->len; i++) {
        const planned_task *t = &g_array_index(tasks, planned_task, i);
        const dataset *d = &g_array_index(r->datasets, dataset, i / listed->chunks->len);
        /* A baseline has no chunks, so its one count answers for every size. */
        if (!listed->baseline || i % listed->chunks->len == 0) {
            dataset_progress_free(progress);
            progress = dataset_progress_new(d->documents, &t->made_by, t->shard.count);
            if (!score_what_is_left(r, listed, d, t, progress, err))
                return i;
        }
        result heading = heading_of(t, NULL);
        dataset_progress_add_results(progress, &heading, r->results);
    }
    return tasks->len;
}

/* Returns whether the run can go on. */
static bool take_turn(run *r, listed_model *listed, errbuf *err) {
    bool had_failed = listed->has_failed,
         is_open = !had_failed && listed_model_open(listed, r->request, &r->options, r->reference, err);
    if (is_open && listed->scored && !listed->scored->engine && !r->options.server)
        log_message(LOG_NOTE, "%s: the engine cannot run this file (-v says why), so libllama scores it",
                    listed->id.name);
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(planned_task));
    add_tasks(r, listed, is_open ? describe(r, listed) : (provenance){0}, tasks);
    r->has_lost_output =
        is_open && r->store && !store_add_tasks(r->store, (planned_task *)tasks->data, tasks->len, err);
    size_t n_done = is_open && !r->has_lost_output ? do_tasks(r, listed, tasks, err) : 0;
    for (size_t i = n_done; i < tasks->len; i++)
        *result_list_add(r->results) = heading_of(&g_array_index(tasks, planned_task, i),
                                                  r->has_lost_output ? "the run stopped" : "the model failed");
    listed_model_close(listed);
    return had_failed || n_done == tasks->len || note_failure(r, listed, err);
}

static bool score_models(run *r, errbuf *err) {
    bool can_go_on = true;
    for (size_t i = 0; can_go_on && i < r->models->len; i++)
        can_go_on = take_turn(r, &g_array_index(r->models, listed_model, i), err);
    if (r->tokens && r->n_jobs_done && !r->has_lost_output && !token_log_commit(g_steal_pointer(&r->tokens), err))
        return false;
    if (can_go_on && r->n_failed)
        return error_set(err, "%zu of %u models failed", r->n_failed, r->models->len);
    return can_go_on;
}

bool run_score(const run_request *request, GPtrArray *results, errbuf *err) {
    g_auto(run) r = {
        .request = request,
        .options = request->scoring,
        .datasets = g_array_new(FALSE, TRUE, sizeof(dataset)),
        .models = listed_models_new(request),
        .results = results,
    };
    g_array_set_clear_func(r.datasets, dataset_clear);
    r.options.engine.on_progress = progress_meter_show;
    r.options.engine.progress_data = &r.meter;
    return engine_check_options(&r.options.engine, err) && read_datasets(&r, err) && open_outputs(&r, err) &&
           open_reference(&r, err) && check_models(&r, err) && (!r.store || store_plan(&r, err)) &&
           score_models(&r, err);
}
