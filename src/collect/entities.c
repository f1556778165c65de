#include "collect/entities.h"

#include <gumbo.h>
#include <libxml/HTMLparser.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_NAME_BYTES = 32 };

static bool is_known(const char *name, entity_set known) {
    return known == ENTITIES_OF_XML ? xmlGetPredefinedEntity((const xmlChar *)name) != NULL
                                    : htmlEntityLookup((const xmlChar *)name) != NULL;
}

/* Of the reference at this ampersand, with its semicolon; 0 if there is none, or it is known. */
static size_t unknown_reference_length(const char *at, const char *end, entity_set known) {
    char name[MAX_NAME_BYTES + 1] = "";
    size_t n = 0;
    for (at++; at < end && n < MAX_NAME_BYTES && g_ascii_isalnum(*at); at++)
        name[n++] = *at;
    return n && at < end && *at == ';' && !is_known(name, known) ? n + strlen("&;") : 0;
}

/* As the value of an attribute, where spaces are kept and what is no name stays as it is. */
static void append_as_numbers(GString *out, const char *reference, size_t length) {
    g_autofree char *page = g_strdup_printf("<html title='%.*s'>", (int)length, reference);
    GumboOutput *parsed = gumbo_parse(page);
    const char *meaning = gumbo_get_attribute(&parsed->root->v.element.attributes, "title")->value;
    if (strlen(meaning) == length && *meaning == '&')
        g_string_append(out, meaning);
    else
        for (; *meaning; meaning = g_utf8_next_char(meaning))
            g_string_append_printf(out, "&#%u;", g_utf8_get_char(meaning));
    gumbo_destroy_output(&kGumboDefaultOptions, parsed);
}

GBytes *entities_to_numbers(GBytes *markup, entity_set known) {
    const char *rest = g_bytes_get_data(markup, NULL), *end = rest + g_bytes_get_size(markup);
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = rest; at < end && (at = memchr(at, '&', end - at)); at++) {
        size_t length = unknown_reference_length(at, end, known);
        if (!length)
            continue;
        append_as_numbers(g_string_append_len(out, rest, at - rest), at, length);
        rest = at + length;
    }
    if (!out->len)
        return g_bytes_ref(markup);
    return g_string_free_to_bytes(g_string_append_len(g_steal_pointer(&out), rest, end - rest));
}
