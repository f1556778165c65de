/* A language model that is ready to score: its tokenizer, its prefix token, and whichever scorer runs it. */
#pragma once

#include "backend/scorer.h"
#include "rows/protocol.h"
#include "rows/result.h"
#include "tokenizer/tokenizer.h"

typedef struct {
    const protocol *protocol;
    engine_options engine;
    /* Each may be NULL. */
    const char *prefix;    /* A token's spelling or id. */
    const char *tokenizer; /* Where the tokenizer is, if not with the model. */
    const char *server;
    int concurrency;
    bool needs_engine; /* Only the engine can compare two models. */
    bool needs_digest; /* Taking it reads all the weights. */
} scored_model_options;

typedef struct {
    tokenizer *tokenizer;
    scorer *scorer;
    engine *engine;     /* NULL for the other scorers. */
    int32_t prefix;     /* -1 if the protocol uses none. */
    provenance made_by; /* Without the protocol, chunk, stride and reference. */
} scored_model;

/* source is what locate_model() takes, or a served name. Release with scored_model_close(). */
scored_model *scored_model_open(const char *source, const scored_model_options *options, errbuf *err);
void scored_model_close(scored_model *s); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scored_model, scored_model_close)

/* Opens only the tokenizer that scored_model_open() would, and downloads no weights for it. */
tokenizer *scored_model_open_tokenizer(const char *source, const scored_model_options *options, errbuf *err);

/* Appends the document's ids as the protocol has them before they are cut into windows. prefix is as in scored_model.
 */
MUST_USE bool scored_model_encode(const tokenizer *t, const protocol *p, int32_t prefix, const char *text,
                                  size_t size_bytes, GArray *ids, tokenizer_losses *losses, errbuf *err);
