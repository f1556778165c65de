/* The articles that a Wikipedia gained in the period, through MediaWiki's Action API. */
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/progress.h"
#include "collect/extract.h"
#include "collect/sources.h"
#include "net/http.h"

/* Wikimedia allows 200 requests a minute to a client that says how to reach its operator, and 10 to others. */
enum { INTERVAL_MS = 310, ANONYMOUS_INTERVAL_MS = 6100 };
enum { IDS_PER_REQUEST = 50, MAX_REPLY_BYTES = 50 * 1000 * 1000, SILENCE_S = 60 };

typedef struct {
    size_t page_id;
    dating date;
} creation;

typedef struct {
    pile *pile;
    http *http;
    char *site;
    GArray *creations;
    size_t n_taken;
    progress_line progress;
} wiki;

static json_t *ask(wiki *w, const char *query, errbuf *err) {
    /* maxlag lets the servers put us off while they are behind. */
    g_autofree char *url =
        g_strdup_printf("%s/w/api.php?action=query&format=json&formatversion=2&maxlag=5&%s", w->site, query);
    const http_reply *reply =
        http_send(w->http, (http_request){.url = url, .max_bytes = MAX_REPLY_BYTES, .silence_s = SILENCE_S}, err);
    if (reply->status && reply->status != 200)
        error_format(err, false, "status %ld", reply->status);
    g_autoptr(json_t) body =
        reply->status == 200 ? json_parse(reply->body->str, reply->body->len, "the reply", err) : NULL;
    if (body && !json_object_get(body, "query")) {
        error_format(err, false, "the API answered: %s",
                     json_text_at(json_object_get(body, "error"), "info", "nothing"));
        return NULL;
    }
    return g_steal_pointer(&body);
}

static const json_t *list_in(const json_t *reply, const char *name) {
    return json_object_get(json_object_get(reply, "query"), name);
}

/* The whole of a reply's "continue" goes back with the same query. "" after the last page. Release with g_free(). */
static char *continuation_of(json_t *reply) {
    GString *more = g_string_new(NULL);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(reply, "continue"), name, value) {
        g_string_append_c(g_string_append_uri_escaped(g_string_append_c(more, '&'), name, NULL, FALSE), '=');
        g_string_append_uri_escaped(more, json_is_string(value) ? json_string_value(value) : "", NULL, FALSE);
    }
    return g_string_free(more, FALSE);
}

/* logpage is the page that was made; pageid is whichever has that title now. */
static void note_creations(wiki *w, const json_t *events) {
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        creation made = {.date = dating_parse(json_text_at(event, "timestamp", NULL))};
        if (json_to_size(json_object_get(event, "logpage"), &made.page_id) && made.page_id)
            g_array_append_val(w->creations, made);
    }
}

static bool list_creations(wiki *w, errbuf *err) {
    char day[DATE_TEXT_SIZE];
    g_autoptr(GString) query =
        g_string_new("list=logevents&letype=create&lenamespace=0&leprop=ids%7Ctimestamp&lelimit=max&ledir=newer");
    g_string_append_printf(query, "&lestart=%sT00:00:00Z", date_text(day, w->pile->period.first_day));
    if (w->pile->options->reading.until)
        g_string_append_printf(query, "&leend=%sT23:59:59Z", date_text(day, w->pile->period.last_day));
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char *more = g_strdup(""); g_hash_table_add(asked, more);) {
        g_autofree char *page_query = g_strconcat(query->str, more, NULL);
        g_autoptr(json_t) reply = ask(w, page_query, err);
        if (!reply)
            return false;
        note_creations(w, list_in(reply, "logevents"));
        if (!json_object_get(reply, "continue"))
            return true;
        more = continuation_of(reply);
    }
    return error_set(err, "the API's pages go round in a circle");
}

static char *page_address(const wiki *w, const creation *made) {
    return g_strdup_printf("%s/?curid=%zu", w->site, made->page_id);
}

/* The API gives one whole extract to a request. */
static bool fetch_article(wiki *w, const creation *made, const char *id, errbuf *err) {
    g_autofree char *query = g_strdup_printf("prop=extracts&pageids=%zu", made->page_id);
    g_autoptr(json_t) reply = ask(w, query, err);
    if (!reply)
        return false;
    const char *html = json_text_at(json_array_get(list_in(reply, "pages"), 0), "extract", "");
    g_autoptr(GString) text = g_string_new(NULL);
    if (extract_fragment((content){.bytes = html, .size_bytes = strlen(html)}, text, &(dating){0}, err) ||
        error_at(err, "%s", id))
        pile_add(w->pile, id, made->date, text->str, text->len);
    else
        pile_warn_unreadable(w->pile, err->message);
    return true;
}

