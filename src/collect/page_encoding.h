/* HTML in the encoding that it states. */
#pragma once

#include "collect/extract.h"

#define PAGE_NOT_UTF8 "it is not UTF-8, and states no other encoding; name it with --encoding"

/* Valid UTF-8 stays as it is. Where no encoding is known, bytes that are not UTF-8 become U+FFFD, and *is_repaired is
 * set: they often lie in a script, and spoil nothing. Release with g_bytes_unref(). */
GBytes *page_as_utf8(content c, bool *is_repaired, errbuf *err);
/* The name that follows "charset=" or "encoding=", or NULL. Release with g_free(). */
char *page_stated_encoding(const char *text);
