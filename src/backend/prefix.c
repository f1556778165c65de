#include "backend/prefix.h"

#include <string.h>

/* By their look, as <sop> or [gMASK]. */
static bool are_special(const tokenizer *t, const GArray *ids) {
    for (size_t i = 0; i < ids->len; i++) {
        const char *spelling = tokenizer_spelling(t, g_array_index(ids, int32_t, i));
        if (!spelling || strlen(spelling) < 3 || !strchr("<[", spelling[0]))
            return false;
    }
    return true;
}

/* text is an id as #ID, a spelling in the vocabulary, or text such as a line feed. */
static bool find_tokens(const tokenizer *t, const protocol *p, const char *text, GArray *ids, errbuf *err) {
    guint64 number;
    bool is_id = text[0] == '#' && g_ascii_string_to_unsigned(text + 1, 10, 0, INT32_MAX, &number, NULL);
    int32_t id = is_id ? (int32_t)number : tokenizer_find(t, text);
    if (id >= 0) {
        g_array_append_val(ids, id);
        return tokenizer_spelling(t, id) || error_usage(err, "--prefix: there is no token %s", text);
    }
    tokenizer_losses losses = {0};
    if (!g_utf8_validate(text, -1, NULL) ||
        !tokenizer_encode(t, text, strlen(text), (tokenizer_options){.parse_special = true}, ids, &losses, err))
        g_array_set_size(ids, 0);
    /* Several must all be special, or a mistyped special token would pass as plain text. */
    bool is_sound = ids->len == 1 || (ids->len && p->takes_long_prefix && are_special(t, ids));
    return (is_sound && !losses.uncoded_bytes) ||
           error_usage(err, "--prefix: \"%s\" is not one token of this model%s; an id is written as #ID", text,
                       p->takes_long_prefix ? ", or several special ones" : "");
}

/* Fills an empty list with what the tokenizer puts before a text on its own. */
static bool find_added(const tokenizer *t, GArray *ids, errbuf *err) {
    g_autoptr(GArray) bare = g_array_new(FALSE, FALSE, sizeof(int32_t));
    tokenizer_losses losses = {0};
    if (!tokenizer_encode(t, "a", 1, (tokenizer_options){0}, bare, &losses, err) ||
        !tokenizer_encode(t, "a", 1, (tokenizer_options){.add_special = true}, ids, &losses, err))
        return false;
    size_t n = 0;
    while (n + bare->len < ids->len &&
           (!bare->len || g_array_index(ids, int32_t, n) != g_array_index(bare, int32_t, 0)))
        n++;
    return g_array_set_size(ids, n);
}

static bool adds_bos(const tokenizer *t) {
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    return find_added(t, ids, &(errbuf){0}) && ids->len && g_array_index(ids, int32_t, 0) == tokenizer_bos(t);
}

bool prefix_choose(const tokenizer *t, const protocol *p, const char *asked, GArray *ids, errbuf *err) {
    if (asked)
        return find_tokens(t, p, asked, ids, err);
    if (p->prefix == PREFIX_IF_ADDED)
        return find_added(t, ids, err);
    if (p->prefix == PREFIX_NONE || (p->prefix == PREFIX_OVERWRITES && !adds_bos(t)))
        return true;
    const GArray *own = tokenizer_prefix(t);
    if (p->takes_long_prefix && own->len)
        return g_array_append_vals(ids, own->data, own->len);
    /* The harness asks the tokenizer alone. */
    int32_t bos = (p->prefix == PREFIX_EACH_DOCUMENT ? tokenizer_own_bos : tokenizer_bos)(t);
    int32_t id = bos >= 0 ? bos : tokenizer_eos(t);
    g_array_append_val(ids, id);
    return id >= 0 ||
           error_set(err, "it has neither a BOS nor an EOS token to put before a chunk; name one with --prefix");
}

const char *prefix_describe(const tokenizer *t, const GArray *ids) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < ids->len; i++) {
        int32_t id = g_array_index(ids, int32_t, i);
        const char *spelling = tokenizer_spelling(t, id);
        if (spelling && g_utf8_validate(spelling, -1, NULL) && tokenizer_find(t, spelling) == id)
            g_string_append(text, spelling);
        else
            g_string_append_printf(text, "#%d", id);
    }
    return ids->len ? g_intern_string(text->str) : NULL;
}
