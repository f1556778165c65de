/* Runs requests through lanes, and decides what follows each reply: a redirect, another try, or the caller. */
#include "net/http.h"

#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "net/address.h"
#include "net/exchange.h"

enum { MAX_REDIRECTS = 10, MAX_RETRIES = 5, MAX_WAIT_S = 600 };

/* Carries one request at a time, across its redirects and retries. */
typedef struct {
    exchange x;
    const http_request *request; /* NULL while the lane is free. */
    char *origin;                /* Of x.reply.url. */
    int n_redirects, n_retries;
    uint64_t furthest; /* The highest offset reached. */
    int64_t due_us;    /* When to send; 0 while it is in flight. */
} lane;

struct http {
    http_options options; /* Of its strings, only busy_header is used after http_open(). */
    char *home, *key, *user_agent;
    bool sends_key;
    CURLM *multi;
    lane *lanes;
    size_t n_lanes;
    GHashTable *answered; /* Origins. Until one has answered, a failed connection means a wrong address. */
    int64_t next_start_us;
};

typedef struct {
    http_reply_visitor visit;
    void *data;
    errbuf *err;
} caller;

http *http_open(const http_options *options, errbuf *err) {
    g_autoptr(http) h = g_new0(http, 1);
    h->options = *options;
    h->home = address_origin(options->home);
    h->sends_key = options->key && *options->key;
    h->key = h->sends_key ? g_strdup(options->key) : NULL;
    h->user_agent = options->contact ? g_strdup_printf("llm-density/" LLM_DENSITY_VERSION " (%s)", options->contact)
                                     : g_strdup("llm-density/" LLM_DENSITY_VERSION);
    h->answered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t n_lanes = MAX(options->concurrency, 1);
    h->lanes = g_new0(lane, n_lanes);
    bool is_open = (h->multi = curl_multi_init());
    while (is_open && h->n_lanes < n_lanes)
        is_open = exchange_init(&h->lanes[h->n_lanes++].x);
    if (!is_open)
        error_format(err, false, "libcurl could not start");
    return is_open ? g_steal_pointer(&h) : NULL;
}

void http_close(http *h) {
    if (!h)
        return;
    for (size_t i = 0; i < h->n_lanes; i++) {
        exchange_clear(&h->lanes[i].x);
        g_free(h->lanes[i].origin);
    }
    curl_multi_cleanup(h->multi);
    g_hash_table_unref(h->answered);
    g_free(h->lanes);
    g_free(h->home);
    g_free(h->key);
    g_free(h->user_agent);
    g_free(h);
}

bool http_has_key(const http *h) {
    return h->sends_key;
}

void http_forget_key(http *h) {
    h->sends_key = false;
}

void http_hide_key(const http *h, GString *text) {
    if (!h->key)
        return;
    g_autoptr(json_t) key = json_string(h->key);
    g_autofree char *quoted = json_dumps(key, JSON_ENCODE_ANY);
    quoted[strlen(quoted) - 1] = '\0';
    g_string_replace(text, quoted + 1, "[key]", 0);
    g_string_replace(text, h->key, "[key]", 0);
}

static bool is_home(const http *h, const char *origin) {
    return origin && !g_strcmp0(origin, h->home);
}

/* Takes over url. */
static void aim(lane *l, char *url, int64_t wait_us) {
    g_free(l->x.reply.url);
    g_free(l->origin);
    l->x.reply.url = url;
    l->origin = address_origin(url);
    l->due_us = g_get_monotonic_time() + wait_us;
}

static bool start(http *h, lane *l) {
    exchange *x = &l->x;
    x->reply.status = l->due_us = 0;
    x->is_refused = false;
    g_string_truncate(x->reply.body, 0);
    g_hash_table_remove_all(x->reply.headers);
    if (!l->origin)
        return error_set(&x->failure, "the server pointed to an address that is not HTTP or HTTPS");
    const char *key = h->sends_key && is_home(h, l->origin) ? h->key : NULL;
    bool avoids_proxy = (key || h->options.is_private) && g_str_has_prefix(l->origin, "http:");
    bool is_strangers = h->options.is_wary && !is_home(h, l->origin);
    if (!exchange_prepare(x, (exchange_options){h->user_agent, key, avoids_proxy, is_strangers}))
        return false;
    curl_easy_setopt(x->curl, CURLOPT_PRIVATE, l);
    curl_multi_add_handle(h->multi, x->curl);
    h->next_start_us = g_get_monotonic_time() + h->options.interval_ms * INT64_C(1000);
    return true;
}

static bool follow_redirect(const http *h, lane *l) {
    http_reply *reply = &l->x.reply;
    const char *location = reply->status / 100 == 3 && !h->options.is_private ? http_header(reply, "location") : NULL;
    g_autofree char *url = location ? g_uri_resolve_relative(reply->url, location, G_URI_FLAGS_ENCODED, NULL) : NULL;
    g_autofree char *origin = url ? address_origin(url) : NULL;
    if (!url || (l->request->stops_at && l->request->stops_at(reply, !is_home(h, origin))))
        return false;
    if (l->n_redirects++ == MAX_REDIRECTS) {
        reply->status = 0;
        l->x.is_refused = true;
        return error_set(&l->x.failure, "more than %d redirects", MAX_REDIRECTS);
    }
    aim(l, g_steal_pointer(&url), 0);
    return true;
}

static bool never_connected(const lane *l, CURLcode code) {
    long sent_bytes = 0;
    curl_easy_getinfo(l->x.curl, CURLINFO_REQUEST_SIZE, &sent_bytes);
    return !sent_bytes || code == CURLE_PEER_FAILED_VERIFICATION;
}

