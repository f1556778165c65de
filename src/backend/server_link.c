#include "backend/server_link.h"

#include <curl/curl.h>

#include "backend/server.h"
#include "base/log.h"

enum { MAX_RETRIES = 5, MAX_WAIT_S = 600, CONNECT_TIMEOUT_S = 10, REPLY_TIMEOUT_S = 1800, MAX_QUOTED_BYTES = 400 };

/* Carries one request at a time. */
typedef struct {
    CURL *curl;
    const server_request *request; /* NULL while the lane is free. */
    GString *reply;
    int n_retries;
    int64_t retry_at_us; /* 0 unless it waits to try again. */
} lane;

struct server_link {
    char *url, *key;
    struct curl_slist *headers;
    CURLM *multi;
    lane *lanes;
    size_t n_lanes;
    bool has_answered; /* Until it has, a refused connection means a wrong address, not a restart. */
};

static bool read_url(server_link *link, const char *url, errbuf *err) {
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    /* No message repeats the URL before it is known to hold no secret. */
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) ||
        !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)))
        return error_usage(err, "--server needs an address such as http://localhost:8000");
    if (g_uri_get_userinfo(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return error_usage(err, "--server takes no password or query; put a key in " SERVER_KEY_VARIABLE);
    g_autoptr(GString) base = g_string_new(NULL);
    g_autofree char *whole = g_uri_to_string(uri);
    g_string_assign(base, whole);
    for (const char *const *end = (const char *[]){"/", "/completions", "/v1", NULL}; *end; end++)
        if (g_str_has_suffix(base->str, *end))
            g_string_truncate(base, base->len - strlen(*end));
    link->url = g_strconcat(base->str, "/v1", NULL);
    return true;
}

static bool read_key(server_link *link, const char *key, errbuf *err) {
    link->key = g_strstrip(g_strdup(key ? key : ""));
    for (const char *at = link->key; *at; at++)
        if (!g_ascii_isprint(*at))
            return error_usage(err, SERVER_KEY_VARIABLE " holds a character that cannot be sent in a header");
    g_autofree char *header = g_strconcat("Authorization: Bearer ", link->key, NULL);
    link->headers = curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), "Expect:");
    if (*link->key)
        link->headers = curl_slist_append(link->headers, header);
    return true;
}

static size_t on_reply_bytes(char *bytes, size_t size, size_t n, void *data) {
    lane *l = data;
    if (l->reply->len + size * n > l->request->max_reply_bytes)
        return 0;
    g_string_append_len(l->reply, bytes, size * n);
    return size * n;
}

