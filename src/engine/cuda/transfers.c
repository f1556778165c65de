/* Copies between the host and the card. They go through pinned memory, so that the host does not wait for them. */
#include <string.h>

#include "engine/cpu/cpu.h"
#include "engine/cuda/card.h"

enum {
    N_TRAYS = 4,
    MOST_TRAY_BYTES = 8 << 20,
    N_PASSAGES = 4,
    N_MAILBOXES = 2,
    MAILBOX_BYTES = 4 << 20,
    BYTES_PER_ITEM = 256 << 10,
};

/* Threads fill one tray of weights while the others are on their way. */
typedef struct {
    char *bytes;
    cudaEvent_t emptied;
} tray;

typedef struct {
    card_buffer *buffer;
    cudaEvent_t read;
} passage;

typedef struct {
    void *to;
    const void *from;
    size_t size_bytes;
} delivery;

/* A batch's own small copies, both ways. */
typedef struct {
    char *bytes;
    size_t used_bytes;
    GArray *deliveries;
    cudaEvent_t done;
} mailbox;

struct card_transfers {
    cudaStream_t upload_stream;
    char *pinned;
    size_t tray_bytes;
    tray trays[N_TRAYS];
    passage passages[N_PASSAGES];
    mailbox mailboxes[N_MAILBOXES];
    size_t n_trays_filled, n_passages_begun, last_passage_batch, n_submitted, n_awaited;
    GPtrArray *batch_buffers;
};

static void make_event(card *c, cudaEvent_t *event) {
    CARD_CALL(c, cudaEventCreateWithFlags(event, cudaEventDisableTiming));
}

static void destroy_event(cudaEvent_t event) {
    if (event)
        cudaEventDestroy(event);
}

card_transfers *card_transfers_new(card *c) {
    card_transfers *t = g_new0(card_transfers, 1);
    t->tray_bytes = MIN(c->piece_bytes, MOST_TRAY_BYTES);
    t->batch_buffers = g_ptr_array_new_with_free_func((GDestroyNotify)card_give_back);
    CARD_CALL(c, cudaStreamCreateWithFlags(&t->upload_stream, cudaStreamNonBlocking));
    size_t mail_bytes = (size_t)N_MAILBOXES * MAILBOX_BYTES;
    if (!c->has_failed &&
        cudaHostAlloc((void **)&t->pinned, mail_bytes + N_TRAYS * t->tray_bytes, cudaHostAllocDefault) != cudaSuccess)
        card_fail(c, "the host has no pinned memory to spare (%s)", cudaGetErrorString(cudaGetLastError()));
    for (size_t i = 0; i < N_MAILBOXES; i++) {
        t->mailboxes[i].bytes = c->has_failed ? NULL : t->pinned + i * MAILBOX_BYTES;
        t->mailboxes[i].deliveries = g_array_new(FALSE, FALSE, sizeof(delivery));
        make_event(c, &t->mailboxes[i].done);
    }
    for (size_t i = 0; i < N_TRAYS && !c->has_failed; i++) {
        t->trays[i].bytes = t->pinned + mail_bytes + i * t->tray_bytes;
        make_event(c, &t->trays[i].emptied);
    }
    for (size_t i = 0; i < N_PASSAGES; i++)
        make_event(c, &t->passages[i].read);
    return t;
}

void card_transfers_free(card_transfers *t) {
    if (t->upload_stream) {
        cudaStreamSynchronize(t->upload_stream);
        cudaStreamDestroy(t->upload_stream);
    }
    for (size_t i = 0; i < N_MAILBOXES; i++) {
        g_array_unref(t->mailboxes[i].deliveries);
        destroy_event(t->mailboxes[i].done);
    }
    for (size_t i = 0; i < N_TRAYS; i++)
        destroy_event(t->trays[i].emptied);
    for (size_t i = 0; i < N_PASSAGES; i++)
        destroy_event(t->passages[i].read);
    if (t->pinned)
        cudaFreeHost(t->pinned);
    g_ptr_array_unref(t->batch_buffers);
    g_free(t);
}

static mailbox *current_mailbox(card *c) {
    return &c->transfers->mailboxes[c->transfers->n_submitted % N_MAILBOXES];
}

void card_close_passages(card *c) {
    for (size_t i = 0; i < N_PASSAGES; i++)
        g_clear_pointer(&c->transfers->passages[i].buffer, card_give_back);
}

void card_transfers_begin_batch(card *c) {
    current_mailbox(c)->used_bytes = 0;
    g_array_set_size(current_mailbox(c)->deliveries, 0);
}

void card_transfers_submit(card *c) {
    card_transfers *t = c->transfers;
    CARD_CALL(c, cudaEventRecord(current_mailbox(c)->done, c->stream));
    t->n_submitted++;
    g_ptr_array_set_size(t->batch_buffers, 0);
    if (c->has_failed || t->last_passage_batch != c->n_batches)
        card_close_passages(c);
}

