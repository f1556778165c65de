/* Built on POSIX threads, whose locks ThreadSanitizer can see; GLib's it cannot. */
#include "base/work_queue.h"

#include <pthread.h>

typedef struct {
    void *batch;
    bool is_done, ok;
    errbuf err;
} parcel;

struct work_queue {
    work_queue_stages stages;
    void *data;
    pthread_t *workers;
    size_t n_workers, capacity;
    parcel *ring; /* [capacity] */

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_result;
    size_t n_pushed, n_begun, n_taken_back;
    bool is_closing;
};

static void *work(void *data) {
    work_queue *queue = data;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closing) {
        if (queue->n_begun == queue->n_pushed) {
            pthread_cond_wait(&queue->has_work, &queue->lock);
            continue;
        }
        parcel *p = &queue->ring[queue->n_begun++ % queue->capacity];
        pthread_mutex_unlock(&queue->lock);
        p->ok = queue->stages.work(p->batch, queue->data, &p->err);
        pthread_mutex_lock(&queue->lock);
        p->is_done = true;
        pthread_cond_signal(&queue->has_result);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

work_queue *work_queue_new(int n_workers, work_queue_stages stages, void *data, errbuf *err) {
    g_autoptr(work_queue) queue = g_new(work_queue, 1);
    *queue = (work_queue){.stages = stages,
                          .data = data,
                          .workers = g_new(pthread_t, n_workers),
                          .capacity = 2 * n_workers,
                          .ring = g_new(parcel, 2 * n_workers)};
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->has_work, NULL);
    pthread_cond_init(&queue->has_result, NULL);
    for (; queue->n_workers < (size_t)n_workers; queue->n_workers++) {
        int code = pthread_create(&queue->workers[queue->n_workers], NULL, work, queue);
        if (code) {
            error_format(err, false, "cannot start a thread: %s", g_strerror(code));
            return NULL;
        }
    }
    return g_steal_pointer(&queue);
}

void work_queue_free(work_queue *queue) {
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->is_closing = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < queue->n_workers; i++)
        pthread_join(queue->workers[i], NULL);
    for (size_t i = queue->n_taken_back; i < queue->n_pushed; i++)
        queue->stages.free_batch(queue->ring[i % queue->capacity].batch);
    pthread_mutex_destroy(&queue->lock);
    pthread_cond_destroy(&queue->has_work);
    pthread_cond_destroy(&queue->has_result);
    g_free(queue->workers);
    g_free(queue->ring);
    g_free(queue);
}

static bool finish_oldest(work_queue *queue, errbuf *err) {
    parcel *p = &queue->ring[queue->n_taken_back++ % queue->capacity];
    pthread_mutex_lock(&queue->lock);
    while (!p->is_done)
        pthread_cond_wait(&queue->has_result, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    if (!p->ok)
        *err = p->err;
    bool ok = p->ok && queue->stages.finish(p->batch, queue->data, err);
    queue->stages.free_batch(p->batch);
    return ok;
}

bool work_queue_push(work_queue *queue, void *batch, errbuf *err) {
    pthread_mutex_lock(&queue->lock);
    queue->ring[queue->n_pushed++ % queue->capacity] = (parcel){.batch = batch};
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    return queue->n_pushed - queue->n_taken_back < queue->capacity || finish_oldest(queue, err);
}

bool work_queue_drain(work_queue *queue, errbuf *err) {
    while (queue->n_taken_back < queue->n_pushed)
        if (!finish_oldest(queue, err))
            return false;
    return true;
}