static bool is_article(const json_t *pages, size_t page_id) {
    for (size_t i = 0; i < json_array_size(pages); i++) {
        const json_t *page = json_array_get(pages, i), *name_space = json_object_get(page, "ns");
        if (json_number_value(json_object_get(page, "pageid")) == (double)page_id)
            return name_space && json_number_value(name_space) == 0 &&
                   !json_is_true(json_object_get(page, "missing")) &&
                   !json_is_true(json_object_get(page, "redirect")) && !json_object_get(page, "pageprops");
    }
    return false;
}

static bool is_full(const wiki *w) {
    return w->pile->options->max_pages && w->n_taken == w->pile->options->max_pages;
}

/* One request tells which are redirects, lists of meanings, or gone. */
static bool fetch_batch(wiki *w, const creation *batch, size_t n, errbuf *err) {
    g_autoptr(GString) query = g_string_new("prop=info%7Cpageprops&ppprop=disambiguation&pageids=");
    for (size_t i = 0; i < n; i++)
        g_string_append_printf(query, "%s%zu", i ? "%7C" : "", batch[i].page_id);
    g_autoptr(json_t) reply = NULL;
    if (!is_full(w) && !(reply = ask(w, query->str, err)))
        return false;
    for (const creation *made = batch; made < batch + n; made++) {
        g_autofree char *id = page_address(w, made);
        if (is_full(w) || !is_article(list_in(reply, "pages"), made->page_id)) {
            pile_pass_over(w->pile, id, is_full(w) ? FATE_PAST_LIMIT : FATE_NO_ARTICLE);
            continue;
        }
        size_t n_done = made + 1 - (const creation *)(void *)w->creations->data,
               max_pages = w->pile->options->max_pages;
        w->n_taken++;
        progress_update(
            &w->progress, (double)w->n_taken,
            MAX((double)n_done / w->creations->len, max_pages ? (double)w->n_taken / (double)max_pages : 0));
        if (!fetch_article(w, made, id, err))
            return false;
    }
    return true;
}

static int compare_by_hash(const void *a, const void *b) {
    uint64_t first = GUINT64_TO_LE(((const creation *)a)->page_id),
             second = GUINT64_TO_LE(((const creation *)b)->page_id);
    return digest_compare(digest_of(&first, sizeof first), digest_of(&second, sizeof second));
}

static bool fetch_articles(wiki *w, errbuf *err) {
    if (w->pile->options->max_pages) /* A sample of the whole period, and not its first days. */
        g_array_sort(w->creations, compare_by_hash);
    for (size_t i = 0; i < w->creations->len; i += IDS_PER_REQUEST)
        if (!fetch_batch(w, &g_array_index(w->creations, creation, i), MIN(w->creations->len - i, IDS_PER_REQUEST),
                         err))
            return false;
    return true;
}

bool source_read_wikipedia(pile *p, const char *language, errbuf *err) {
    if (!g_regex_match_simple("^[a-z]+(-[a-z]+)*$", language, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return error_set(err, "name a language by its code, as in wikipedia:da");
    const char *other_site = g_getenv(COLLECT_WIKIPEDIA_VARIABLE), *contact = p->options->contact;
    g_autofree char *site = other_site && *other_site ? source_public_address(other_site, false)
                                                      : g_strdup_printf("https://%s.wikipedia.org", language);
    if (!http_is_url(site))
        return error_set(err, COLLECT_WIKIPEDIA_VARIABLE " is not an address such as https://da.wikipedia.org");
    if (g_str_has_suffix(site, "/"))
        site[strlen(site) - 1] = '\0';
    if (!contact)
        log_message(LOG_WARNING, "without --contact, Wikimedia allows 10 pages a minute instead of 200");
    http_options options = {.home = site,
                            .contact = contact,
                            .is_wary = true,
                            .interval_ms = contact ? INTERVAL_MS : ANONYMOUS_INTERVAL_MS,
                            .busy_header = "x-database-lag"};
    g_autoptr(http) h = http_open(&options, err);
    g_autoptr(GArray) creations = g_array_new(FALSE, FALSE, sizeof(creation));
    wiki w = {p, h, site, creations, .progress = progress_start(p->source->name, "pages")};
    return h && list_creations(&w, err) && fetch_articles(&w, err);
}
