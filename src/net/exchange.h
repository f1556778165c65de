/* One request and its reply, on a libcurl handle that keeps its connection for the next. */
#pragma once

#include <curl/curl.h>

#include "net/http.h"

typedef struct {
    CURL *curl;
    struct curl_slist *sent_headers;
    http_request request; /* Its offset moves on as bytes arrive. */
    http_reply reply;
    errbuf failure;  /* Why the reply has no status. */
    bool has_body;   /* A piece of this reply has been handed on. */
    bool is_refused; /* By us, so trying again would not help. */
} exchange;

typedef struct {
    const char *user_agent;
    const char *key; /* May be NULL. */
    bool avoids_proxy;
    bool shuns_private_networks;
} exchange_options;

MUST_USE bool exchange_init(exchange *x);
void exchange_clear(exchange *x);
/* Readies the handle to send the request to reply.url, or fills in the failure. */
MUST_USE bool exchange_prepare(exchange *x, exchange_options options);
/* Fills in the status, or the failure, once libcurl is done. */
void exchange_conclude(exchange *x, CURLcode code, const char *origin);
