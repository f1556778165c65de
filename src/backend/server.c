#include "backend/server.h"

#include <math.h>

#include "backend/completion.h"
#include "backend/server_link.h"
#include "base/text.h"

/* Short windows share a request, up to these limits. A call has enough requests to keep every lane busy. */
enum { REQUEST_TOKENS = 2048, REQUEST_PROMPTS = 64, REQUESTS_PER_LANE = 8 };
/* A prompt is one token more than its inputs, and one is generated. SGLang's scheduler keeps six more positions. */
enum { VLLM_RESERVE = 2, SGLANG_RESERVE = 8, UNSTATED_CONTEXT = 1 << 24, MAX_LISTING_BYTES = 1 << 24 };

/* Related vocabularies share the ids of common English words, but not of these. */
#define PROBE_TEXT "Quizzical zebras ate 1987 bl\u00E5b\u00E6r in Yokohama"

/* A server under load gives slightly different losses each time, so a difference counts only beyond that noise. */
enum { PROBE_REPEATS = 3, NOISE_MARGIN = 3 };

typedef struct {
    scorer base;
    server_link *link;
    char *model_name;
    digest listed; /* The identity that the latest list of models gave. */
    digest first_listed;
    GArray *probe_ids; /* NULL without a probe. */
    bool is_probe_whole;
    float *probe_nats; /* As first answered. */
    double noise_nats; /* The widest gap seen between probes in a row. */
} server;

static server_request request_for(const server *s, completion *c,
                                  bool (*receive)(const json_t *reply, void *data, errbuf *err)) {
    return (server_request){"/completions", completion_request(c, s->model_name), completion_max_reply_bytes(c),
                            receive, c};
}

static bool receive_losses(const json_t *reply, void *data, errbuf *err) {
    return completion_read(data, reply, err);
}

/* Returns the number of completions, which is at most that of the windows. */
static size_t group_windows(const window *windows, size_t n_windows, float *nats, completion *completions) {
    size_t n = 0, n_tokens = 0;
    for (const window *w = windows; w < windows + n_windows; w++) {
        if (n == 0 || n_tokens + w->n_tokens > REQUEST_TOKENS || completions[n - 1].n_windows == REQUEST_PROMPTS) {
            completions[n++] = (completion){.windows = w, .nats = nats};
            n_tokens = 0;
        }
        completions[n - 1].n_windows++;
        n_tokens += w->n_tokens;
        nats += w->n_tokens - w->first_target;
    }
    return n;
}

static void describe_model(server *s, const json_t *entry) {
    size_t reserve = g_str_equal(json_text_at(entry, "owned_by", ""), "sglang") ? SGLANG_RESERVE : VLLM_RESERVE, length;
    bool is_stated = json_to_size(json_object_get(entry, "max_model_len"), &length);
    s->base.context = is_stated ? length - MIN(length, reserve) : UNSTATED_CONTEXT;
    /* "root" is the path or Hub name that the server loaded. */
    g_autofree char *identity =
        g_strjoin("\n", server_link_url(s->link), s->model_name, json_text_at(entry, "root", ""), NULL);
    s->listed = digest_of(identity, strlen(identity));
}

/* SGLang answers to any name, so a result could otherwise carry the name of a model that it is not serving. */
static bool receive_listing(const json_t *reply, void *data, errbuf *err) {
    server *s = data;
    const json_t *entries = json_object_get(reply, "data");
    g_autofree const char **names = g_new0(const char *, json_array_size(entries) + 1);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        names[i] = json_text_at(json_array_get(entries, i), "id", "");
        if (g_str_equal(names[i], s->model_name)) {
            describe_model(s, json_array_get(entries, i));
            return true;
        }
    }
    g_autofree char *hint = names[0] ? text_suggest(s->model_name, names) : g_strdup("it lists none");
    return error_set(err, "the server has no model \"%s\"; %s", s->model_name, hint);
}

static bool receive_probe(const json_t *reply, void *data, errbuf *err) {
    if (!completion_read(data, reply, err))
        return false;
    const char *echo = json_text_at(json_array_get(json_object_get(reply, "choices"), 0), "text", "");
    return !*echo || strstr(echo, PROBE_TEXT) ||
           error_set(err,
                     "the server reads our ids for \"" PROBE_TEXT "\" as \"%s\"; name its tokenizer with --tokenizer",
                     echo);
}

static bool list_models(server *s, errbuf *err) {
    server_request listing = {"/models", NULL, MAX_LISTING_BYTES, receive_listing, s};
    return server_link_send(s->link, &listing, 1, err);
}

/* Returns a loss for each id, the last of them 0, or NULL. Release with g_free(). */
static float *send_probe(server *s, errbuf *err) {
    window w = {.tokens = (int32_t *)s->probe_ids->data, .n_tokens = s->probe_ids->len, .first_target = 1};
    g_autofree float *nats = g_new0(float, w.n_tokens);
    completion c = {&w, 1, nats};
    server_request request = request_for(s, &c, s->is_probe_whole ? receive_probe : receive_losses);
    bool ok = server_link_send(s->link, &request, 1, err);
    g_free(request.body);
    return ok ? g_steal_pointer(&nats) : NULL;
}

