/* Requests to the Hub, with the user's token. */
#pragma once

#include "net/http.h"

typedef struct {
    http *http;
    char *endpoint;
    char *token_fault; /* Why the Hub refused the token, which is then sent no more. NULL if it has not. */
} hub_session;

/* Reads HF_ENDPOINT and the token. Opens no connection. Release with hub_session_clear(), whatever it returns. */
MUST_USE bool hub_session_init(hub_session *s, errbuf *err);
void hub_session_clear(hub_session *s);

/* A HEAD stops at the redirect that describes the file. */
const http_reply *hub_session_send(hub_session *s, http_request request, errbuf *err);
/* Says why a request about a "model" or a "dataset" failed. With no reply, err holds the cause already. */
void hub_session_explain(const hub_session *s, const http_reply *reply, const char *kind, errbuf *err);
bool hub_reply_has_code(const http_reply *reply, const char *code); /* NULL asks whether it has none. */
