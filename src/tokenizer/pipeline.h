/* A tokenizer as data: steps that each hand their pieces to the next, and the byte-pair model that takes the last
 * step's words. tokenizer.json and GGUF are two ways to fill it in. */
#pragma once

#include "tokenizer/added.h"
#include "tokenizer/bpe.h"
#include "tokenizer/step.h"

enum { TOKENIZER_MAX_STEPS = 32, TOKENIZER_MAX_TEXT_BYTES = 1 << 30 };

struct tokenizer {
    step steps[TOKENIZER_MAX_STEPS];
    size_t n_steps;
    bpe_model model;
    GHashTable *added_tokens; /* From id to added_token. */
    added_set *raw_tokens, *normalized_tokens;
    GArray *opening_ids, *closing_ids; /* What add_special puts around a text. */
    int32_t bos, eos;
    int32_t models_bos; /* What the model takes where the tokenizer has no BOS of its own, or -1. */
    bool has_chat_template;
};

/* A tokenizer is filled in this order: the model; the steps, one of them STEP_ADDED_TOKENS; the added tokens. */
tokenizer *pipeline_new(void);
MUST_USE bool pipeline_add_step(tokenizer *t, step_rule rule, errbuf *err);
/* Replaces any added token of the same id. */
MUST_USE bool pipeline_add_token(tokenizer *t, byte_span spelling, added_token token, errbuf *err);
MUST_USE bool pipeline_finish(tokenizer *t, errbuf *err);

static inline added_token *pipeline_added_token(const tokenizer *t, int32_t id) {
    return g_hash_table_lookup(t->added_tokens, GINT_TO_POINTER(id));
}
