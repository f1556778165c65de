/* The named characters of HTML5, such as &check;. Gumbo knows all 2,231; libxml2 before 2.14 knows those of HTML 4, and
 * in XML only five, though feeds use the others. */
#pragma once

#include <glib.h>

typedef enum { ENTITIES_OF_XML, ENTITIES_OF_HTML4 } entity_set;

/* Writes as numbers the names that the parser does not know. Release with g_bytes_unref(). */
GBytes *entities_to_numbers(GBytes *markup, entity_set known);
