/* When a page says that it was published. The day of its last change does not count. */
#pragma once

#include "collect/dating.h"

/* Of a <meta> tag's attributes. */
dating page_date_in_meta(const char *const *attributes);
/* Of a JSON-LD script. */
dating page_date_in_linked_data(const char *script, size_t size_bytes);
