/* Brings rows of a tensor to the card as they are stored. */
#pragma once

#include "engine/cuda/card.h"
#include "engine/cuda/kernels/decode.h"

typedef struct {
    card *card;
    storage storage; /* Its pointers are the card's, but only the rows that were asked for lie behind them. */
    card_buffer *buffer;
    card_key key;
} stored_rows;

/* What to do with rows that the card does not hold yet. */
typedef struct {
    bool may_stay, may_pass;
} stored_plan;

/* Replaces s, which may be zeroed, unless it has these rows. Its buffer is NULL if the plan allows no way up. */
void stored_rows_fetch(stored_rows *s, card *c, const tensor *t, size_t first_row, size_t n_rows, stored_plan plan);
/* Call it as soon as the last kernel that reads them is queued, so that the next upload can start. */
void stored_rows_clear(stored_rows *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(stored_rows, stored_rows_clear)

size_t stored_bytes(const tensor *t);