void card_transfers_wait(card *c) {
    card_transfers *t = c->transfers;
    const mailbox *m = &t->mailboxes[t->n_awaited++ % N_MAILBOXES];
    CARD_CALL(c, cudaEventSynchronize(m->done));
    if (c->has_failed)
        t->n_awaited = t->n_submitted;
    for (guint i = 0; i < m->deliveries->len && !c->has_failed; i++) {
        const delivery *d = &g_array_index(m->deliveries, delivery, i);
        memcpy(d->to, d->from, d->size_bytes);
    }
}

/* What finds no room is copied directly, and the host waits for it. */
static void *take_mail_room(card *c, size_t size_bytes) {
    mailbox *m = current_mailbox(c);
    if (c->has_failed || size_bytes > MAILBOX_BYTES - m->used_bytes)
        return NULL;
    void *room = m->bytes + m->used_bytes;
    m->used_bytes += round_up(size_bytes, 256);
    return room;
}

void card_send(card *c, void *to, const void *from, size_t size_bytes) {
    void *room = take_mail_room(c, size_bytes);
    if (room)
        from = memcpy(room, from, size_bytes);
    CARD_CALL(c, cudaMemcpyAsync(to, from, size_bytes, cudaMemcpyHostToDevice, c->stream));
}

void *card_send_for_batch(card *c, const void *from, size_t size_bytes) {
    card_buffer *b = card_take(c, size_bytes);
    g_ptr_array_add(c->transfers->batch_buffers, b);
    card_send(c, b->bytes, from, size_bytes);
    return b->bytes;
}

void card_receive_now(card *c, void *to, const void *from, size_t size_bytes) {
    CARD_CALL(c, cudaMemcpyAsync(to, from, size_bytes, cudaMemcpyDeviceToHost, c->stream));
    CARD_CALL(c, cudaStreamSynchronize(c->stream));
}

void card_receive(card *c, void *to, const void *from, size_t size_bytes) {
    delivery d = {to, take_mail_room(c, size_bytes), size_bytes};
    if (!d.from) {
        card_receive_now(c, to, from, size_bytes);
        return;
    }
    g_array_append_val(current_mailbox(c)->deliveries, d);
    CARD_CALL(c, cudaMemcpyAsync((void *)d.from, from, size_bytes, cudaMemcpyDeviceToHost, c->stream));
}

static void copy_item(const void *data, size_t item, G_GNUC_UNUSED worker *w) {
    const delivery *d = data;
    size_t at = item * BYTES_PER_ITEM;
    memcpy((char *)d->to + at, (const char *)d->from + at, MIN(BYTES_PER_ITEM, d->size_bytes - at));
}

void card_upload(card *c, void *to, const void *from, size_t size_bytes) {
    card_transfers *t = c->transfers;
    for (size_t at = 0; at < size_bytes && !c->has_failed; at += t->tray_bytes) {
        tray *next = &t->trays[t->n_trays_filled++ % N_TRAYS];
        size_t n = MIN(t->tray_bytes, size_bytes - at);
        CARD_CALL(c, cudaEventSynchronize(next->emptied));
        cpu_for_each(as_cpu(c->host), divide_up(n, BYTES_PER_ITEM), copy_item,
                     &(delivery){next->bytes, (const char *)from + at, n});
        CARD_CALL(c, cudaMemcpyAsync((char *)to + at, next->bytes, n, cudaMemcpyHostToDevice, t->upload_stream));
        CARD_CALL(c, cudaEventRecord(next->emptied, t->upload_stream));
        if (at + n == size_bytes)
            CARD_CALL(c, cudaStreamWaitEvent(c->stream, next->emptied, 0));
    }
}

card_buffer *card_begin_passage(card *c, size_t size_bytes) {
    card_transfers *t = c->transfers;
    passage *p = &t->passages[t->n_passages_begun++ % N_PASSAGES];
    t->last_passage_batch = c->n_batches;
    if (p->buffer && p->buffer->size_bytes >= size_bytes) {
        CARD_CALL(c, cudaStreamWaitEvent(t->upload_stream, p->read, 0));
    } else {
        g_clear_pointer(&p->buffer, card_give_back);
        p->buffer = card_take_fresh(c, size_bytes);
    }
    return card_share(p->buffer);
}

void card_end_passage(card *c, card_buffer *b) {
    for (passage *p = c->transfers->passages; b && p < c->transfers->passages + N_PASSAGES; p++)
        if (p->buffer == b)
            CARD_CALL(c, cudaEventRecord(p->read, c->stream));
    card_give_back(b);
}
