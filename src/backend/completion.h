/* The wire format that gets a prompt's log-probabilities from /v1/completions. */
#pragma once

#include "base/json.h"
#include "engine/engine.h"

/* The windows that one request asks for, and the place of their losses. */
typedef struct {
    const window *windows;
    size_t n_windows;
    float *nats;
} completion;

char *completion_request(const completion *c, const char *model_name); /* Release with g_free(). */
size_t completion_max_reply_bytes(const completion *c);
/* Fills c->nats, if the reply holds a sound value for every token. */
MUST_USE bool completion_read(const completion *c, const json_t *reply, errbuf *err);
