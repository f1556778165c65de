#include "hub/session.h"

#include "base/log.h"
#include "hub/settings.h"

#define LOG_IN "set HF_TOKEN or run `hf auth login`"

bool hub_session_init(hub_session *s, errbuf *err) {
    s->endpoint = settings_endpoint();
    if (!http_is_url(s->endpoint))
        return error_set(err, "HF_ENDPOINT is not an address such as https://huggingface.co");
    g_autofree char *token = settings_token();
    for (const char *at = token; at && *at; at++)
        if (!g_ascii_isgraph(*at))
            return error_set(err, "the Hugging Face token holds a character that no token has; " LOG_IN);
    return (s->http = http_open(&(http_options){.home = s->endpoint, .key = token}, err));
}

void hub_session_clear(hub_session *s) {
    http_close(s->http);
    g_free(s->endpoint);
    g_free(s->token_fault);
}

bool hub_reply_has_code(const http_reply *reply, const char *code) {
    return g_strcmp0(http_header(reply, "x-error-code"), code) == 0;
}

/* "status 403: the Hub's own words". Release with g_free(). */
static char *describe_status(const hub_session *s, const http_reply *reply) {
    GString *text = g_string_new(NULL);
    const char *message = http_header(reply, "x-error-message");
    g_string_printf(text, "status %ld%s%s", reply->status, message ? ": " : "", message ? message : "");
    http_hide_key(s->http, text);
    return g_string_free(text, FALSE);
}

/* A large file's redirect carries its checksum; the storage behind it has another ETag, and no commit. */
static bool describes_file(const http_reply *redirect, bool leaves_hub) {
    return http_header(redirect, "x-repo-commit") &&
           (leaves_hub || (http_header(redirect, "x-linked-etag") && http_header(redirect, "x-linked-size")));
}

const http_reply *hub_session_send(hub_session *s, http_request request, errbuf *err) {
    bool is_head = !request.receive && !request.max_bytes;
    request.silence_s = settings_timeout_s(is_head ? "HF_HUB_ETAG_TIMEOUT" : "HF_HUB_DOWNLOAD_TIMEOUT");
    request.stops_at = is_head ? describes_file : NULL;
    const http_reply *reply = http_send(s->http, request, err);
    /* The Hub refuses a stale token even for a public file. A download has had its HEAD, so there the storage spoke. */
    if (reply->status != 401 || !http_has_key(s->http) || request.receive || !hub_reply_has_code(reply, NULL))
        return reply;
    s->token_fault = describe_status(s, reply);
    http_forget_key(s->http);
    reply = http_send(s->http, request, err);
    if (reply->status && reply->status != 401)
        log_message(LOG_NOTE, "the Hub refused your token (%s), so none is sent; " LOG_IN, s->token_fault);
    return reply;
}

void hub_session_explain(const hub_session *s, const http_reply *reply, const char *kind, errbuf *err) {
    g_autofree char *status = describe_status(s, reply);
    const char *advice = http_has_key(s->http) ? "check that your token may read it" : LOG_IN;
    if (!reply->status)
        error_prepend(err, "the Hub cannot be reached");
    else if (reply->status == 401 && s->token_fault)
        error_format(err, false, "the Hub refused your token (%s), and shows no such %s without one; " LOG_IN,
                     s->token_fault, kind);
    else if (hub_reply_has_code(reply, "GatedRepo"))
        error_format(err, false, "the %s is gated: accept its terms on its page at the Hub, and %s", kind, advice);
    else if (reply->status == 401 || reply->status == 404)
        error_format(err, false, "no such file or folder, and the Hub shows no such %s (%s); if it is private, %s",
                     kind, status, advice);
    else if (reply->status == 403)
        error_format(err, false, "the Hub denies access (%s); %s", status, advice);
    else
        error_format(err, false, "the Hub answered with %s", status);
}
