#include "net/exchange.h"

#include <inttypes.h>
#include <string.h>

#include "net/address.h"

enum { MAX_HEADERS = 1000, MAX_ERROR_BYTES = 64 * 1024, MAX_CONNECT_S = 30, MAX_KEPT_REPLY_S = 1800 };

bool exchange_init(exchange *x) {
    x->reply.body = g_string_new(NULL);
    x->reply.headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return (x->curl = curl_easy_init());
}

void exchange_clear(exchange *x) {
    curl_easy_cleanup(x->curl);
    curl_slist_free_all(x->sent_headers);
    g_string_free(x->reply.body, TRUE);
    g_hash_table_unref(x->reply.headers);
    g_free(x->reply.url);
}

const char *http_header(const http_reply *reply, const char *name) {
    return g_hash_table_lookup(reply->headers, name);
}

static long status_of(const exchange *x) {
    long status = 0;
    curl_easy_getinfo(x->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_header(char *bytes, size_t size, size_t n, void *data) {
    GHashTable *headers = data;
    g_autofree char *line = g_strndup(bytes, size * n);
    char *colon = strchr(line, ':');
    if (colon)
        g_hash_table_insert(headers, g_ascii_strdown(line, colon - line), g_strdup(g_strstrip(colon + 1)));
    return g_hash_table_size(headers) > MAX_HEADERS ? 0 : size * n;
}

static bool continues_at(const http_reply *reply, uint64_t offset) {
    g_autofree char *range = g_strdup_printf("bytes %" PRIu64 "-", offset);
    return http_header(reply, "content-range") && g_str_has_prefix(http_header(reply, "content-range"), range);
}

static bool hand_on(exchange *x, const char *bytes, size_t size_bytes) {
    if (!x->has_body && status_of(x) == 200)
        x->request.offset = 0;
    else if (!x->has_body && !continues_at(&x->reply, x->request.offset))
        return error_set(&x->failure, "the server sent another part of the file than the one asked for");
    x->has_body = true;
    x->request.offset += size_bytes;
    return x->request.receive(x->request.data, x->request.offset - size_bytes, bytes, size_bytes, &x->failure);
}

static bool keep(exchange *x, const char *bytes, size_t size_bytes) {
    if (size_bytes > x->request.max_bytes - x->reply.body->len)
        return error_set(&x->failure, "the reply is larger than %zu bytes", x->request.max_bytes);
    g_string_append_len(x->reply.body, bytes, (gssize)size_bytes);
    return true;
}

static size_t on_body(char *bytes, size_t size, size_t n, void *data) {
    exchange *x = data;
    if (status_of(x) >= 300) /* Only the start of an error or a redirect is read: it may have no end. */
        return g_string_append_len(x->reply.body, bytes, (gssize)(size * n))->len > MAX_ERROR_BYTES ? 0 : size * n;
    x->is_refused = !(x->request.receive ? hand_on : keep)(x, bytes, size * n);
    return x->is_refused ? 0 : size * n;
}

static void set_method(exchange *x) {
    const http_request *r = &x->request;
    if (r->json) {
        curl_easy_setopt(x->curl, CURLOPT_POSTFIELDS, r->json);
        x->sent_headers = curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), "Expect:");
    }
    if (r->max_bytes) {
        curl_easy_setopt(x->curl, CURLOPT_ACCEPT_ENCODING, "");
        curl_easy_setopt(x->curl, CURLOPT_TIMEOUT, (long)MAX_KEPT_REPLY_S);
        return;
    }
    /* Sizes and ranges are those of the file as it is stored. */
    curl_easy_setopt(x->curl, CURLOPT_ACCEPT_ENCODING, "identity");
    curl_easy_setopt(x->curl, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    curl_easy_setopt(x->curl, CURLOPT_NOBODY, (long)!r->receive);
    curl_easy_setopt(x->curl, CURLOPT_BUFFERSIZE, 512L * 1024);
    g_autofree char *range = r->end > r->offset ? g_strdup_printf("%" PRIu64 "-%" PRIu64, r->offset, r->end - 1)
                             : r->offset        ? g_strdup_printf("%" PRIu64 "-", r->offset)
                                                : NULL;
    curl_easy_setopt(x->curl, CURLOPT_RANGE, range);
}

static bool refuse_private(exchange *x) {
    g_autofree char *origin = address_origin(x->reply.url);
    x->is_refused = true;
    return error_set(&x->failure, "%s is on a private network, to which no other site may lead", origin);
}

static curl_socket_t open_public_socket(void *data, G_GNUC_UNUSED curlsocktype purpose, struct curl_sockaddr *peer) {
    if (!address_is_private(&peer->addr))
        return socket(peer->family, peer->socktype, peer->protocol);
    refuse_private(data);
    return CURL_SOCKET_BAD;
}

static bool has_proxy_for(const char *url) {
    bool is_secure = !g_strcmp0(g_uri_peek_scheme(url), "https");
    const char *names[] = {"all_proxy", "ALL_PROXY", is_secure ? "https_proxy" : "http_proxy",
                           is_secure ? "HTTPS_PROXY" : NULL, NULL};
    for (const char *const *name = names; *name; name++)
        if (g_getenv(*name) && *g_getenv(*name))
            return true;
    return false;
}

/* The address is judged as it is connected to, since a name may resolve differently each time. A proxy connects for us,
 * and is itself often private, so with one only the name can be judged. */
static bool shun_private_networks(exchange *x) {
    if (has_proxy_for(x->reply.url))
        return !address_resolves_to_private(x->reply.url) || refuse_private(x);
    curl_easy_setopt(x->curl, CURLOPT_OPENSOCKETFUNCTION, open_public_socket);
    curl_easy_setopt(x->curl, CURLOPT_OPENSOCKETDATA, x);
    return true;
}

bool exchange_prepare(exchange *x, exchange_options options) {
    CURL *curl = x->curl;
    curl_easy_reset(curl);
    g_clear_pointer(&x->sent_headers, curl_slist_free_all);
    x->has_body = false;
    set_method(x);
    if (options.key) {
        g_autofree char *header = g_strconcat("Authorization: Bearer ", options.key, NULL);
        x->sent_headers = curl_slist_append(x->sent_headers, header);
    }
    curl_easy_setopt(curl, CURLOPT_URL, x->reply.url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, x->sent_headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, options.user_agent);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, MIN(x->request.silence_s, (long)MAX_CONNECT_S));
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, x->request.silence_s);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, x->reply.headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, x);
    const char *certificates = g_getenv("SSL_CERT_FILE");
    if (certificates && *certificates)
        curl_easy_setopt(curl, CURLOPT_CAINFO, certificates);
    if (options.avoids_proxy)
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    return !options.shuns_private_networks || shun_private_networks(x);
}

void exchange_conclude(exchange *x, CURLcode code, const char *origin) {
    if (code == CURLE_OK || status_of(x) >= 300)
        x->reply.status = status_of(x);
    else if (!x->is_refused)
        error_format(&x->failure, false, "%s: %s", origin, curl_easy_strerror(code));
}
