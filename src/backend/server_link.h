/* JSON requests to one server, several at a time, with its key and with retries. */
#pragma once

#include "base/json.h"

typedef struct server_link server_link;

/* key may be NULL. Opens no connection. Release with server_link_close(). */
server_link *server_link_open(const char *url, const char *key, int concurrency, errbuf *err);
void server_link_close(server_link *link);            /* Accepts NULL. */
const char *server_link_url(const server_link *link); /* Ends with /v1, and holds no secret. */

typedef struct {
    const char *path; /* After /v1. */
    char *body;       /* NULL makes it a GET. */
    size_t max_reply_bytes;
    /* Given a successful reply, which it may refuse. */
    bool (*receive)(const json_t *reply, void *data, errbuf *err);
    void *data;
} server_request;

/* Sends them all, or stops at the first that fails for good. */
MUST_USE bool server_link_send(server_link *link, const server_request *requests, size_t n_requests, errbuf *err);
