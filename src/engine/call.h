/* Runs windows on one or more devices. */
#pragma once

#include "engine/device.h"

/* It asks for nats, final_rows, or comparisons with a reference. */
typedef struct {
    const window *windows;
    const size_t *n_shared; /* As batch_lay_out() takes them; NULL for none. */
    size_t n_windows;
    const model *model;
    float *nats, *final_rows;
    const model *reference;
    const float *reference_rows;
    token_comparison *comparisons;
    void (*on_progress)(double fraction, void *data); /* May be NULL. */
    void *progress_data;
} call;

/* Each device takes an equal run of the windows, on a thread of its own. One that is full goes on with smaller
 * batches. */
MUST_USE bool call_run(call c, device *const *devices, size_t n_devices, errbuf *err);

/* A window may hold the ids below this. */
static inline size_t count_token_ids(const model *m) {
    size_t n_ids = MIN(m->embedding->n_rows, m->head.n_out);
    if (m->layers->input.embedding)
        n_ids = MIN(n_ids, m->layers->input.embedding->n_rows);
    return n_ids;
}
