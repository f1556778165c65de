/* One card as a device: its state, its failures, its memory and what is copied to and from it. All work goes to one
 * stream, so a buffer may be given back as soon as its last use is queued. After a failure nothing more is queued. */
#pragma once

#include "base/rounding.h"
#include "engine/cuda/kernels/jobs.h"
#include "engine/device.h"

typedef struct card_memory card_memory;
typedef struct card_transfers card_transfers;
typedef struct card_blas card_blas;
typedef struct card_attention card_attention;

typedef struct {
    device device;
    int number;
    engine_precision precision;
    size_t least_int8_width; /* Narrower products are faster in float16. */
    size_t size_bytes;
    size_t piece_bytes; /* Products whose results would be larger are made some rows at a time. */
    device *host;       /* A CPU, for its threads. */
    GMutex in_use; /* Held from begin_batch() to submit(), and in wait(). Else another model may take its memory. */
    cudaStream_t stream;
    card_memory *memory;
    card_transfers *transfers;
    card_blas *blas;
    card_attention *attention;
    size_t work_bytes;                   /* About what a batch needs beside the weights that stay. */
    batch_indices indices, host_indices; /* Of the current batch. */
    size_t n_batches;                    /* That were begun. */
    bool has_scored;                     /* Its first batch, from which attention takes its ranges. */
    bool has_failed;
    size_t failed_batch;
    errbuf failure;
} card;

static inline card *as_card(device *d) {
    return (card *)d;
}

/* ---- open.c ---- */

/* Only the first failure is kept. */
void card_fail(card *c, const char *format, ...) G_GNUC_PRINTF(2, 3);
void card_check(card *c, cudaError_t status);
#define CARD_CALL(c, call) ((c)->has_failed ? (void)0 : card_check(c, call))
#define CARD_LAUNCH(c, launch, job) CARD_CALL(c, (launch(job, (c)->stream), cudaGetLastError()))

/* ---- memory.c ---- */

typedef struct {
    char *bytes; /* Not NULL even after a failure. */
    size_t size_bytes, n_users;
    size_t last_batch; /* In which it was taken. */
} card_buffer;

/* Numbers and addresses that together name something that the card holds. */
typedef struct {
    size_t words[40], n_words;
} card_key;
#define CARD_KEY(...) ((card_key){{__VA_ARGS__}, G_N_ELEMENTS(((size_t[]){__VA_ARGS__}))})

card_memory *card_memory_new(void);
void card_memory_free(card_memory *m);
/* Between these two calls, another model that finds the card full may take what c is not using. */
void card_memory_offer(card *c);
void card_memory_withdraw(card *c);
/* Sees how much room there is for weights if the work needs so many bytes. */
void card_memory_review(card *c, size_t work_bytes);

/* Working memory, which is reused. If the card is full, weights make room for it. */
card_buffer *card_take(card *c, size_t size_bytes);
card_buffer *card_share(card_buffer *b); /* Accepts NULL. */
void card_give_back(card_buffer *b);     /* Likewise. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(card_buffer, card_give_back)
/* Likewise, but no queued work has used it. */
card_buffer *card_take_fresh(card *c, size_t size_bytes);

/* Weights stay until their room is needed. Each gives NULL or a buffer to give back. */
card_buffer *card_find_weights(card *c, const card_key *key);
card_buffer *card_keep_weights(card *c, const card_key *key, size_t size_bytes);
size_t card_room_for_weights(const card *c);

/* Small arrays stay for good, padded with zeros for CELLS_AT_ONCE. */
const void *card_find_array(card *c, const card_key *key);
const void *card_keep_array(card *c, const card_key *key, const void *values, size_t size_bytes);
/* The card's copy of one of a model's arrays; NULL for NULL. */
const float *card_constant(card *c, const float *values, size_t n_values);
normalizer card_normalizer(card *c, const normalizer *n); /* Accepts NULL. */
/* Drops the weights and arrays that were kept from the failed batch on, since they may never have been filled. */
void card_forget_batch(card *c);

/* ---- transfers.c ---- */

card_transfers *card_transfers_new(card *c);
void card_transfers_free(card_transfers *t);
void card_transfers_begin_batch(card *c);
void card_transfers_submit(card *c);
void card_transfers_wait(card *c);

/* `from` may be freed at once. */
void card_send(card *c, void *to, const void *from, size_t size_bytes);
/* Likewise, to memory that lasts until submit(). */
void *card_send_for_batch(card *c, const void *from, size_t size_bytes);
/* The bytes are there after wait(). */
void card_receive(card *c, void *to, const void *from, size_t size_bytes);
void card_receive_now(card *c, void *to, const void *from, size_t size_bytes);

/* Uploads run beside the work that was queued before them, so `to` must be memory that no such work uses. */
void card_upload(card *c, void *to, const void *from, size_t size_bytes);
/* Such memory, for weights that are only passing through. Give it back with card_end_passage() once the last kernel
 * that reads it is queued. */
card_buffer *card_begin_passage(card *c, size_t size_bytes);
void card_end_passage(card *c, card_buffer *b);
/* Between batches, makes all such memory working memory again. */
void card_close_passages(card *c);

/* ---- blas.c ---- */

card_blas *card_blas_new(card *c);
void card_blas_free(card_blas *b);
/* The cells of out, [n_rows, out.stride], become in times the transpose of weights, [out.stride, in.stride]. */
void card_blas_multiply(card *c, view out, view in, view weights, size_t n_rows);
