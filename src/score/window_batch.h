/* Windows of many documents that go to a scorer in one call, and the records that come of them. */
#pragma once

#include "score/job.h"

/* A window, and where it came from. */
typedef struct {
    window_record record; /* With all that is known before scoring. */
    size_t text_index;
    const char *place;
    size_t position;      /* Of the first target, among the text's tokens. */
    double n_bytes;       /* Its share of the text, for the progress line. */
    bool counts_one_less; /* See protocol.weighs_overlap_less. */
    size_t n_tokens, first_target;
} cut_window;

typedef struct window_batch window_batch;

window_batch *window_batch_new(void);
void window_batch_free(window_batch *b);
size_t window_batch_n_inputs(const window_batch *b);

/* Copies the window with its n_tokens tokens and, unless blocks is NULL, the block of each of its targets. */
void window_batch_add(window_batch *b, const cut_window *cut, const int32_t *tokens, const uint8_t *blocks);
MUST_USE bool window_batch_score(window_batch *b, const job *j, errbuf *err);
/* Hands the job a record for each window, up to the first with a loss that is not finite. */
MUST_USE bool window_batch_keep(window_batch *b, job *j, errbuf *err);
