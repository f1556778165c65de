/* One model's attempt at one question: the windows to score, and then what each choice cost. */
#pragma once

#include "choice/exam.h"

typedef struct {
    double nats;
    uint32_t n_tokens, is_truncated;
} choice_cost;

typedef struct {
    GArray *tokens;     /* int32_t, choice after choice; NULL once the costs are known. */
    window *windows;    /* [n_choices], into those. */
    choice_cost *costs; /* [n_choices] */
} attempt;

/* Fills in the tokens and windows by the harness's rules, within a context of so many inputs. Safe on any thread. */
MUST_USE bool attempt_encode(attempt *a, const prompt *p, const scored_model *s, size_t context, errbuf *err);
/* Takes the losses of its windows from *nats, and moves that past them. */
MUST_USE bool attempt_take_losses(attempt *a, const prompt *p, const float **nats, errbuf *err);
bool attempt_is_right(const attempt *a, const prompt *p, accuracy_kind kind);
void attempt_clear(attempt *a);
