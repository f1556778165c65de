#include "collect/xml.h"

#include <string.h>

#include "collect/entities.h"

enum { MAX_XML_BYTES = 100 * 1000 * 1000, MAX_ATTRIBUTE_SLOTS = 10 * 1000 /* Two to five for each. */ };

int xml_input_read(void *input, char *out, int capacity) {
    xml_input *in = input;
    in->has_too_many_attributes = in->parser->maxatts > MAX_ATTRIBUTE_SLOTS;
    size_t n = in->has_too_many_attributes ? 0 : MIN(in->size_bytes, (size_t)capacity);
    memcpy(out, in->bytes, n);
    in->bytes += n;
    in->size_bytes -= n;
    return (int)n;
}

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
    g_autoptr(GBytes) written = g_bytes_new_static(bytes, size_bytes),
                      xml = entities_to_numbers(written, ENTITIES_OF_XML);
    xml_input input = {parser, g_bytes_get_data(xml, NULL), g_bytes_get_size(xml), false};
    g_autoptr(xmlDoc) doc = xmlCtxtReadIO(parser, xml_input_read, NULL, &input, NULL, NULL,
                                          XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    const xmlError *fault = xmlCtxtGetLastError(parser);
    g_autofree char *cause = g_strdup(fault && fault->message ? fault->message : "it is empty");
    if (defines_entity)
        error_format(err, false, "its XML defines entities, which are not expanded");
    else if (!doc && input.has_too_many_attributes)
        error_format(err, false, XML_TOO_MANY_ATTRIBUTES);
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