static double gap_nats(const server *s, const float *a, const float *b) {
    double sum = 0;
    for (size_t i = 0; i < s->probe_ids->len; i++)
        sum += fabsf(a[i] - b[i]);
    return sum;
}

/* Probes again, to learn the noise. *least_nats becomes the smallest gap from the first answer. */
static bool repeat_probe(server *s, const float *latest, double *least_nats, errbuf *err) {
    *least_nats = gap_nats(s, latest, s->probe_nats);
    for (int i = 1; i < PROBE_REPEATS; i++) {
        g_autofree float *nats = send_probe(s, err);
        if (!nats)
            return false;
        s->noise_nats = MAX(s->noise_nats, gap_nats(s, nats, latest));
        *least_nats = MIN(*least_nats, gap_nats(s, nats, s->probe_nats));
    }
    return true;
}

/* Scores one sentence, for two reasons: the ids of another vocabulary would get a plausible score, and its losses are
 * the only sign of which weights are behind the name. */
static bool probe(server *s, const tokenizer *t, errbuf *err) {
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    tokenizer_losses losses = {0};
    if (!tokenizer_encode(t, PROBE_TEXT, strlen(PROBE_TEXT), (tokenizer_options){0}, ids, &losses, err))
        return false;
    s->is_probe_whole = !losses.uncoded_bytes && !losses.normalized_bytes && ids->len <= s->base.context;
    if (g_array_set_size(ids, MIN(ids->len, s->base.context))->len < 2)
        return true;
    s->probe_ids = g_steal_pointer(&ids);
    if (!(s->probe_nats = send_probe(s, err)))
        return false;
    digest of_losses = digest_of(s->probe_nats, s->probe_ids->len * sizeof *s->probe_nats);
    s->base.model_digest = digest_join(s->base.model_digest, of_losses);
    return repeat_probe(s, s->probe_nats, &(double){0}, err);
}

static bool has_same_losses(server *s, bool *is_same, errbuf *err) {
    g_autofree float *nats = send_probe(s, err);
    if (!nats)
        return false;
    double gap = gap_nats(s, nats, s->probe_nats);
    if (gap > NOISE_MARGIN * s->noise_nats && !repeat_probe(s, nats, &gap, err))
        return false;
    *is_same = gap <= NOISE_MARGIN * s->noise_nats;
    return true;
}

/* Follows each batch, so that no loss is handed on unless the first model was still there after it. */
static bool check_unchanged(server *s, errbuf *err) {
    if (!list_models(s, err))
        return false;
    bool is_same = !digest_compare(s->listed, s->first_listed);
    if (is_same && s->probe_ids && !has_same_losses(s, &is_same, err))
        return false;
    return is_same || error_set(err, "the server swapped the weights of \"%s\" during the run", s->model_name);
}

static bool server_score(scorer *base, const window *windows, size_t n_windows, float *nats, errbuf *err) {
    server *s = (server *)base;
    g_autofree completion *completions = g_new(completion, n_windows + 1);
    size_t n = group_windows(windows, n_windows, nats, completions);
    g_autofree server_request *requests = g_new(server_request, n + 1);
    for (size_t i = 0; i < n; i++)
        requests[i] = request_for(s, &completions[i], receive_losses);
    bool is_scored = server_link_send(s->link, requests, n, err);
    for (size_t i = 0; i < n; i++)
        g_free(requests[i].body);
    return is_scored && check_unchanged(s, err);
}

static void server_close(scorer *base) {
    server *s = (server *)base;
    server_link_close(s->link);
    g_free(s->model_name);
    if (s->probe_ids)
        g_array_unref(s->probe_ids);
    g_free(s->probe_nats);
    g_free(s);
}

static bool identify(server *s, const tokenizer *t, errbuf *err) {
    if (!list_models(s, err))
        return false;
    s->base.model_digest = s->first_listed = s->listed;
    return !t || probe(s, t, err);
}

scorer *server_open(const server_options *options, errbuf *err) {
    int concurrency = options->concurrency ? options->concurrency : SERVER_DEFAULT_CONCURRENCY;
    server *s = g_new(server, 1);
    *s = (server){.base = {.kind = "server",
                           .batch_tokens = (size_t)concurrency * REQUESTS_PER_LANE * REQUEST_TOKENS,
                           .score = server_score,
                           .close = server_close},
                  .link = server_link_open(options->url, g_getenv(SERVER_KEY_VARIABLE), concurrency, err),
                  .model_name = g_strdup(options->model)};
    if (s->link && identify(s, options->tokenizer, err))
        return &s->base;
    server_close(&s->base);
    return NULL;
}
