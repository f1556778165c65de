#include "base/work_queue.h"

struct work_queue {
    work_queue_stages stages;
    void *data;
    GThreadPool *workers;
    GAsyncQueue *returned; /* parcel */
    size_t n_out, max_out;
    _Atomic bool is_closing;
};

typedef struct {
    void *batch;
    bool ok;
    errbuf err;
} parcel;

static void work_on(void *item, void *data) {
    parcel *p = item;
    work_queue *queue = data;
    p->ok = !queue->is_closing && queue->stages.work(p->batch, queue->data, &p->err);
    g_async_queue_push(queue->returned, p);
}

work_queue *work_queue_new(int n_workers, work_queue_stages stages, void *data, errbuf *err) {
    g_autoptr(work_queue) queue = g_new(work_queue, 1);
    *queue = (work_queue){.stages = stages, .data = data, .returned = g_async_queue_new(), .max_out = 2 * n_workers};
    g_autoptr(GError) error = NULL;
    queue->workers = g_thread_pool_new(work_on, queue, n_workers, TRUE, &error);
    if (error) {
        error_format(err, false, "cannot start %d threads: %s", n_workers, error->message);
        return NULL;
    }
    return g_steal_pointer(&queue);
}

/* Waits for one batch, and finishes it unless err is NULL. */
static bool take_back(work_queue *queue, errbuf *err) {
    g_autofree parcel *p = g_async_queue_pop(queue->returned);
    queue->n_out--;
    if (err && !p->ok)
        *err = p->err;
    bool ok = err && p->ok && queue->stages.finish(p->batch, queue->data, err);
    queue->stages.free_batch(p->batch);
    return ok;
}

void work_queue_free(work_queue *queue) {
    if (!queue)
        return;
    queue->is_closing = true;
    while (queue->n_out)
        take_back(queue, NULL);
    if (queue->workers)
        g_thread_pool_free(queue->workers, FALSE, TRUE);
    g_async_queue_unref(queue->returned);
    g_free(queue);
}

bool work_queue_push(work_queue *queue, void *batch, errbuf *err) {
    parcel *p = g_new0(parcel, 1);
    p->batch = batch;
    queue->n_out++;
    g_thread_pool_push(queue->workers, p, NULL);
    return queue->n_out < queue->max_out || take_back(queue, err);
}

bool work_queue_drain(work_queue *queue, errbuf *err) {
    while (queue->n_out)
        if (!take_back(queue, err))
            return false;
    return true;
}