static bool may_pass(const http *h, const lane *l, CURLcode code) {
    long status = l->x.reply.status;
    if (!status)
        return !l->x.is_refused && (g_hash_table_contains(h->answered, l->origin) || !never_connected(l, code));
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504) ||
           (h->options.busy_header && http_header(&l->x.reply, h->options.busy_header));
}

/* The Hub sends RateLimit with every reply, so its time counts only when no requests remain. */
static unsigned wait_s(const http_reply *reply, int n_retries) {
    const char *limit = reply->status == 429 ? http_header(reply, "ratelimit") : NULL;
    g_autofree char *reset_s = text_capture("; *r *= *0 *; *t *= *([0-9]+)", limit);
    if (reset_s)
        return MIN(g_ascii_strtoull(reset_s, NULL, 10), MAX_WAIT_S) + 1;
    const char *after = http_header(reply, "retry-after");
    time_t until = after && !g_ascii_isdigit(*after) ? curl_getdate(after, NULL) : -1;
    if (until >= 0)
        return CLAMP(until - time(NULL), 0, MAX_WAIT_S);
    if (after && g_ascii_isdigit(*after))
        return MIN(g_ascii_strtoull(after, NULL, 10), MAX_WAIT_S);
    return 1U << n_retries;
}

static bool plan_retry(const http *h, lane *l, CURLcode code) {
    if (l->request->is_impatient || !may_pass(h, l, code))
        return false;
    unsigned seconds = 0;
    if (l->x.request.offset > l->furthest) {
        l->furthest = l->x.request.offset;
        l->n_retries = 0;
    } else if (l->n_retries == MAX_RETRIES) {
        return false;
    } else {
        seconds = wait_s(&l->x.reply, l->n_retries++);
        if (l->x.reply.status >= 300)
            error_format(&l->x.failure, false, "%s: status %ld", l->origin, l->x.reply.status);
        else if (l->x.reply.status)
            error_format(&l->x.failure, false, "%s is busy", l->origin);
        log_message(LOG_NOTE, "%s; trying again in %u s", l->x.failure.message, seconds);
    }
    /* From the start, since the address that a redirect gave may have expired. */
    l->n_redirects = 0;
    aim(l, g_strdup(l->request->url), (int64_t)seconds * G_USEC_PER_SEC);
    return true;
}

static bool deliver(lane *l, const caller *c) {
    if (!l->x.reply.status)
        *c->err = l->x.failure;
    return c->visit(g_steal_pointer(&l->request), &l->x.reply, c->data, c->err);
}

static bool conclude(http *h, lane *l, CURLcode code, const caller *c) {
    exchange_conclude(&l->x, code, l->origin);
    curl_multi_remove_handle(h->multi, l->x.curl);
    if (l->x.reply.status)
        g_hash_table_add(h->answered, g_strdup(l->origin));
    return follow_redirect(h, l) || plan_retry(h, l, code) || deliver(l, c);
}

static void assign(lane *l, const http_request *request) {
    l->request = request;
    l->x.request = *request;
    l->furthest = request->offset;
    l->n_redirects = l->n_retries = 0;
    aim(l, g_strdup(request->url), 0);
}

/* Starts what can start. *wait_ms becomes the time until more can, or -1 when all is done. */
static bool fill_lanes(http *h, const http_request **next, const http_request *end, const caller *c, int *wait_ms) {
    *wait_ms = -1;
    for (lane *l = h->lanes; l < h->lanes + h->n_lanes; l++) {
        if (!l->request && *next < end)
            assign(l, (*next)++);
        if (!l->request)
            continue;
        int64_t early_us = MAX(l->due_us, h->next_start_us) - g_get_monotonic_time();
        int own_ms = !l->due_us ? G_MAXINT : early_us > 0 ? (int)(early_us / 1000) + 1 : 0;
        if (!own_ms && !start(h, l) && !deliver(l, c))
            return false;
        *wait_ms = *wait_ms < 0 ? own_ms : MIN(*wait_ms, own_ms);
    }
    return true;
}

static bool advance(http *h, int wait_ms, const caller *c) {
    int n;
    CURLMcode code = curl_multi_poll(h->multi, NULL, 0, wait_ms, NULL);
    if (code != CURLM_OK || (code = curl_multi_perform(h->multi, &n)) != CURLM_OK)
        return error_set(c->err, "libcurl: %s", curl_multi_strerror(code));
    for (const CURLMsg *done; (done = curl_multi_info_read(h->multi, &n));) {
        char *l;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &l);
        if (!conclude(h, (lane *)l, done->data.result, c))
            return false;
    }
    return true;
}

bool http_send_all(http *h, const http_request *requests, size_t n_requests, http_reply_visitor visit, void *data,
                   errbuf *err) {
    const caller c = {visit, data, err};
    const http_request *next = requests;
    bool ok = true;
    for (int wait_ms = 0; ok && wait_ms >= 0;)
        ok = fill_lanes(h, &next, requests + n_requests, &c, &wait_ms) && (wait_ms < 0 || advance(h, wait_ms, &c));
    for (lane *l = h->lanes; l < h->lanes + h->n_lanes; l++) {
        curl_multi_remove_handle(h->multi, l->x.curl);
        l->request = NULL;
    }
    return ok;
}

static bool accept_reply(G_GNUC_UNUSED const http_request *request, G_GNUC_UNUSED const http_reply *reply,
                         G_GNUC_UNUSED void *data, G_GNUC_UNUSED errbuf *err) {
    return true;
}

const http_reply *http_send(http *h, http_request request, errbuf *err) {
    http_reply *reply = &h->lanes[0].x.reply;
    if (!http_send_all(h, &request, 1, accept_reply, NULL, err))
        reply->status = 0;
    return reply;
}