/* Redirects are not followed, so the key reaches no other host. */
static bool open_lane(const server_link *link, lane *l) {
    l->reply = g_string_new(NULL);
    if (!(l->curl = curl_easy_init()))
        return false;
    curl_easy_setopt(l->curl, CURLOPT_PRIVATE, l);
    curl_easy_setopt(l->curl, CURLOPT_HTTPHEADER, link->headers);
    curl_easy_setopt(l->curl, CURLOPT_USERAGENT, "llm-density/" LLM_DENSITY_VERSION);
    curl_easy_setopt(l->curl, CURLOPT_WRITEFUNCTION, on_reply_bytes);
    curl_easy_setopt(l->curl, CURLOPT_WRITEDATA, l);
    curl_easy_setopt(l->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(l->curl, CURLOPT_TIMEOUT, (long)REPLY_TIMEOUT_S);
    curl_easy_setopt(l->curl, CURLOPT_TCP_KEEPALIVE, 1L);
    if (g_getenv("SSL_CERT_FILE"))
        curl_easy_setopt(l->curl, CURLOPT_CAINFO, g_getenv("SSL_CERT_FILE"));
    /* A proxy could read the key and the text of a plain request. */
    if (g_str_has_prefix(link->url, "http:"))
        curl_easy_setopt(l->curl, CURLOPT_PROXY, "");
    return true;
}

static bool open_lanes(server_link *link, size_t n_lanes, errbuf *err) {
    link->lanes = g_new0(lane, n_lanes);
    bool is_open = (link->multi = curl_multi_init());
    while (is_open && link->n_lanes < n_lanes)
        is_open = open_lane(link, &link->lanes[link->n_lanes++]);
    return is_open || error_set(err, "libcurl could not start");
}

server_link *server_link_open(const char *url, const char *key, int concurrency, errbuf *err) {
    server_link *link = g_new0(server_link, 1);
    if (!read_url(link, url, err) || !read_key(link, key, err) || !open_lanes(link, concurrency, err))
        g_clear_pointer(&link, server_link_close);
    return link;
}

void server_link_close(server_link *link) {
    if (!link)
        return;
    for (size_t i = 0; i < link->n_lanes; i++) {
        curl_easy_cleanup(link->lanes[i].curl);
        g_string_free(link->lanes[i].reply, TRUE);
    }
    curl_multi_cleanup(link->multi);
    curl_slist_free_all(link->headers);
    g_free(link->lanes);
    g_free(link->url);
    g_free(link->key);
    g_free(link);
}

const char *server_link_url(const server_link *link) {
    return link->url;
}

/* A server may quote the key back, and its words reach our messages. It goes before anything is cut short. */
static void hide_key(const server_link *link, GString *text) {
    if (!*link->key)
        return;
    g_autoptr(json_t) key = json_string(link->key);
    g_autofree char *quoted = json_dumps(key, JSON_ENCODE_ANY);
    quoted[strlen(quoted) - 1] = '\0';
    g_string_replace(text, quoted + 1, "[key]", 0);
    g_string_replace(text, link->key, "[key]", 0);
}

/* vLLM nests the message, SGLang does not, and a proxy may answer in HTML. Release with g_free(). */
static char *complaint_in(const server_link *link, const GString *reply) {
    errbuf ignored;
    g_autoptr(json_t) body = json_parse(reply->str, reply->len, "", &ignored);
    const char *flat = json_text_at(body, "message", json_text_at(body, "error", reply->str));
    GString *complaint = g_string_new(json_text_at(json_object_get(body, "error"), "message", flat));
    hide_key(link, complaint);
    return g_strstrip(g_string_free(g_string_truncate(complaint, MAX_QUOTED_BYTES), FALSE));
}

static void describe_failure(const server_link *link, const lane *l, CURLcode code, long status, errbuf *err) {
    g_autofree char *complaint = complaint_in(link, l->reply);
    if (code == CURLE_WRITE_ERROR)
        error_format(err, false, "the reply is larger than %zu bytes", l->request->max_reply_bytes);
    else if (code != CURLE_OK)
        error_format(err, false, "%s", curl_easy_strerror(code));
    else if (status / 100 == 3)
        error_format(err, false, "status %ld: redirects are not followed; give the server's own address", status);
    else if (status == 401 || status == 403)
        error_format(err, false, "status %ld: %s; %s " SERVER_KEY_VARIABLE, status, complaint,
                     *link->key ? "check the key in" : "put the server's key in");
    else
        error_format(err, false, "status %ld: %s", status, complaint);
}

static bool may_pass(const server_link *link, CURLcode code, long status) {
    if (code != CURLE_OK)
        return link->has_answered && code != CURLE_WRITE_ERROR;
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

static void plan_retry(const server_link *link, lane *l, const errbuf *err) {
    struct curl_header *after;
    guint64 seconds = 1 << l->n_retries++;
    if (curl_easy_header(l->curl, "Retry-After", 0, CURLH_HEADER, -1, &after) == CURLHE_OK)
        g_ascii_string_to_unsigned(after->value, 10, 0, MAX_WAIT_S, &seconds, NULL);
    log_message(LOG_NOTE, "%s%s: %s; trying again in %d s", link->url, l->request->path, err->message, (int)seconds);
    l->retry_at_us = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
}

static bool deliver(const server_link *link, const lane *l, errbuf *err) {
    g_autoptr(json_t) reply = json_parse(l->reply->str, l->reply->len, "", err);
    if (!reply || json_object_get(reply, "error")) {
        g_autofree char *complaint = complaint_in(link, l->reply);
        return error_set(err, "%s: %s", reply ? "the reply is an error" : "the reply is not JSON", complaint);
    }
    if (l->request->receive(reply, l->request->data, err))
        return true;
    g_autoptr(GString) message = g_string_new(err->message);
    hide_key(link, message);
    return error_set(err, "%s", message->str);
}

/* Frees the lane, or leaves it waiting to try again. */
static bool finish(server_link *link, lane *l, CURLcode code, errbuf *err) {
    long status = 0;
    curl_easy_getinfo(l->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_multi_remove_handle(link->multi, l->curl);
    link->has_answered |= status != 0;
    if (code != CURLE_OK || status != 200) {
        describe_failure(link, l, code, status, err);
        if (l->n_retries < MAX_RETRIES && may_pass(link, code, status)) {
            plan_retry(link, l, err);
            return true;
        }
    } else if (deliver(link, l, err)) {
        l->request = NULL;
        return true;
    }
    return error_at(err, "%s%s", link->url, l->request->path);
}

static void start(server_link *link, lane *l) {
    g_autofree char *url = g_strconcat(link->url, l->request->path, NULL);
    curl_easy_setopt(l->curl, CURLOPT_URL, url);
    if (l->request->body)
        curl_easy_setopt(l->curl, CURLOPT_POSTFIELDS, l->request->body);
    else
        curl_easy_setopt(l->curl, CURLOPT_HTTPGET, 1L);
    g_string_truncate(l->reply, 0);
    l->retry_at_us = 0;
    curl_multi_add_handle(link->multi, l->curl);
}

/* Starts what can start. Returns the milliseconds until a retry is due, or -1 when all is done. */
static int fill_lanes(server_link *link, const server_request **next, const server_request *end) {
    int wait_ms = -1;
    int64_t now_us = g_get_monotonic_time();
    for (lane *l = link->lanes; l < link->lanes + link->n_lanes; l++) {
        if (!l->request && *next < end) {
            l->request = (*next)++;
            l->n_retries = 0;
            l->retry_at_us = now_us;
        }
        if (!l->request)
            continue;
        if (l->retry_at_us && l->retry_at_us <= now_us)
            start(link, l);
        int own_ms = l->retry_at_us ? (l->retry_at_us - now_us) / 1000 + 1 : G_MAXINT;
        wait_ms = wait_ms < 0 ? own_ms : MIN(wait_ms, own_ms);
    }
    return wait_ms;
}

static bool advance(server_link *link, int wait_ms, errbuf *err) {
    int n;
    CURLMcode code = curl_multi_poll(link->multi, NULL, 0, wait_ms, NULL);
    if (code != CURLM_OK || (code = curl_multi_perform(link->multi, &n)) != CURLM_OK)
        return error_set(err, "libcurl: %s", curl_multi_strerror(code));
    for (const CURLMsg *done; (done = curl_multi_info_read(link->multi, &n));) {
        char *l;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &l);
        if (!finish(link, (lane *)l, done->data.result, err))
            return false;
    }
    return true;
}

bool server_link_send(server_link *link, const server_request *requests, size_t n_requests, errbuf *err) {
    const server_request *next = requests;
    bool is_well = true;
    for (int wait_ms; is_well && (wait_ms = fill_lanes(link, &next, requests + n_requests)) >= 0;)
        is_well = advance(link, wait_ms, err);
    for (size_t i = 0; i < link->n_lanes; i++) {
        curl_multi_remove_handle(link->multi, link->lanes[i].curl);
        link->lanes[i].request = NULL;
    }
    return is_well;
}
