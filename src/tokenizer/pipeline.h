/* A tokenizer as data: steps that each hand their pieces to the next, and the model that takes the last
 * step's words. Each kind of file is a way to fill it in. */
#pragma once

#include "tokenizer/added.h"
#include "tokenizer/step.h"
#include "tokenizer/word_model.h"

enum { TOKENIZER_MAX_STEPS = 32, TOKENIZER_MAX_TEXT_BYTES = 1 << 30 };

struct tokenizer {
    step steps[TOKENIZER_MAX_STEPS];
    size_t n_steps;
    word_model model;
    GHashTable *added_tokens; /* From id to added_token. */
    GHashTable *added_ids;    /* From spelling to id. */
    bool is_from_json;        /* From a tokenizer.json. */
    bool splits_special;      /* Text never becomes a special token. */
    added_set *raw_tokens, *normalized_tokens;
    GArray *opening_ids, *closing_ids; /* What add_special puts around a text. */
    GArray *prefix;
    int32_t bos, eos;
    int32_t models_bos; /* What the model takes where the tokenizer has no BOS of its own, or -1. */
    bool has_chat_template;
};

/* A tokenizer is filled in this order: the model; the steps, one of them STEP_ADDED_TOKENS; the added tokens. */
tokenizer *pipeline_new(void);
MUST_USE bool pipeline_add_step(tokenizer *t, step_rule rule, errbuf *err);
MUST_USE bool pipeline_insert_step(tokenizer *t, size_t index, step_rule rule, errbuf *err);
void pipeline_remove_step(tokenizer *t, size_t index);
/* Replaces any added token of the same id. */
MUST_USE bool pipeline_add_token(tokenizer *t, byte_span spelling, added_token token, errbuf *err);
MUST_USE bool pipeline_finish(tokenizer *t, errbuf *err);

static inline added_token *pipeline_added_token(const tokenizer *t, int32_t id) {
    return g_hash_table_lookup(t->added_tokens, GINT_TO_POINTER(id));
}
