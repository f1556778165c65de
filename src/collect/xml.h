/* XML as feeds and EPUB use it. Names are compared without their namespace. */
#pragma once

#include <libxml/parser.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* Feeds libxml2 in pieces, so that it can be stopped within a tag: it compares each attribute with all before it. */
typedef struct {
    const xmlParserCtxt *parser;
    const char *bytes;
    size_t size_bytes;
    bool has_too_many_attributes;
} xml_input;

#define XML_TOO_MANY_ATTRIBUTES "one of its tags has thousands of attributes, which is past the limit"

int xml_input_read(void *input, char *out, int capacity);

/* Loads nothing else, and refuses a document that defines entities. Release with xmlFreeDoc(). */
xmlDoc *xml_parse(const char *bytes, size_t size_bytes, errbuf *err);

/* The first child, or the next sibling, with this name, or NULL. Each function here accepts NULL for the node. */
xmlNode *xml_child(const xmlNode *parent, const char *name);
xmlNode *xml_next(const xmlNode *node, const char *name);
#define xml_each_child(node, parent, name)                                                                             \
    for (xmlNode * (node) = xml_child(parent, name); node; (node) = xml_next(node, name))

/* "" if it has none. Valid as long as the document. */
const char *xml_attribute(const xmlNode *node, const char *name);
/* All the text within, trimmed. Release with g_free(). */
char *xml_text(const xmlNode *node);
