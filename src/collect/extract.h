/* The text and the date of a page, a book or a PDF. */
#pragma once

#include "collect/dating.h"

typedef struct {
    const char *bytes;
    size_t size_bytes;
    const char *encoding;          /* As the server states it, which wins over the content's own word; or NULL. */
    const char *fallback_encoding; /* For content that is not UTF-8 and does not say what it is; or NULL. */
} content;

/* Each appends valid UTF-8 to text, which may be nothing, and sets *date if the content states one. */
typedef bool extractor(content c, GString *text, dating *date, errbuf *err);

/* The prose of a web page, without what surrounds it. */
MUST_USE extractor extract_page;
/* All of a piece of HTML that is known to be prose: a chapter, or a feed's entry. */
MUST_USE extractor extract_fragment;
MUST_USE extractor extract_plain;
MUST_USE extractor extract_epub;
MUST_USE extractor extract_pdf;

/* By a file's first bytes, then its name. NULL for anything else. */
extractor *extractor_for(const char *name, const char *bytes, size_t size_bytes);
