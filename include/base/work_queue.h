/* Hands batches to worker threads and takes them back, so that reading goes on while they work. It holds only a few at
 * a time, and they come back in order. */
#pragma once

#include "base/error.h"

typedef struct {
    bool (*work)(void *batch, void *data, errbuf *err);   /* On a worker's thread. */
    bool (*finish)(void *batch, void *data, errbuf *err); /* On the caller's, if the work succeeded. */
    GDestroyNotify free_batch;
} work_queue_stages;

typedef struct work_queue work_queue;

work_queue *work_queue_new(int n_workers, work_queue_stages stages, void *data, errbuf *err);
/* Waits for the work that has begun, and drops all that is unfinished. Accepts NULL. */
void work_queue_free(work_queue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(work_queue, work_queue_free)

/* Takes over the batch. The failure may be an earlier batch's. */
MUST_USE bool work_queue_push(work_queue *queue, void *batch, errbuf *err);
/* Finishes every batch. */
MUST_USE bool work_queue_drain(work_queue *queue, errbuf *err);
