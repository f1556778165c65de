#include "backend/baseline.h"
#include "base/work_queue.h"
#include "score/text_work.h"

enum { BUNDLE_BYTES = 64 * 1024, BUNDLE_DOCUMENTS = 512 };

typedef struct {
    size_t index, size_bytes, compressed_bytes;
    digest text;
} member;

/* Enough documents to be worth a thread's while. */
typedef struct {
    GArray *members;
    GString *texts; /* End to end. */
    int64_t duration_us;
} bundle;

typedef struct {
    job *job;
    GAsyncQueue *idle_compressors;
    shard_dealer *dealer;
    work_queue *queue;
    bundle *filling;
} baseline_pass;

static bundle *bundle_new(void) {
    bundle *b = g_new(bundle, 1);
    *b = (bundle){g_array_new(FALSE, FALSE, sizeof(member)), g_string_new(NULL), 0};
    return b;
}

static void bundle_free(void *data) {
    bundle *b = data;
    g_array_unref(b->members);
    g_string_free(b->texts, TRUE);
    g_free(b);
}

static bool compress_bundle(void *batch, void *data, errbuf *err) {
    bundle *b = batch;
    baseline_pass *pass = data;
    int64_t started_us = g_get_monotonic_time();
    compressor *c = g_async_queue_try_pop(pass->idle_compressors);
    if (!c)
        c = compressor_new(pass->job->baseline);
    bool ok = true;
    for (size_t i = 0, offset = 0; ok && i < b->members->len; i++) {
        member *m = &g_array_index(b->members, member, i);
        ok = compressor_measure(c, b->texts->str + offset, m->size_bytes, &m->compressed_bytes, err);
        offset += m->size_bytes;
    }
    g_async_queue_push(pass->idle_compressors, c);
    b->duration_us = g_get_monotonic_time() - started_us;
    return ok;
}

static bool keep_bundle(void *batch, void *data, errbuf *err) {
    bundle *b = batch;
    job *j = ((baseline_pass *)data)->job;
    for (size_t i = 0; i < b->members->len; i++) {
        const member *m = &g_array_index(b->members, member, i);
        window_record r = {.text = m->text, .n_windows = 1};
        r.counts[COUNT_STORED_BYTES] = m->compressed_bytes;
        r.counts[COUNT_NANOSECONDS] = count_from(b->duration_us * 1e3, (double)m->size_bytes / b->texts->len);
        job_keep(j, m->index, &r);
    }
    progress_meter_begin_batch(j->meter, (work_amount){b->texts->len, b->texts->len / 1e3});
    progress_meter_show(1, j->meter);
    return job_flush(j, err);
}

static bool take_document(const document *doc, size_t index, void *data, errbuf *err) {
    baseline_pass *pass = data;
    if (!shard_dealer_is_own(pass->dealer, doc->size_bytes) || dataset_progress_has_text(pass->job->progress, index))
        return true;
    bundle *b = pass->filling = pass->filling ? pass->filling : bundle_new();
    member m = {.index = index, .size_bytes = doc->size_bytes, .text = doc->digest};
    g_array_append_val(b->members, m);
    g_string_append_len(b->texts, doc->text, doc->size_bytes);
    return (b->texts->len < BUNDLE_BYTES && b->members->len < BUNDLE_DOCUMENTS) ||
           work_queue_push(pass->queue, g_steal_pointer(&pass->filling), err);
}

bool baseline_pass_run(job *j, errbuf *err) {
    g_autoptr(GAsyncQueue) compressors = g_async_queue_new_full((GDestroyNotify)compressor_free);
    g_autoptr(shard_dealer) documents = shard_dealer_new(j->task->shard, j->task->text_digest.low);
    baseline_pass pass = {.job = j, .idle_compressors = compressors, .dealer = documents};
    pass.queue =
        work_queue_new(j->n_threads, (work_queue_stages){compress_bundle, keep_bundle, bundle_free}, &pass, err);
    bool ok = pass.queue && job_visit(j, take_document, &pass, err) &&
              (!pass.filling || work_queue_push(pass.queue, g_steal_pointer(&pass.filling), err)) &&
              work_queue_drain(pass.queue, err);
    work_queue_free(pass.queue);
    g_clear_pointer(&pass.filling, bundle_free);
    return ok;
}
