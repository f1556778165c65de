/* XML as feeds and EPUB use it. Names are compared without their namespace. */
#pragma once

#include <libxml/tree.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* Loads nothing else, and refuses a document that defines entities. Release with xmlFreeDoc(). */
xmlDoc *xml_parse(const char *bytes, size_t size_bytes, errbuf *err);

/* The first child, or the next sibling, with this name, or NULL. Each function here accepts NULL for the node. */
xmlNode *xml_child(const xmlNode *parent, const char *name);
xmlNode *xml_next(const xmlNode *node, const char *name);
#define xml_each_child(node, parent, name)                                                                             \
    for (xmlNode *node = xml_child(parent, name); node; node = xml_next(node, name))

/* "" if it has none. Valid as long as the document. */
const char *xml_attribute(const xmlNode *node, const char *name);
/* All the text within, trimmed. Release with g_free(). */
char *xml_text(const xmlNode *node);
