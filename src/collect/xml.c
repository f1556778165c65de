#include "collect/xml.h"

#include <libxml/parser.h>

enum { MAX_XML_BYTES = 100 * 1000 * 1000 };

static void refuse_entity(void *data, G_GNUC_UNUSED const xmlChar *name, G_GNUC_UNUSED int type,
                          G_GNUC_UNUSED const xmlChar *public_id, G_GNUC_UNUSED const xmlChar *system_id,
                          G_GNUC_UNUSED xmlChar *content) {
    xmlParserCtxt *parser = data;
    *(bool *)parser->_private = true;
    xmlStopParser(parser);
}

xmlDoc *xml_parse(const char *bytes, size_t size_bytes, errbuf *err) {
    /* Many sites print a blank line before the declaration. */
    for (; size_bytes && g_ascii_isspace(*bytes); size_bytes--)
        bytes++;
    if (size_bytes > MAX_XML_BYTES) {
        error_format(err, false, "more than 100 MB of XML, which is the limit");
        return NULL;
    }
    bool defines_entity = false;
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = &defines_entity;
    parser->sax->entityDecl = refuse_entity;
    g_autoptr(xmlDoc) doc = xmlCtxtReadMemory(parser, bytes, (int)size_bytes, NULL, NULL,
                                              XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    const xmlError *fault = xmlCtxtGetLastError(parser);
    g_autofree char *cause = g_strdup(fault && fault->message ? fault->message : "it is empty");
    if (defines_entity)
        error_format(err, false, "its XML defines entities, which are not expanded");
    else if (!doc)
        error_format(err, false, "not valid XML at line %d: %s", fault ? fault->line : 1, g_strstrip(cause));
    xmlFreeParserCtxt(parser);
    return defines_entity ? NULL : g_steal_pointer(&doc);
}

static xmlNode *find_from(xmlNode *node, const char *name) {
    while (node && (node->type != XML_ELEMENT_NODE || !g_str_equal(node->name, name)))
        node = node->next;
    return node;
}

xmlNode *xml_child(const xmlNode *parent, const char *name) {
    return find_from(parent ? parent->children : NULL, name);
}

xmlNode *xml_next(const xmlNode *node, const char *name) {
    return find_from(node ? node->next : NULL, name);
}

const char *xml_attribute(const xmlNode *node, const char *name) {
    for (const xmlAttr *attribute = node ? node->properties : NULL; attribute; attribute = attribute->next)
        if (g_str_equal(attribute->name, name) && attribute->children && attribute->children->content)
            return (const char *)attribute->children->content;
    return "";
}

char *xml_text(const xmlNode *node) {
    xmlChar *text = node ? xmlNodeGetContent(node) : NULL;
    char *copy = g_strstrip(g_strdup(text ? (char *)text : ""));
    xmlFree(text);
    return copy;
}
