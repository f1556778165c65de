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
    const char *base;      /* Of each model that is an adapter, if not the one that it names. */
    const char *server;
    int concurrency;
    bool needs_engine;  /* Only the engine can compare two models. */
    bool needs_digest;  /* Taking it reads all the weights. */
    bool shares_tokens; /* So the tokenizer needs its digest in any case. */
} scored_model_options;

typedef struct {
    char *path;
    digest stamp; /* Of its files, before they were read. */
} watched_path;

typedef struct {
    tokenizer *tokenizer;
    scorer *scorer;
    engine *engine;     /* Once it is started; NULL for the other scorers. */
    GArray *prefix;     /* int32_t; empty if the protocol uses none. */
    provenance made_by; /* Without the protocol, chunk, stride, reference and training. */
    GArray *watched;    /* watched_path, the model's own first; empty for a served model. */
} scored_model;

/* A model becomes ready in three steps, each dearer than the one before. */

/* Returns the path of what locate_model() takes, or a served name as it is. Release with g_free(). */
char *scored_model_locate(const char *source, const scored_model_options *options, errbuf *err);
/* The path of the base of the adapter there, which has been located; NULL for any other model. */
const char *scored_model_base(const char *path, const scored_model_options *options);
/* Reads the tokenizer and the layout of the weights. options->tokenizer has been located. Safe on any thread. Release
 * with scored_model_close(). */
scored_model *scored_model_load(const char *path, const scored_model_options *options, errbuf *err);
/* Gives it a device, unless it has one. */
MUST_USE bool scored_model_start(scored_model *s, const scored_model_options *options, errbuf *err);
void scored_model_close(scored_model *s); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scored_model, scored_model_close)

/* Completes made_by, if it was loaded without needs_digest. */
void scored_model_take_digests(scored_model *s);
/* The longest chunk that fits after its prefix. */
size_t scored_model_context(const scored_model *s);
int32_t scored_model_first_prefix(const scored_model *s); /* -1 if there is none. */

#define SCORED_MODEL_CHANGED "its files changed while they were being read"
/* Fails if they have. All that was computed before a check that passes is of the files as they were loaded. */
MUST_USE bool scored_model_check(const scored_model *s, errbuf *err);

/* Opens only the tokenizer that the model would have, and downloads no weights for it. */
tokenizer *scored_model_open_tokenizer(const char *source, const scored_model_options *options, errbuf *err);

/* Appends the document's ids as the protocol has them before they are cut into windows. prefix is the first one. */
MUST_USE bool scored_model_encode(const tokenizer *t, const protocol *p, int32_t prefix, const char *text,
                                  size_t size_bytes, GArray *ids, tokenizer_losses *losses, errbuf *err);
