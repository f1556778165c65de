/* Requests to the Hub, with its token, redirects and retries. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct http http;

/* Reads HF_ENDPOINT and the token. Opens no connection. Release with http_close(). */
http *http_open(errbuf *err);
void http_close(http *h); /* Accepts NULL. */
const char *http_endpoint(const http *h);
bool http_has_token(const http *h);

typedef struct {
    const char *url;
    /* Given each piece of a successful reply's body, with the piece's place in the whole. After a broken connection the
     * pieces go on from there, or start again from 0. NULL makes the request a HEAD. */
    bool (*receive)(void *data, uint64_t offset, const char *bytes, size_t size_bytes, errbuf *err);
    void *data;
    uint64_t offset;   /* The caller has the bytes before this. */
    bool is_impatient; /* No retries: the caller has a cached copy to fall back on. */
} http_request;

/* Returns the last reply's status, or 0 with a message if there was none. A HEAD stops at the redirect that describes
 * the file. The token goes to the endpoint's own scheme, host and port, and nowhere else. */
long http_send(http *h, http_request request, errbuf *err);
/* A header of the last reply, by its name in lower case, or NULL. Valid until the next request. */
const char *http_header(const http *h, const char *name);
