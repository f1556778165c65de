/* Whatever turns windows of token ids into nats per token: the engine, a server or libllama. */
#pragma once

#include "engine/engine.h"

typedef struct scorer scorer;

/* Each kind embeds this as its first member. */
struct scorer {
    const char *kind;                                  /* "engine", "server" or "libllama" */
    const char *kernels;                               /* NULL where the kind has none. */
    size_t context;                                    /* The most inputs that one window may have. */
    size_t stated_context;                             /* In its settings, which may be less; 0 if it is the same. */
    size_t batch_tokens;                               /* How many inputs one call should get. */
    uint64_t size_bytes, n_parameters;                 /* 0 when unknown. */
    uint64_t cache_bytes_per_token, cache_fixed_bytes; /* Likewise. */
    digest model_digest;

    /* As engine_score(). */
    bool (*score)(scorer *s, const window *windows, size_t n_windows, float *nats, errbuf *err);
    void (*close)(scorer *s);
};
