#include "collect/feed.h"

#include <string.h>

#include "collect/extract.h"
#include "collect/xml.h"

/* Sites put teasers where the content belongs, too. */
enum { HEAD_BYTES = 2048, MIN_WHOLE_BYTES = 500 };

bool feed_is_recognized(const char *bytes, size_t size_bytes) {
    g_autofree char *head = g_strndup(bytes, MIN(size_bytes, HEAD_BYTES));
    return g_regex_match_simple("^(\xEF\xBB\xBF)?(?>\\s|<\\?.*?>|<!--.*?-->|<!DOCTYPE[^[>]*(\\[.*?\\])?>)*+"
                                "<(rss[\\s>]|(\\w+:)?feed[\\s>]|rdf:RDF[^>]*purl.org/rss/)",
                                head, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

/* The first with any text, since extensions such as Media RSS reuse these names for empty elements. */
static xmlNode *filled_child(const xmlNode *entry, const char *name) {
    xml_each_child (node, entry, name)
        if (node->children && !(node->ns && !g_strcmp0((const char *)node->ns->prefix, "media")))
            return node;
    return NULL;
}

/* Atom says whether text is markup. In RSS it is, but for the title. */
static char *markup_in(xmlNode *node, bool is_html_by_default) {
    const char *type = xml_attribute(node, "type");
    if (!strstr(type, "xhtml")) {
        g_autofree char *text = xml_text(node);
        if (strstr(type, "html") || is_html_by_default)
            return g_steal_pointer(&text);
        g_autofree char *escaped = g_markup_escape_text(text, -1);
        return g_strconcat("<pre>", escaped, "</pre>", NULL);
    }
    xmlBuffer *buffer = xmlBufferCreate();
    for (xmlNode *child = node->children; child; child = child->next)
        xmlNodeDump(buffer, node->doc, child, 0, 0);
    char *markup = g_strdup((const char *)xmlBufferContent(buffer));
    xmlBufferFree(buffer);
    return markup;
}

static bool append_text(xmlNode *node, bool is_html_by_default, GString *text, errbuf *err) {
    g_autofree char *markup = markup_in(node, is_html_by_default);
    return extract_fragment((content){.bytes = markup, .size_bytes = strlen(markup)}, text, &(dating){0}, err);
}

static const char *atom_link(const xmlNode *parent, const char *relation) {
    xml_each_child (link, parent, "link") {
        const char *own = xml_attribute(link, "rel"), *href = xml_attribute(link, "href");
        if (*href && g_str_equal(*own ? own : "alternate", relation))
            return href;
    }
    return NULL;
}

static char *link_of(const xmlNode *entry) {
    if (atom_link(entry, "alternate"))
        return g_strdup(atom_link(entry, "alternate"));
    g_autofree char *guid = xml_text(xml_child(entry, "guid"));
    bool is_link =
        g_str_has_prefix(guid, "http") && !g_str_equal(xml_attribute(xml_child(entry, "guid"), "isPermaLink"), "false");
    return is_link && !filled_child(entry, "link") ? g_steal_pointer(&guid) : xml_text(filled_child(entry, "link"));
}

static dating date_of(const xmlNode *entry) {
    dating date = {0};
    for (const char *const *name = (const char *[]){"pubDate", "published", "date", "updated", NULL}; *name; name++) {
        g_autofree char *text = xml_text(xml_child(entry, *name));
        date = dating_earlier(date, dating_parse(text));
    }
    return date;
}

static bool read_entry(const xmlNode *node, bool is_atom, feed_entry *entry, errbuf *err) {
    xmlNode *whole = filled_child(node, is_atom ? "content" : "encoded");
    xmlNode *body = whole ? whole : filled_child(node, is_atom ? "summary" : "description");
    *entry = (feed_entry){.id = xml_text(xml_child(node, is_atom ? "id" : "guid")),
                          .link = link_of(node),
                          .date = date_of(node),
                          .text = g_string_new(NULL)};
    if (body && (!append_text(filled_child(node, "title"), false, entry->text, err) ||
                 !append_text(body, !is_atom, entry->text, err)))
        return error_at(err, "line %ld", xmlGetLineNo(node));
    entry->is_whole = whole && entry->text->len >= MIN_WHOLE_BYTES;
    return true;
}

static void clear_entry(void *data) {
    feed_entry *entry = data;
    g_free(entry->id);
    g_free(entry->link);
    g_string_free(entry->text, TRUE);
}

bool feed_parse(feed *f, const char *bytes, size_t size_bytes, errbuf *err) {
    *f = (feed){.entries = g_array_new(FALSE, FALSE, sizeof(feed_entry))};
    g_array_set_clear_func(f->entries, clear_entry);
    g_autoptr(xmlDoc) doc = xml_parse(bytes, size_bytes, err);
    if (!doc)
        return false;
    const xmlNode *root = xmlDocGetRootElement(doc), *channel = xml_child(root, "channel");
    const xmlNode *head = channel ? channel : root;
    f->older_link = g_strdup(atom_link(head, atom_link(head, "next") ? "next" : "prev-archive"));
    /* RSS 1.0 has its items beside the channel. */
    xml_each_child (node, xml_child(channel, "item") ? channel : root, channel ? "item" : "entry") {
        feed_entry entry;
        bool ok = read_entry(node, !channel, &entry, err);
        g_array_append_val(f->entries, entry);
        if (!ok)
            return false;
    }
    return true;
}

void feed_clear(feed *f) {
    g_array_unref(f->entries);
    g_free(f->older_link);
}
