/* HTTP requests, one or several at a time, with redirects, retries and a key that goes to one place only. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct http http;

typedef struct {
    /* The address that the user named. Its scheme, host and port alone are sent the key, and never by way of a proxy
     * that could read it. */
    const char *home;
    const char *key;     /* A bearer token of printable ASCII, or NULL. */
    const char *contact; /* Added to the user agent; may be NULL. */
    int concurrency;     /* 0 is 1. */
    bool is_private;     /* The requests themselves are confidential: no redirect is followed, no proxy reads them. */
    bool is_wary;        /* Strangers supply addresses: apart from home, those of private networks are refused. */
    int interval_ms;     /* The least time from one request's start to the next's. */
    /* A header, in lower case, by which the server says "try again later" whatever its status. May be NULL. */
    const char *busy_header;
} http_options;

/* Opens no connection. Release with http_close(). */
http *http_open(const http_options *options, errbuf *err);
void http_close(http *h); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(http, http_close)

bool http_is_url(const char *text); /* Whether it is a sound http or https address. */
bool http_has_key(const http *h);
void http_forget_key(http *h); /* Later requests go without. */
/* A server may quote the key back, so its words pass through this before they are cut short or shown. */
void http_hide_key(const http *h, GString *text);

/* The last reply to a request. It is valid until the next request. */
typedef struct {
    long status; /* 0 if there was none, and then the errbuf says why. */
    char *url;   /* After redirects. */
    GString *body;
    GHashTable *headers;
} http_reply;

const char *http_header(const http_reply *reply, const char *name); /* name is in lower case. NULL if it is absent. */

typedef struct {
    const char *url;
    const char *json; /* Makes it a POST. */
    /* With max_bytes the reply keeps its body; with receive the body is handed on; with neither the request is a HEAD.
     * receive gets each piece of a successful reply with its place in the whole. After a broken connection the pieces
     * go on from there, or start again from 0. */
    size_t max_bytes;
    bool (*receive)(void *data, uint64_t offset, const char *bytes, size_t size_bytes, errbuf *err);
    void *data;
    uint64_t offset, end; /* The range of bytes to receive; an end of 0 is the file's. */
    long silence_s;       /* How long the server may say nothing. */
    bool is_impatient;    /* No retries: the caller has a cached copy to fall back on. */
    /* Whether a redirect is itself the answer. May be NULL. */
    bool (*stops_at)(const http_reply *redirect, bool leaves_home);
} http_request;

const http_reply *http_send(http *h, http_request request, errbuf *err);

/* Called as each request ends, well or not. Returning false drops those that remain. */
typedef bool (*http_reply_visitor)(const http_request *request, const http_reply *reply, void *data, errbuf *err);
MUST_USE bool http_send_all(http *h, const http_request *requests, size_t n_requests, http_reply_visitor visit,
                            void *data, errbuf *err);
