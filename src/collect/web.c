/* A feed on the web with the pages that it points to, or a single page. */
#include <string.h>

#include "base/progress.h"
#include "collect/extract.h"
#include "collect/feed.h"
#include "collect/page_encoding.h"
#include "collect/sources.h"
#include "net/http.h"

enum { MAX_REPLY_BYTES = 100 * 1000 * 1000, SILENCE_S = 30, INTERVAL_MS = 100, MAX_FEED_PAGES = 1000 };

typedef struct {
    pile *pile;
    http *http;
    GHashTable *seen; /* The addresses of the feed's pages. */
    size_t n_entries, n_taken, n_unreadable;
    progress_line progress;
} reader;

char *source_public_address(const char *url, bool keeps_query) {
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    GUriHideFlags hidden = G_URI_HIDE_USERINFO | G_URI_HIDE_FRAGMENT | (keeps_query ? 0 : G_URI_HIDE_QUERY);
    g_autofree char *shown = uri ? g_uri_to_string_partial(uri, hidden) : g_strdup("a malformed address");
    return g_utf8_make_valid(shown, -1);
}

static char *resolve(const char *base, const char *link) {
    g_autofree char *escaped = g_uri_escape_string(
        link, G_URI_RESERVED_CHARS_GENERIC_DELIMITERS G_URI_RESERVED_CHARS_SUBCOMPONENT_DELIMITERS "%", FALSE);
    return link && *link ? g_uri_resolve_relative(base, escaped, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL)
                         : NULL;
}

static const http_reply *get(reader *r, const char *url, errbuf *err) {
    const http_reply *reply =
        http_send(r->http, (http_request){.url = url, .max_bytes = MAX_REPLY_BYTES, .silence_s = SILENCE_S}, err);
    if (reply->status && reply->status != 200)
        error_format(err, false, "status %ld", reply->status);
    return reply->status == 200 ? reply : NULL;
}

/* date is the feed's word; the page may know of an earlier one. */
static bool add_page(pile *p, const char *id, dating date, const http_reply *reply, errbuf *err) {
    const char *type = http_header(reply, "content-type") ? http_header(reply, "content-type") : "";
    g_autofree char *encoding = page_stated_encoding(type);
    content c = {reply->body->str, reply->body->len, encoding, p->options->reading.encoding};
    extractor *extract = extractor_for(strstr(type, "html") ? ".html" : "", c.bytes, c.size_bytes);
    if (!extract && !g_str_has_prefix(type, "text/plain")) {
        pile_pass_over(p, id, FATE_NOT_TEXT);
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    dating own = {0};
    if (!(extract ? extract : extract_plain)(c, text, &own, err))
        return false;
    date = dating_earlier(date, own);
    pile_add(p, id, dating_is_known(date) ? date : dating_in_name(id), text->str, text->len);
    return true;
}

static void fetch_article(reader *r, const char *id, const feed_entry *entry, const char *url) {
    errbuf err;
    const http_reply *reply = get(r, url, &err);
    if (reply && add_page(r->pile, id, entry->date, reply, &err))
        return;
    error_prepend(&err, "%s", id);
    pile_warn_unreadable(r->pile, err.message);
    r->n_unreadable++;
}

static void take_entry(reader *r, const feed_entry *entry, const char *base) {
    g_autofree char *url = resolve(base, entry->link);
    r->n_entries++;
    /* A link to "#part" has the feed's own query, which may hold a key. */
    bool has_own_query = entry->link[strcspn(entry->link, "?#")] == '?';
    g_autofree char *id = url          ? source_public_address(url, has_own_query)
                          : *entry->id ? g_strdup(entry->id)
                                       : g_strdup_printf("%s#%zu", r->pile->source->name, r->n_entries);
    if (dating_is_known(entry->date) && !pile_admits(r->pile, id, entry->date))
        return;
    size_t max_pages = r->pile->options->max_pages;
    if (max_pages && r->n_taken == max_pages) {
        pile_pass_over(r->pile, id, FATE_PAST_LIMIT);
        return;
    }
    progress_update(&r->progress, (double)++r->n_taken, 0);
    if (entry->is_whole || !url)
        pile_add(r->pile, id, entry->date, entry->text->str, entry->text->len);
    else
        fetch_article(r, id, entry, url);
}

/* *older_url becomes the page that follows, if that can hold more that is wanted. */
static bool read_feed_page(reader *r, const http_reply *reply, char **older_url, errbuf *err) {
    g_autofree char *base = g_strdup(reply->url);
    g_auto(feed) f;
    if (!feed_parse(&f, reply->body->str, reply->body->len, err))
        return false;
    bool reaches_period = false;
    for (size_t i = 0; i < f.entries->len; i++) {
        const feed_entry *entry = &g_array_index(f.entries, feed_entry, i);
        take_entry(r, entry, base);
        reaches_period |= !pile_is_before_period(r->pile, entry->date);
    }
    if (reaches_period && f.older_link && !r->pile->source->n_with_fate[FATE_PAST_LIMIT])
        *older_url = resolve(base, f.older_link);
    return true;
}

static bool read_feed(reader *r, const http_reply *reply, errbuf *err) {
    for (size_t n_pages = 1; reply; n_pages++) {
        char *older_url = NULL;
        if (!read_feed_page(r, reply, &older_url, err))
            return false;
        if (!older_url || !g_hash_table_add(r->seen, older_url))
            return !r->n_unreadable || r->n_unreadable < r->n_taken ||
                   error_set(err, "none of its articles could be read");
        if (n_pages == MAX_FEED_PAGES)
            return error_set(err, "it has more than %d pages, which is the limit", MAX_FEED_PAGES);
        reply = get(r, older_url, err);
    }
    return error_at(err, "an older page");
}

bool source_read_address(pile *p, const char *url, errbuf *err) {
    if (!http_is_url(url))
        return error_set(err, "not an address such as https://example.org/feed");
    http_options options = {.home = url, .contact = p->options->contact, .is_wary = true, .interval_ms = INTERVAL_MS};
    g_autoptr(http) h = http_open(&options, err);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(seen, g_strdup(url));
    reader r = {p, h, seen, .progress = progress_start(p->source->name, "pages")};
    const http_reply *reply = h ? get(&r, url, err) : NULL;
    if (!reply)
        return false;
    bool is_feed = feed_is_recognized(reply->body->str, reply->body->len);
    return is_feed ? read_feed(&r, reply, err) : add_page(p, p->source->name, (dating){0}, reply, err);
}
