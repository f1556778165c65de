/* Questions that are scored in one call, so that they share what their prompts start with. */
#pragma once

#include "choice/attempt.h"
#include "score/job.h"

enum { OF_MODEL, OF_REFERENCE, N_ATTEMPTS };

typedef struct {
    prompt *prompt;
    attempt attempts[N_ATTEMPTS]; /* Only the first is made without a reference, or for the reference itself. */
} asked_question;

typedef struct {
    GArray *questions;      /* asked_question */
    size_t n_tokens, n_new; /* In all windows, and without what each shares with the one before it. */
    int64_t duration_us;
} question_batch;

question_batch *question_batch_new(void);
void question_batch_free(question_batch *b);

/* Encodes every prompt, but for a reference that has answered it in an earlier turn. Safe on any thread. */
MUST_USE bool question_batch_encode(question_batch *b, const job *j, errbuf *err);
/* Takes over an encoded question, and says whether the batch is then full. */
bool question_batch_add(question_batch *b, asked_question *q, const job *j);
MUST_USE bool question_batch_score(question_batch *b, const job *j, errbuf *err);
/* Gives the job a record for each question, and its log a row for each choice. */
MUST_USE bool question_batch_keep(question_batch *b, job *j, errbuf *err);

extern const char *const question_log_headers[];
