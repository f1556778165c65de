#include "backend/server_link.h"

#include <string.h>

#include "backend/server.h"
#include "net/http.h"

enum { REPLY_TIMEOUT_S = 1800, MAX_QUOTED_BYTES = 400 };

struct server_link {
    char *url;
    http *http;
};

static bool read_url(server_link *link, const char *url, errbuf *err) {
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    /* No message repeats the URL before it is known to hold no secret. */
    if (!uri || !http_is_url(url))
        return error_usage(err, "--server needs an address such as http://localhost:8000");
    if (g_uri_get_userinfo(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return error_usage(err, "--server takes no password or query; put a key in " SERVER_KEY_VARIABLE);
    g_autofree char *base = g_uri_to_string(uri);
    for (const char *const *end = (const char *[]){"/", "/completions", "/v1", NULL}; *end; end++)
        if (g_str_has_suffix(base, *end))
            base[strlen(base) - strlen(*end)] = '\0';
    link->url = g_strconcat(base, "/v1", NULL);
    return true;
}

static bool connect_with(server_link *link, const char *key, int concurrency, errbuf *err) {
    g_autofree char *bare = g_strstrip(g_strdup(key ? key : ""));
    for (const char *at = bare; *at; at++)
        if (!g_ascii_isprint(*at))
            return error_usage(err, SERVER_KEY_VARIABLE " holds a character that cannot be sent in a header");
    http_options options = {.home = link->url, .key = bare, .concurrency = concurrency, .is_private = true};
    return (link->http = http_open(&options, err));
}

server_link *server_link_open(const char *url, const char *key, int concurrency, errbuf *err) {
    server_link *link = g_new0(server_link, 1);
    if (!read_url(link, url, err) || !connect_with(link, key, concurrency, err))
        g_clear_pointer(&link, server_link_close);
    return link;
}

void server_link_close(server_link *link) {
    if (!link)
        return;
    http_close(link->http);
    g_free(link->url);
    g_free(link);
}

const char *server_link_url(const server_link *link) {
    return link->url;
}

/* The servers key alternatives by each token's text, and Jansson takes no NUL in a key. No text here is scored. */
static json_t *parse(GString *body) {
    for (char *nul = body->str; (nul = strstr(nul, "\\u0000")); nul++)
        nul[strlen("\\u000")] = '1';
    return json_parse(body->str, body->len, "", &(errbuf){0});
}

/* vLLM nests the message, SGLang does not, and a proxy may answer in HTML. Release with g_free(). */
static char *complaint_in(const server_link *link, const http_reply *reply, const json_t *body) {
    const char *flat = json_text_at(body, "message", json_text_at(body, "error", reply->body->str));
    GString *complaint = g_string_new(json_text_at(json_object_get(body, "error"), "message", flat));
    http_hide_key(link->http, complaint);
    return g_strstrip(g_string_free(g_string_truncate(complaint, MAX_QUOTED_BYTES), FALSE));
}

static bool refuse_reply(const server_link *link, const http_reply *reply, const json_t *body, errbuf *err) {
    g_autofree char *complaint = complaint_in(link, reply, body);
    long status = reply->status;
    if (status == 200)
        return error_set(err, "%s: %s", body ? "the reply is an error" : "the reply is not JSON", complaint);
    if (status / 100 == 3)
        return error_set(err, "status %ld: redirects are not followed; give the server's own address", status);
    if (status == 401 || status == 403)
        return error_set(err, "status %ld: %s; %s " SERVER_KEY_VARIABLE, status, complaint,
                         http_has_key(link->http) ? "check the key in" : "put the server's key in");
    return error_set(err, "status %ld: %s", status, complaint);
}

static bool read_reply(const server_link *link, const server_request *request, const http_reply *reply, errbuf *err) {
    g_autoptr(json_t) body = parse(reply->body);
    if (reply->status != 200 || !body || json_object_get(body, "error"))
        return refuse_reply(link, reply, body, err);
    if (request->receive(body, request->data, err))
        return true;
    g_autoptr(GString) message = g_string_new(err->message);
    http_hide_key(link->http, message);
    return error_set(err, "%s", message->str);
}

static bool on_reply(const http_request *request, const http_reply *reply, void *link, errbuf *err) {
    return (reply->status && read_reply(link, request->data, reply, err)) || error_at(err, "%s", request->url);
}

bool server_link_send(server_link *link, const server_request *requests, size_t n_requests, errbuf *err) {
    g_autofree http_request *sent = g_new(http_request, n_requests + 1);
    g_autoptr(GPtrArray) urls = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < n_requests; i++) {
        g_ptr_array_add(urls, g_strconcat(link->url, requests[i].path, NULL));
        sent[i] = (http_request){.url = urls->pdata[i],
                                 .json = requests[i].body,
                                 .max_bytes = requests[i].max_reply_bytes,
                                 .data = (void *)&requests[i],
                                 .silence_s = REPLY_TIMEOUT_S};
    }
    return http_send_all(link->http, sent, n_requests, on_reply, link, err);
}
