#include "collect/page_date.h"

#include <string.h>

#include "collect/markup.h"

dating page_date_in_meta(const char *const *attributes) {
    static const char *const keys[] = {"article:published_time",
                                       "og:published_time",
                                       "datepublished",
                                       "date",
                                       "dc.date",
                                       "dc.date.issued",
                                       "dc.date.created",
                                       "dcterms.date",
                                       "dcterms.issued",
                                       "dcterms.created",
                                       "citation_date",
                                       "citation_publication_date",
                                       "pubdate",
                                       "publishdate",
                                       "publish_date",
                                       "parsely-pub-date",
                                       NULL};
    for (const char *const *kind = (const char *[]){"property", "name", "itemprop", NULL}; *kind; kind++) {
        const char *key = markup_attribute(attributes, *kind);
        g_autofree char *lower = key ? g_ascii_strdown(key, -1) : NULL;
        if (lower && g_strv_contains(keys, lower))
            return dating_parse(markup_attribute(attributes, "content"));
    }
    return (dating){0};
}

/* Such scripts are often not valid JSON, and the parser may hand them over in pieces. */
dating page_date_in_linked_data(const char *script, size_t size_bytes) {
    g_autofree char *text = g_strndup(script, size_bytes);
    char *value = strstr(text, "\"datePublished\"");
    if (!value)
        return (dating){0};
    value += strlen("\"datePublished\"");
    value += strspn(value, ": \t\r\n\"");
    char *end = strchr(value, '"');
    if (end)
        *end = '\0';
    return dating_parse(end ? value : NULL);
}
